import gzip
import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("RATOON", ROOT / "build/bin/ratoon"))
FASHION = Path("/usr/share/datasets/fashion-mnist")


def ratoon(*args, status=0, stdin=b"", **options):
    """Runs the command and checks its exit status. Output is bytes; errors are text."""
    command = [BINARY, *map(str, args)]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=600, **options)
    result.stderr = result.stderr.decode(errors="replace")
    assert result.returncode == status, result.stderr
    return result


def ratoon_json(*args):
    return json.loads(ratoon(*args, "--json").stdout)


def refusal(*args):
    """The message with which the command refuses a call."""
    result = ratoon(*args, status=2)
    assert result.stdout == b""
    return result.stderr


def write_idx(path, array):
    array = np.asarray(array, np.uint8)
    data = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path


def pattern_images(count, side, labels, seed, noise=96):
    """Noisy images in which each label has its own pattern of patches, whatever the seed."""
    patches = np.random.default_rng(0).integers(0, 256 - noise, (256, 8, 8), np.uint8)
    scale = np.arange(side) * 8 // side
    random = np.random.default_rng(seed)
    chosen = random.permutation(np.resize(labels, count))
    images = patches[chosen][:, scale][:, :, scale]
    return images + random.integers(0, noise, images.shape, np.uint8), chosen


def write_folder(folder, side=16, labels=(3, 7, 10), train=600, test=300, noise=96):
    """Writes the four standard MNIST files."""
    folder.mkdir(exist_ok=True)
    for seed, (part, count) in enumerate([("train", train), ("t10k", test)], 1):
        images, chosen = pattern_images(count, side, labels, seed, noise)
        write_idx(folder / f"{part}-images-idx3-ubyte.gz", images)
        write_idx(folder / f"{part}-labels-idx1-ubyte", chosen)
    return folder


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def model(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "patterns.model"
    ratoon("train", data, "-o", path, "--generations", 5)
    return path
