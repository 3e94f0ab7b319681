"""Generated data of each kind. The same size gives the same data."""

import wave
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

# Examples, and their labels.
Data = tuple[Any, Any]


def table(rows: int) -> Data:
    draw = np.random.default_rng(rows)
    frame = pd.DataFrame(draw.lognormal(size=(rows, 20)).round(3)).add_prefix("x")
    frame["town"] = draw.choice(list("abcdefgh"), rows)
    score = frame.x0 + frame.x1 * frame.x2 + draw.normal(size=rows)
    return frame, np.where(score > 1 + 2 * (frame.town < "d"), "yes", "no")


def counts(rows: int) -> Data:
    """Small whole numbers, and a target that saturates, on which a sum of votes gains for long."""
    draw = np.random.default_rng(rows)
    x = draw.poisson(6, (rows, 48)) * (draw.random((rows, 48)) < 0.4)
    score = 0.5 * x[:, 0] - 0.4 * x[:, 1] * (x[:, 2] > 3) + 0.08 * x[:, 3] * x[:, 4] - 0.3 * x[:, 5]
    return pd.DataFrame(x).add_prefix("x"), np.round(100 / (1 + np.exp(-1.5 * score)), -1)


def signals(rows: int) -> Data:
    draw, labels = np.random.default_rng(rows), np.arange(rows) % 4
    phases = np.arange(256) / (6 + labels[:, None]) + draw.uniform(0, 7, (rows, 1))
    return (np.sin(phases) + draw.normal(size=phases.shape)).astype(np.float32), labels


def photos(rows: int) -> Data:
    labels = np.arange(rows) % 10
    patches = np.random.default_rng(0).integers(0, 32, (10, 8, 8, 3), np.uint8)
    noise = np.random.default_rng(rows).integers(0, 224, (rows, 32, 32, 3), np.uint8)
    return patches.repeat(4, 1).repeat(4, 2)[labels] + noise, labels


def names(rows: int) -> list[str]:
    """Two words of random letters each."""
    draw, letters = np.random.default_rng(rows), list("abcdefghijklmnopqrstuvwxyz")
    words = ["".join(draw.choice(letters, draw.integers(3, 9))).title() for _ in range(2 * rows)]
    return [f"{first} {last}" for first, last in zip(words[::2], words[1::2], strict=True)]


def save(path: Path, examples: Any, labels: Any) -> None:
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


def write_logs(folder: Path, minutes: int) -> None:
    """Six files of three channels at 50 Hz, whose label changes every 20 s."""
    draw, times = np.random.default_rng(minutes), np.arange(500 * minutes) / 50
    labels = (times // 20 % 3).astype(int)
    folder.mkdir()
    for number in range(6):
        waves = np.sin(times * (8 + labels))[:, None] * draw.uniform(0.5, 1, 3)
        log = pd.DataFrame(waves + draw.normal(size=waves.shape), columns=list("xyz")).round(4)
        log.insert(0, "time", times)
        log.assign(label=np.array(["sit", "walk", "run"])[labels]).to_csv(
            folder / f"{number}.csv", index=False
        )


def write_clips(folder: Path, clips: int) -> None:
    """A second of a noisy chirp at 16 kHz, with a folder for each of four classes."""
    draw, times = np.random.default_rng(clips), np.arange(16_000) / 16_000
    for number in range(clips):
        chirp = np.sin(draw.uniform(2000, 4000) * times * (1 + number % 4 * times))
        (folder / str(number % 4)).mkdir(parents=True, exist_ok=True)
        with wave.open(str(folder / f"{number % 4}/{number}.wav"), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes((3000 * (chirp + draw.normal(size=len(times)))).astype("i2").tobytes())
