"""What every benchmark needs: the command, data, and a way to print tables."""

import argparse
import gzip
import json
import platform
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BINARY = Path(__file__).resolve().parents[1] / "build/bin/ratoon"
FASHION = Path("/usr/share/datasets/fashion-mnist")
THREADS = 2

ByteArray = NDArray[np.uint8]


@dataclass
class Images:
    """The contents of a folder with the four standard MNIST files, gzipped."""

    train: ByteArray
    train_labels: ByteArray
    test: ByteArray
    test_labels: ByteArray

    @classmethod
    def read(cls, folder: Path) -> "Images":
        kinds = ["images-idx3", "labels-idx1"]
        names = [f"{part}-{kind}-ubyte.gz" for part in ["train", "t10k"] for kind in kinds]
        return cls(*(read_idx(folder / name) for name in names))


def read_idx(path: Path) -> ByteArray:
    content = gzip.decompress(path.read_bytes())
    shape = struct.unpack_from(f">{content[3]}I", content, 4)
    return np.frombuffer(content, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)


def write_idx(path: Path, array: ByteArray) -> Path:
    path.write_bytes(
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
    )
    return path


def ratoon(*arguments: object) -> bytes:
    return subprocess.run([BINARY, *map(str, arguments)], check=True, capture_output=True).stdout


def train(data: Path, model: Path, *options: object) -> dict[str, Any]:
    """Trains on THREADS threads unless the options say otherwise, and returns the JSON result."""
    result: dict[str, Any] = json.loads(
        ratoon("train", data, "-o", model, "--json", "--threads", THREADS, *options)
    )
    return result


def print_hardware() -> None:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    names = [line.split(":")[1].strip() for line in lines if line.startswith("model name")]
    print(f"{names[0] if names else platform.machine()}, {THREADS} threads")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is measured."""
    print(f"\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


class Benchmark:
    """Each public method of a subclass is a part, which measures something and prints it."""

    def __init__(self, data: Path, scratch: Path, seeds: int) -> None:
        self.mnist, self.data = data / "mnist", data
        self.scratch, self.model, self.seeds = scratch, scratch / "model", range(seeds)

    @classmethod
    def main(cls, seeds: int = 3) -> None:
        parts = [name for name, item in vars(cls).items() if callable(item) and name[0] != "_"]
        parser = argparse.ArgumentParser(description=cls.__doc__)
        parser.add_argument("data", type=Path, help="see docs/benchmarks.md")
        parser.add_argument("parts", nargs="*", default=parts, help=", ".join(parts))
        parser.add_argument("--seeds", type=int, default=seeds)
        arguments = parser.parse_args()
        if unknown := set(arguments.parts) - set(parts):
            parser.error(f"there is no part named {unknown.pop()}")
        print_hardware()
        with tempfile.TemporaryDirectory() as scratch:
            benchmark = cls(arguments.data, Path(scratch), arguments.seeds)
            for part in arguments.parts:
                getattr(benchmark, part)()


def wall_time(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def peak_megabytes(*arguments: object) -> float:
    """Of one call of the command. GNU time keeps this process's own memory out of the figure."""
    command = ["/usr/bin/time", "-f", "%M", str(BINARY), *map(str, arguments)]
    report = subprocess.run(command, check=True, capture_output=True).stderr
    return int(report.split()[-1]) * 1024 / 1e6
