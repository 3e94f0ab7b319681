"""Each feature at its usual size and at ten times that. Run it with the package on the path."""

import subprocess
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import made_up
import numpy as np
from common import BINARY, THREADS, Benchmark, print_table, spread, wall_time

import ratoon

# What to time, through the command line and through Python. Either may be missing.
Calls = tuple[list[object] | None, Callable[[], object] | None]
Feature = Callable[[int, int], Calls]  # Of a size and a seed.
TUNED_COMMAND = ["awk", "BEGIN { print ({x} - 1)^2 + ({n} - 3)^2 + ({y} * {x})^2 }"]
SPACE = """x = { low = -5.0, high = 5.0 }
y = { low = -5.0, high = 5.0 }
n = { type = "integer", low = 0, high = 9 }
"""


def command(*arguments: object) -> None:
    call = [str(each) for each in [BINARY, *arguments]]
    subprocess.run(call, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


class Features(Benchmark):
    """Seconds for a whole call with default settings, on generated data."""

    def _data(self, make: Callable[[int], made_up.Data], rows: int) -> tuple[Path, Any, Any]:
        path, made = self.scratch / f"{make.__name__}-{rows}", make(rows)
        if not path.exists():
            made_up.save(path, *made)
        return path, *made

    def _fit(
        self, make: Any, flags: str, estimator: Any, rows: int, seed: int, **settings: Any
    ) -> Calls:
        path, x, y = self._data(make, rows)
        call = ["train", path, "-o", self.model, "--seed", seed, *flags.split()]
        if estimator is None:
            return call, None
        return call, partial(estimator(random_state=seed, n_jobs=THREADS, **settings).fit, x, y)

    def _recordings(self, write: Any, flags: str, size: int, seed: int) -> Calls:
        path = self.scratch / f"{write.__name__}-{size}"
        if not path.exists():
            write(path, size)
        return ["train", path, "-o", self.model, "--seed", seed, *flags.split()], None

    def _trained(self, make: Any, rows: int, seed: int) -> Path:
        model = self.scratch / f"{make.__name__}-{rows}-{seed}.model"
        if not model.exists():
            command("train", self._data(make, rows)[0], "-o", model, "--seed", seed)
        return model

    def _use(
        self, make: Any, trained_on: int, verb: str, flags: str, rows: int, seed: int
    ) -> Calls:
        model, (path, x, _) = self._trained(make, trained_on, seed), self._data(make, rows)
        if verb == "report":
            return ["report", model, "--data", path, "-o", self.scratch / "page.html"], None
        method = getattr(ratoon.load(model).set_params(n_jobs=THREADS), verb)
        return [verb, model, path, *flags.split()], partial(method, x)

    def _export(self, rows: int, seed: int) -> Calls:
        model, source = self._trained(made_up.signals, rows, seed), self.scratch / "model.c"
        call = ["export", model, "--format", "c", "-o", source]
        return call, partial(ratoon.load(model).export, source)

    def _synth(self, rows: int, seed: int) -> Calls:
        path, names = self.scratch / "names.csv", made_up.names(rows)
        known = [((name,), f"{name.split()[1]}, {name[0]}.") for name in names[:4]]
        lines = [f'{name},"{short}"' for (name,), short in known] + [f"{n}," for n in names[4:]]
        path.write_text("\n".join(["name,short", *lines]))
        rest = [(name,) for name in names[4:]]

        def fill() -> object:
            function = ratoon.synthesize(known, unlabelled=rest, seed=seed)
            return [function(*row) for row in rest]

        return ["synth", path, "--target", "short", "-o", self.model, "--seed", seed], fill

    def _minimize(self, evaluations: int, seed: int) -> Calls:
        (space := self.scratch / "space.toml").write_text(SPACE)
        folder = self.scratch / f"tuning-{evaluations}-{seed}"
        call = ["minimize", space, "-o", folder, "--evaluations", evaluations, "--seed", seed]
        kinds: Any = {"x": ratoon.Real(-5, 5), "y": ratoon.Real(-5, 5), "n": ratoon.Integer(0, 9)}

        def f(p: dict[str, float]) -> float:
            return (p["x"] - 1) ** 2 + (p["n"] - 3) ** 2 + (p["y"] * p["x"]) ** 2

        in_python = partial(ratoon.minimize, f, space=kinds, max_evaluations=evaluations, seed=seed)
        return [*call, "--", *TUNED_COMMAND], in_python

    def _pareto(self, evaluations: int, seed: int) -> Calls:
        def f(x: Any) -> Any:
            return x @ x, (x - 1) @ (x - 1), abs(x).max()

        limits: Any = {"constraints": lambda x: [x.sum() - 6], "max_evaluations": evaluations}
        return None, partial(ratoon.pareto, f, [(-2, 2)] * 10, seed=seed, **limits)

    def _features(self) -> list[tuple[str, int, Feature]]:
        classifier, table, signals = ratoon.ProgramClassifier, made_up.table, made_up.signals
        fit, logs = self._fit, partial(self._recordings, made_up.write_logs)
        on_table, on_signals = partial(self._use, table, 1000), partial(self._use, signals, 100)
        regression = partial(fit, made_up.counts, "--regress", ratoon.ProgramRegressor)
        rules = partial(fit, table, "--max-rules 10", classifier, max_rules=10)
        return [
            ("`train`: {} rows of a table", 1000, partial(fit, table, "", classifier)),
            ("`--regress`: {} rows of 48 counts", 1100, regression),
            ("`--max-rules 10`: {} rows", 1000, rules),
            ("`--folds 5`: {} rows", 300, partial(fit, table, "--folds 5", None)),
            ("`train`: {} signals", 100, partial(fit, signals, "", classifier)),
            (
                "`--one-class`: {} signals",
                1000,
                partial(fit, signals, "--one-class", ratoon.NoveltyDetector),
            ),
            ("`train`: {} photos", 100, partial(fit, made_up.photos, "", classifier)),
            ("`train`: {} WAV clips", 60, partial(self._recordings, made_up.write_clips, "")),
            ("`--reject`: {} minutes of logs", 6, partial(logs, "--window 2s --reject 0.05")),
            ("`--chip avr`: {} minutes of logs", 6, partial(logs, "--window 2s --chip avr")),
            ("`predict`: {} rows", 10_000, partial(on_table, "predict", "")),
            ("`predict`: {} signals", 1000, partial(on_signals, "predict", "")),
            (
                "`explain`, every row: {} rows",
                10_000,
                partial(on_table, "explain", "--rows all --json"),
            ),
            ("`report --data`: {} rows", 10_000, partial(on_table, "report", "")),
            ("`report --data`: {} signals", 1000, partial(on_signals, "report", "")),
            ("`export` to C: a model of {} signals", 100, self._export),
            ("`synth`: {} rows to fill", 1000, self._synth),
            ("`minimize`: {} evaluations", 100, self._minimize),
            ("`pareto` with a constraint: {} evaluations", 10_000, self._pareto),
        ]

    def sizes(self) -> None:
        warnings.filterwarnings("ignore", "X: ")  # Any new rows have a few outliers.

        def cells(feature: Feature, size: int) -> list[str]:
            times: list[list[float]] = [[], []]
            for seed in self.seeds:
                call, in_python = feature(size, seed)
                if call:
                    times[0].append(wall_time(partial(command, *call)))
                if in_python:
                    times[1].append(wall_time(in_python))
            return [spread(own, ".2f") if own else "" for own in times]

        def row(name: str, size: int, feature: Feature) -> list[str]:
            usual, large = cells(feature, size), cells(feature, 10 * size)
            return [name.format(f"{size:,}"), *np.transpose([usual, large]).flat]

        header = ["feature and size", "command", "at ten times", "Python", "at ten times"]
        print_table(header, (row(*each) for each in self._features()))


if __name__ == "__main__":
    Features.main()
