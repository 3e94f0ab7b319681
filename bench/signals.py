import time
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from accuracy import Run, briefly, print_accuracies, whole_command
from common import THREADS, Benchmark, headline

WINDOW, HOP = 128, 64


def minirocket(path: Path, seed: int) -> Run:
    """aeon's classifier with its defaults, once Numba has compiled it for such data."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    arrays = np.load(path)
    x, x_test = (
        np.ascontiguousarray(np.atleast_3d(arrays[name]).transpose(0, 2, 1))
        for name in ["x_train", "x_test"]
    )
    MiniRocketClassifier(n_kernels=84, n_jobs=THREADS).fit(x[:4], np.arange(4) % 2).predict(x[:2])
    start = time.perf_counter()
    model = MiniRocketClassifier(n_jobs=THREADS, random_state=seed).fit(x, arrays["y_train"])
    accuracy = float(np.mean(model.predict(x_test) == arrays["y_test"]))
    return Run(accuracy, time.perf_counter() - start)


def windows(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Of each stretch of a log that has one activity."""
    found, labels = [], []
    for log in map(pd.read_csv, sorted(folder.iterdir())):
        stretches = (log.activity != log.activity.shift()).cumsum()
        for _, rows in log.dropna().groupby(stretches):
            values = rows.drop(columns=["time", "activity"]).to_numpy("f4")
            for first in range(0, len(values) - WINDOW + 1, HOP):
                found.append(values[first : first + WINDOW])
                labels.append(rows.activity.iloc[0])
    return np.array(found), np.array(labels)


def over_sets(runs: list[Run]) -> Run:
    accuracies, seconds, sizes = zip(*runs, strict=True)
    return Run(mean(accuracies), sum(seconds), float(np.mean(sizes)))


class Signals(Benchmark):
    """Programs on time series beside MiniRocket."""

    def ucr(self) -> None:
        """The mean accuracy and size, and the total time over the sets, for each seed."""
        paths = sorted((self.data / "ucr").glob("*.npz"))
        ours = [over_sets([whole_command(p, self.model, s) for p in paths]) for s in self.seeds]
        theirs = [over_sets([minirocket(path, seed) for path in paths]) for seed in self.seeds]
        name = f"{len(paths)} UCR time series sets"
        print_accuracies(name, {"Ratoon": ours, "MiniRocket": theirs})
        headline(f"signals: {name}", briefly(ours), f"MiniRocket: {briefly(theirs)}")

    def activities(self) -> None:
        """On people who are not in the training data."""
        path = self.scratch / "activities.npz"
        (x, y), (x_test, y_test) = (
            windows(self.data / "activities" / p) for p in ["train", "test"]
        )
        np.savez(path, x_train=x, y_train=y, x_test=x_test, y_test=y_test)
        ours = [whole_command(path, self.model, seed) for seed in self.seeds]
        theirs = [minirocket(path, seed) for seed in self.seeds]
        print_accuracies("activities of new people", {"Ratoon": ours, "MiniRocket": theirs})


if __name__ == "__main__":
    Signals.main()
