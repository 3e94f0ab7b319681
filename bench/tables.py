from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import (
    THREADS,
    Benchmark,
    headline,
    peak_megabytes,
    print_table,
    ratoon,
    spread,
    train,
    wall_time,
)
from sklearn.model_selection import KFold

# How each is read, and its target if that is not the last column.
TABLES: dict[str, tuple[dict[str, Any], str | None]] = {
    "adult-train": ({"header": None, "skipinitialspace": True}, None),
    "bank-additional": ({"sep": ";"}, None),
    "letter": ({"index_col": 0}, None),
    "mammography": ({"header": None}, None),
    "penguins": ({}, "species"),
    "phoneme": ({"header": None}, None),
    "sonar": ({"header": None}, None),
    "winequality-white": ({"header": None}, None),
    "abalone": ({"header": None}, None),
}


# One fold of a table this large is as steady as all five of a small one.
LARGE = 10_000


def boosted(training: Any, test: Any, regress: bool, seed: int) -> list[float]:
    """The score and the seconds of fitting of default LightGBM."""
    kind = lightgbm.LGBMRegressor if regress else lightgbm.LGBMClassifier
    model = kind(n_jobs=THREADS, verbose=-1, random_state=seed)
    seconds = wall_time(partial(model.fit, training.iloc[:, :-1], training.iloc[:, -1]))
    return [model.score(test.iloc[:, :-1], test.iloc[:, -1]), seconds]


class Tables(Benchmark):
    """Programs on tables beside default LightGBM, by five-fold cross-validation."""

    def _folds(self, name: str, seed: int = 0) -> Iterator[tuple[Any, Any]]:
        """Also writes each pair of parts to files. Duplicate rows are dropped first."""
        options, target = TABLES[name]
        frame = pd.read_csv(self.data / f"tables/{name}.csv", **options).drop_duplicates()
        if target:
            frame[target] = frame.pop(target)
        frame.columns = [f"c{number}" for number in range(frame.shape[1])]
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        folds = KFold(5, shuffle=True, random_state=seed).split(frame)
        for rows in islice(folds, 1 if len(frame) >= LARGE else None):
            parts = frame.iloc[rows[0]], frame.iloc[rows[1]]
            for part, file in zip(parts, ["train.csv", "test.csv"], strict=True):
                part.to_csv(self.scratch / file, index=False)
            yield parts

    def _train(self, *options: object) -> dict[str, Any]:
        test = self.scratch / "test.csv"
        return train(self.scratch / "train.csv", self.model, "--test", test, *options)

    def accuracy(self) -> None:
        """Abalone is a regression, scored by R squared and left out of the mean."""
        figures: dict[str, Any] = {}

        def of_seed(name: str, seed: int) -> Any:
            regress, runs = name == "abalone", []
            for parts in self._folds(name, seed):
                run = self._train("--seed", seed, *["--regress"] * regress)
                own = run["test"]["r2" if regress else "accuracy"], run["seconds"]
                runs.append([*own, *boosted(*parts, regress, seed)])
            return np.mean(runs, 0)

        def row(name: str, by_seed: Any) -> list[str]:
            return [name, *map(spread, np.transpose(by_seed), [".2%", ".2f"] * 2)]

        def classifiers() -> Any:
            return np.mean([own for name, own in figures.items() if name != "abalone"], 0)

        def rows() -> Iterator[list[str]]:
            for name in TABLES:
                figures[name] = [of_seed(name, seed) for seed in self.seeds]
                yield row(name, figures[name])
            yield row("mean, without abalone", classifiers())

        print_table(["table", "Ratoon", "seconds", "LightGBM", "seconds"], rows())
        ours, theirs = (
            f"{accuracy:.1%} in {seconds:.1f} s"
            for accuracy, seconds in np.median(classifiers(), 0).reshape(2, 2)
        )
        headline(f"tables: the mean of {len(TABLES) - 1}", ours, f"LightGBM: {theirs}")

    def metrics(self) -> None:
        """Each figure for the default, and for a run that serves it."""
        goals = {
            "balanced_accuracy": "--metric balanced-accuracy",
            "f1": "--metric f1",
            "auc": "--metric auc",
            "cost": "--metric cost --costs 0,1,10,0",
            "recall": "--metric recall --precision 0.4",
        }

        def figures(test: dict[str, Any]) -> dict[str, float]:
            (_, alarms), (missed, _) = test["confusion"]
            cost = (alarms + 10 * missed) / test["examples"]
            return {**test, **test["classes"][1], "cost": cost}

        def rows() -> Iterator[list[str]]:
            for name in ["mammography", "bank-additional"]:
                runs = [
                    [figures(self._train(*o.split())["test"]) for o in ["", *goals.values()]]
                    for _ in self._folds(name)
                ]
                for column, goal in enumerate(goals, 1):
                    shown = ["recall", "precision"] if goal == "recall" else [goal]
                    cells = [
                        " at ".join(f"{mean(run[i][key] for run in runs):.3f}" for key in shown)
                        for i in [0, column]
                    ]
                    yield [name, f"`{goals[goal]}`", *cells]

        print_table(["table", "options", "by default", "with them"], rows())

    def _write_wide(self, rows: int, cell: str) -> Path:
        draw, path = np.random.default_rng(0), self.scratch / "wide.csv"
        values = draw.normal(5, 1, (100_000, 50)).clip(0, 9)
        values[:, -1] = values[:, 0] > values[:, 1]
        np.savetxt(path, values, [cell] * 49 + ["%d"], ",")
        path.write_bytes(path.read_bytes() * (rows // len(values)))
        return path

    def loading(self) -> None:
        """The whole of `train --generations 0`: reading, encoding and saving."""

        def row(cell: str) -> list[str]:
            seconds = []
            for rows in [100_000, 1_000_000]:
                path = self._write_wide(rows, cell)
                call = ["train", path, "-o", self.model, "--generations", 0]
                seconds.append(median(wall_time(lambda: ratoon(*call)) for _ in range(3)))  # noqa: B023
            size = path.stat().st_size / 1e6
            peak, growth = peak_megabytes(*call), seconds[1] / seconds[0]
            return [cell % 5.4321, *(f"{x:.0f}" for x in [size, size / seconds[1], peak, growth])]

        header = ["a cell", "MB", "MB/s", "peak MB", "time over a tenth's"]
        print_table(header, map(row, ["%.6f", "%.2f", "%d"]))


if __name__ == "__main__":
    Tables.main()
