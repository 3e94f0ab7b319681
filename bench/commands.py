"""Run it with the package on the path, as after `pip install .`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
from common import THREADS, Benchmark, print_table, wall_time
from common import ratoon as command
from PIL import Image

import ratoon

# Examples, and their labels.
Data = tuple[Any, Any]
RANDOM = np.random.default_rng(0)


def wide_table(rows: int) -> Data:
    frame = pd.DataFrame(RANDOM.lognormal(size=(rows, 1000)).round(3)).add_prefix("x")
    frame["town"] = RANDOM.choice(list("abcdefgh"), rows)
    return frame, (frame.x0 + frame.x1 * frame.x2 > 1 + 2 * (frame.town < "d")).astype(int)


def many_classes(rows: int) -> Data:
    labels = np.arange(rows) % 100
    values = RANDOM.normal(size=(100, 20))[labels] + RANDOM.normal(size=(rows, 20))
    return pd.DataFrame((values * np.arange(1, 21)).round(2)).add_prefix("x"), labels


def colour_images(rows: int) -> Data:
    labels = np.arange(rows) % 10
    patches = RANDOM.integers(0, 32, (10, 8, 8, 3), np.uint8).repeat(4, 1).repeat(4, 2)
    return patches[labels] + RANDOM.integers(0, 224, (rows, 32, 32, 3), np.uint8), labels


def long_signals(rows: int) -> Data:
    labels = np.arange(rows) % 4
    phases = np.arange(4000) / (6 + labels[:, None]) + RANDOM.uniform(0, 7, (rows, 1))
    return (np.sin(phases) + RANDOM.normal(size=phases.shape)).astype(np.float32), labels


KINDS: dict[str, tuple[Callable[[int], Data], list[int]]] = {
    "1,001 columns": (wide_table, [40, 2000, 20_000]),
    "100 classes": (many_classes, [400, 10_000, 100_000]),
    "32x32 colour": (colour_images, [40, 2000, 20_000]),
    "4,000 samples": (long_signals, [40, 1000, 10_000]),
}


def save(path: Path, examples: Any, labels: Any) -> Path:
    """As a user would have it: a CSV file, a folder of pictures, or arrays."""
    if isinstance(examples, pd.DataFrame):
        examples.assign(label=labels).to_csv(path, index=False)
    elif examples.ndim == 4:
        for number, (picture, label) in enumerate(zip(examples, labels, strict=True)):
            (path / str(label)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(path / f"{label}/{number}.png", compress_level=1)
    else:
        with path.open("wb") as file:
            np.savez(file, x=examples, y=labels)
    return path


def milliseconds(action: Callable[[], object], repeats: int = 1) -> str:
    time = 1000 * median(wall_time(action) for _ in range(repeats))
    return f"{time:,.0f}" if time >= 10 else f"{time:.2g}"


class Commands(Benchmark):
    """Milliseconds for each command and Python call, on data that nothing was tuned to."""

    def _inputs(self) -> Iterator[tuple[str, Data]]:
        for name, (make, sizes) in KINDS.items():
            yield from ((f"{name}, {rows:,} rows", make(rows)) for rows in sizes)

    def command_line(self) -> None:
        model, out = self.model, self.scratch / "out.c"

        def row(name: str, made: Data) -> list[str]:
            data = save(self.scratch / name, *made)
            train = ["train", data, "-o", model, "--generations"]
            calls: list[list[object]] = [
                [*train, 0],
                [*train, 500, "--kind", "network"],
                [*train, 50],
                ["eval", model, data],
                ["predict", model, data],
                ["export", model, "--format", "c", "-o", out],
                ["decompile", model],
                ["report", model, "--data", data, "-o", out],
            ]
            return [name, *(milliseconds(lambda: command(*call)) for call in calls)]  # noqa: B023

        header = [
            "data",
            "load",
            "network",
            "program",
            "eval",
            "predict",
            "export",
            "decompile",
            "report",
        ]
        print_table(header, (row(*each) for each in self._inputs()))
        print(f"\nStarting takes {milliseconds(lambda: command('--version'), 21)} ms.")

    def python(self) -> None:
        def row(name: str, made: Data) -> list[str]:
            examples, labels = made
            cells, one = [name], examples[:1]
            for model in [
                ratoon.NetworkClassifier(generations=500),
                ratoon.ProgramClassifier(generations=50),
            ]:
                model.set_params(n_jobs=THREADS, random_state=0)
                cells.append(milliseconds(lambda: model.fit(examples, labels)))  # noqa: B023
                cells.append(milliseconds(lambda: model.predict(examples)))  # noqa: B023
                cells.append(milliseconds(lambda: model.predict(one), 21))  # noqa: B023
            return cells

        header = [
            "data",
            "network: fit",
            "predict",
            "one row",
            "program: fit",
            "predict",
            "one row",
        ]
        print_table(header, (row(*each) for each in self._inputs()))


if __name__ == "__main__":
    Commands.main()
