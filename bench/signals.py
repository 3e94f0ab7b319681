import csv
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median

import numpy as np
import pandas as pd
from common import THREADS, Benchmark, print_table, train

WINDOW, HOP = 128, 64
Run = tuple[float, float]  # The test accuracy, and the seconds to fit and predict.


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
    return accuracy, time.perf_counter() - start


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


def summary(runs: list[Run]) -> list[str]:
    scores, seconds = zip(*runs, strict=True)
    spread = f"{min(scores):.2%} to {max(scores):.2%}"
    return [f"{median(scores):.2%}", spread, f"{median(seconds):.1f} s"]


class Signals(Benchmark):
    """Programs on time series beside MiniRocket."""

    def _ours(self, path: Path, seed: int, *options: object) -> Run:
        """The whole command, with reading and saving."""
        start = time.perf_counter()
        run = train(path, self.model, "--test", path, "--seed", seed, *options)
        return run["test"]["accuracy"], time.perf_counter() - start

    def ucr(self) -> None:
        """The mean accuracy and the total time over the sets, for each seed."""
        paths = sorted((self.data / "ucr").glob("*.npz"))

        def rows() -> Iterator[list[str]]:
            for name, method in [("Ratoon", self._ours), ("MiniRocket", minirocket)]:
                runs = [[method(path, seed) for path in paths] for seed in self.seeds]
                yield [
                    name,
                    *summary([(mean(a for a, _ in r), sum(s for _, s in r)) for r in runs]),
                ]
            with (self.data / "ucr/published.csv").open() as file:
                published = mean(float(row["hive_cote_2"]) for row in csv.DictReader(file))
            yield ["HIVE-COTE 2, as published", f"{published:.2%}", "", ""]

        print_table([f"{len(paths)} UCR sets", "mean accuracy", "range", "time"], rows())

    def activities(self) -> None:
        """On people who are not in the training data."""
        path = self.scratch / "activities.npz"
        (x, y), (x_test, y_test) = (
            windows(self.data / "activities" / p) for p in ["train", "test"]
        )
        np.savez(path, x_train=x, y_train=y, x_test=x_test, y_test=y_test)

        def rows() -> Iterator[list[str]]:
            for options in ["", "--max-bytes 4000 --time 3s"]:
                runs = [self._ours(path, seed, *options.split()) for seed in self.seeds]
                name = f"Ratoon, `{options}`" if options else "Ratoon"
                yield [name, *summary(runs), f"{self.model.stat().st_size / 1000:.0f} kB"]
            yield ["MiniRocket", *summary([minirocket(path, seed) for seed in self.seeds]), ""]

        print_table(["activities", "accuracy", "range", "time", "model file"], rows())


if __name__ == "__main__":
    Signals.main()
