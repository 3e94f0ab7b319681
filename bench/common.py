"""What every benchmark needs: the command, data, and a way to print tables."""

import gzip
import json
import platform
import struct
import subprocess
from collections.abc import Iterable, Sequence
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
