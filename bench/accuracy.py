"""The table of test accuracy that several scripts add rows to."""

import math
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

from common import print_group, spread, train


class Run(NamedTuple):
    accuracy: float
    seconds: float
    kilobytes: float = math.nan


def whole_command(data: Path, model: Path, seed: int, *options: object) -> Run:
    """Its time includes reading, saving and the test."""
    start = time.perf_counter()
    accuracy = train(data, model, "--test", data, "--seed", seed, *options)["test"]["accuracy"]
    return Run(accuracy, time.perf_counter() - start, model.stat().st_size / 1000)


def print_accuracies(data: str, methods: dict[str, list[Run]]) -> None:
    def row(method: str) -> list[str]:
        accuracies, seconds, sizes = zip(*methods[method], strict=True)
        size = "" if math.isnan(sizes[0]) else f"{median(sizes):,.0f}"
        return [method, spread(accuracies, ".2%"), spread(seconds, ".1f"), size]

    print_group(
        ["data", "method", "test accuracy", "seconds", "model, kB"], data, map(row, methods)
    )


def briefly(runs: Iterable[Run]) -> str:
    accuracy, seconds, size = map(median, zip(*runs, strict=True))
    return f"{accuracy:.1%} in {seconds:.0f} s" + ("" if math.isnan(size) else f", {size:.0f} kB")
