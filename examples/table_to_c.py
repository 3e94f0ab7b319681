"""Evolves a classifier of at most 300 bytes on a table, and calls it from C."""

import subprocess
import tempfile
from pathlib import Path

from sklearn.datasets import load_wine
from sklearn.model_selection import train_test_split

import ratoon

CALLER = """
#include <stdio.h>
#include "wine.h"

int main(void) {
    wine_row row;
    while (fread(&row, sizeof row, 1, stdin) == 1) puts(wine_labels[wine_predict_row(&row)]);
}
"""


def main(folder: Path) -> None:
    frame, cultivars = load_wine(return_X_y=True, as_frame=True)
    train, test, train_labels, test_labels = train_test_split(frame, cultivars, random_state=0)
    model = ratoon.ProgramClassifier(max_bytes=300, random_state=0).fit(train, train_labels)
    print(model.decompile())

    model.export(folder / "wine.c", prefix="wine")
    (folder / "main.c").write_text(CALLER)
    subprocess.run(["cc", "main.c", "wine.c", "-o", "wine"], cwd=folder, check=True)
    rows = test.to_numpy("float32").tobytes()  # Here, a wine_row is a float for each column.
    answers = [int(x) for x in subprocess.check_output([folder / "wine"], input=rows).split()]
    print(f"accuracy in C: {(answers == test_labels).mean():.3f}")
    print(f"C agrees with Python: {answers == list(model.predict(test))}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
