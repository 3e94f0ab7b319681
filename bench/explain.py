"""The time to explain 10,000 rows, beside the time to predict them."""

import subprocess
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import BINARY, THREADS, Benchmark, Images, print_table, train, wall_time

import ratoon

ROWS, REPEATS = 10_000, 3


def least_time(action: Callable[[], object]) -> float:
    return min(wall_time(action) for _ in range(REPEATS))


class Explain(Benchmark):
    """Explanations beside predictions, through the command line and Python."""

    def _command(self, *arguments: object) -> float:
        call = [str(each) for each in [BINARY, *arguments, "--threads", THREADS]]
        quiet = subprocess.DEVNULL
        return least_time(lambda: subprocess.run(call, check=True, stdout=quiet, stderr=quiet))

    def _row(self, name: str, data: Path, options: str, new: Path, x: Any) -> list[str]:
        train(data, self.model, *options.split())
        predict = self._command("predict", self.model, new)
        summary = self._command("explain", self.model, new)
        every_row = self._command("explain", self.model, new, "--rows", "all", "--json")
        model = ratoon.load(self.model).set_params(n_jobs=THREADS)
        in_python = least_time(lambda: model.predict(x))
        ratios = [summary / predict, every_row / predict]
        return [
            name,
            f"{1000 * predict:.0f} ms",
            *(f"{ratio:.1f}" for ratio in ratios),
            f"{1000 * in_python:.0f} ms",
            f"{least_time(lambda: model.explain(x)) / in_python:.1f}",
        ]

    def _table(self, name: str, file: str, options: str, header: int | None) -> list[str]:
        data, new = self.scratch / "data.csv", self.scratch / "new.csv"
        frame = pd.read_csv(self.data / "tables" / file, header=header, skipinitialspace=True)
        unseen = frame[1::2].sample(ROWS, replace=len(frame) < 2 * ROWS, random_state=0)
        for part, path in [(frame[::2], data), (unseen, new)]:
            part.to_csv(path, index=False, header=header is not None)
        return self._row(name, data, options, new, unseen)

    def _arrays(self, name: str, x: Any, y: Any, options: str) -> list[str]:
        data, new = self.scratch / "data.npz", self.scratch / "new.npz"
        np.savez(data, x=x[::2], y=y[::2])
        unseen = np.resize(np.arange(1, len(x), 2), ROWS)
        np.savez(new, x=x[unseen], y=y[unseen])
        return self._row(name, data, options, new, x[unseen])

    def _rows(self) -> Iterator[list[str]]:
        # The rows are new, since for a model's own rows `explain` skips the permutation.
        program, network = "--time 2s", "--kind network --time 1s"
        yield self._table("adult, a program", "adult-train.csv", program, None)
        yield self._table("adult, a network", "adult-train.csv", network, None)
        yield self._table("abalone, a regression", "abalone.csv", f"--regress {program}", None)
        frame = pd.read_csv(self.data / "tables/letter.csv", index_col=0)
        letters = pd.factorize(frame.pop("class"))[0]
        yield self._arrays("letter, a program", frame.to_numpy(float), letters, program)
        yield self._arrays("letter, a network", frame.to_numpy(float), letters, network)
        digits = Images.read(self.mnist)
        yield self._arrays("MNIST, short voters", digits.train, digits.train_labels, program)
        yield self._arrays("MNIST, a network", digits.train, digits.train_labels, network)
        beats = np.load(self.data / "ucr/ECG200.npz")
        yield self._arrays("ECG200, maps", beats["x_train"], beats["y_train"], "")

    def speed(self) -> None:
        """Times are the least of three, and the other columns are multiples of them."""
        warnings.filterwarnings("ignore", "X: ")  # Any new rows have a few outliers.
        header = ["`predict`", "`explain`", "`--rows all --json`", "`predict(X)`", "`explain(X)`"]
        print_table(["10,000 rows", *header], self._rows())


if __name__ == "__main__":
    Explain.main(seeds=1)
