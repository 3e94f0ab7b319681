from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean, median
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from common import THREADS, Benchmark, peak_megabytes, print_table, ratoon, train, wall_time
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


def boosted(training: Any, test: Any, regress: bool) -> list[float]:
    """The score and the seconds of fitting of default LightGBM, and then of default CatBoost."""
    texts = list(training.iloc[:, :-1].select_dtypes("category"))
    light = lightgbm.LGBMRegressor if regress else lightgbm.LGBMClassifier
    cat = catboost.CatBoostRegressor if regress else catboost.CatBoostClassifier
    quiet = {"verbose": False, "allow_writing_files": False}
    # CatBoost takes no missing categories.
    as_texts = [
        part.assign(**{c: part[c].map(str, None) for c in texts}) for part in (training, test)
    ]
    figures = []
    for model, (known, new) in [
        (light(n_jobs=THREADS, verbose=-1), (training, test)),
        (cat(thread_count=THREADS, cat_features=texts, **quiet), as_texts),
    ]:
        seconds = wall_time(partial(model.fit, known.iloc[:, :-1], known.iloc[:, -1]))
        figures += [model.score(new.iloc[:, :-1], new.iloc[:, -1]), seconds]
    return figures


class Tables(Benchmark):
    """Programs on tables beside default LightGBM and CatBoost, by five-fold cross-validation."""

    def _folds(self, name: str) -> Iterator[tuple[Any, Any]]:
        """Also writes each pair of parts to files. Duplicate rows are dropped first."""
        options, target = TABLES[name]
        frame = pd.read_csv(self.data / f"tables/{name}.csv", **options).drop_duplicates()
        if target:
            frame[target] = frame.pop(target)
        frame.columns = [f"c{number}" for number in range(frame.shape[1])]
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
        for repeat in range(4 if len(frame) < 1000 else 1):
            for rows in KFold(5, shuffle=True, random_state=repeat).split(frame):
                parts = frame.iloc[rows[0]], frame.iloc[rows[1]]
                for part, file in zip(parts, ["train.csv", "test.csv"], strict=True):
                    part.to_csv(self.scratch / file, index=False)
                yield parts

    def _train(self, *options: object) -> dict[str, Any]:
        test = self.scratch / "test.csv"
        return train(self.scratch / "train.csv", self.model, "--test", test, *options)

    def accuracy(self) -> None:
        """Abalone is a regression, scored by R squared and left out of the mean."""
        scores = []

        def row(name: str) -> list[str]:
            regress, runs = name == "abalone", []
            for parts in self._folds(name):
                run = self._train(*["--regress"] * regress)
                own = run["test"]["r2" if regress else "accuracy"], run["seconds"]
                runs.append([*own, *boosted(*parts, regress), self.model.stat().st_size])
            *figures, size = np.mean(runs, 0)
            if not regress:
                scores.append(figures)
            return [name, *cells(figures), f"{size / 1000:.0f} kB"]

        def cells(figures: Any) -> list[str]:
            return [f"{score:.2%} in {time:.2f} s" for score, time in np.reshape(figures, (-1, 2))]

        def rows() -> Iterator[list[str]]:
            yield from map(row, TABLES)
            yield ["mean", *cells(np.mean(scores, 0)), ""]

        print_table(["table", "Ratoon", "LightGBM", "CatBoost", "model"], rows())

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
