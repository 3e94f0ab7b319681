import csv
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from common import THREADS, Benchmark, print_table, ratoon, spread, train
from signals import WINDOW, windows
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

SHARE = 0.05
READING = ["--target", "activity", "--window", WINDOW, "--group-by", r"person\d+"]
Peer = Callable[[np.ndarray, np.ndarray, int], np.ndarray]


def statistics(x: np.ndarray) -> np.ndarray:
    """Ten of each channel of each window, and the correlations within each sensor."""
    z = (x - x.mean(1, keepdims=True)) / (x.std(1, keepdims=True) + 1e-9)
    parts = [f(x, axis=1) for f in (np.mean, np.std, np.min, np.max, np.median)]
    parts += [np.sqrt((x**2).mean(1)), (z**3).mean(1), (z**4).mean(1)]
    parts += [abs(np.diff(x, axis=1)).mean(1), (np.diff(np.sign(z), axis=1) != 0).mean(1)]
    parts += [(z * z[..., [1, 2, 0, 4, 5, 3]]).mean(1)]
    return np.concatenate(parts, axis=1)


def forest(known: np.ndarray, new: np.ndarray, seed: int) -> np.ndarray:
    return -IsolationForest(random_state=seed, n_jobs=THREADS).fit(known).score_samples(new)


def nearest(known: np.ndarray, new: np.ndarray, _seed: int) -> np.ndarray:
    return NearestNeighbors(n_neighbors=1).fit(known).kneighbors(new)[0][:, 0]


class Novelty(Benchmark):
    """Telling an activity that was left out of training, on new people."""

    def activities(self) -> None:
        """Means over the activities, at a stated 5% of false alarms."""
        folder = self.data / "activities"
        (x, y), (x_test, y_test) = (windows(folder / part) for part in ["train", "test"])
        names = sorted(set(y))
        known, new = statistics(x), statistics(x_test)

        def ours(name: str, seed: int) -> list[float]:
            classes = ["--classes", ",".join(n for n in names if n != name), "--reject", SHARE]
            run = train(folder, self.model, *READING, *classes, "--test", folder, "--seed", seed)
            return [run["test"][key] for key in ["novelty_auc", "false_alarms", "novel_rejected"]]

        def theirs(peer: Peer, name: str, seed: int) -> list[float]:
            scaler = StandardScaler().fit(known[y != name])
            scores = peer(scaler.transform(known[y != name]), scaler.transform(new), seed)
            limit = np.quantile(scores[y_test != name], 1 - SHARE)
            caught = float(np.mean(scores[y_test == name] > limit))
            return [roc_auc_score(y_test == name, scores), SHARE, caught]

        def row(title: str, run: Callable[[str, int], list[float]]) -> list[str]:
            means = [np.mean([run(name, seed) for name in names], 0) for seed in self.seeds]
            return [title, *map(spread, np.transpose(means), [".3f", ".1%", ".0%"])]

        methods: dict[str, Callable[[str, int], list[float]]] = {
            f"Ratoon, `--reject {SHARE}`": ours,
            "IsolationForest": partial(theirs, forest),
            "nearest neighbour": partial(theirs, nearest),
        }
        header = ["method", "AUC", "false alarms", "novel windows rejected"]
        print_table(header, (row(*each) for each in methods.items()))

    def stuck(self) -> None:
        """The test people's logs, with channels that stick at the value they had at some moment."""
        folder, draw = self.data / "activities", np.random.default_rng(0)
        train(folder, self.model, *READING, "--reject", SHARE)
        logs = [pd.read_csv(path) for path in sorted((folder / "test").iterdir())]
        channels = list(logs[0].columns.drop(["time", "activity"]))

        def rejected(choose: Callable[[int], list[str]], path: Path) -> str:
            path.mkdir()
            for i, log in enumerate(logs):
                held = log.iloc[draw.integers(len(log))][choose(i)]
                log.assign(**held).to_csv(path / f"{i}.csv", index=False)
            answers = csv.DictReader(io.StringIO(ratoon("predict", self.model, path).decode()))
            return f"{mean(row['prediction'] == 'unknown' for row in answers):.1%}"

        faults: dict[str, Callable[[int], list[str]]] = {
            "all six": lambda _: channels,
            "one": lambda i: [channels[i % len(channels)]],
        }
        rows = ([name, rejected(choose, self.scratch / name)] for name, choose in faults.items())
        print_table(["stuck channels", "windows rejected"], rows)


if __name__ == "__main__":
    Novelty.main()
