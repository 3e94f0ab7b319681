"""What a user would pick instead of a program, each trained against the clock."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from common import THREADS, ByteArray, Images


@dataclass
class Curve:
    """Test accuracy against seconds of training."""

    points: list[tuple[float, float]] = field(default_factory=list)

    def time_to(self, accuracy: float) -> float | None:
        return next((seconds for seconds, score in self.points if score >= accuracy), None)

    def accuracy_at(self, limit: float) -> float:
        return min(self.points, key=lambda point: abs(point[0] - limit))[1]


def trace(
    step: Callable[[], object], score: Callable[[], float], seconds: float, goal: float = 1
) -> Curve:
    """Trains until the time is up or the goal is met. Scoring is not timed."""
    curve, spent, due = Curve(), 0.0, 0.5
    while spent < seconds and curve.time_to(goal) is None:
        start = time.perf_counter()
        step()
        spent += time.perf_counter() - start
        if spent >= min(due, seconds):
            curve.points.append((spent, score()))
            due = spent * 1.1
    return curve


def train_cnn(images: Images, seconds: float, seed: int = 0) -> Curve:
    """Two 5x5 convolutions of 16 and 32 channels with max pooling, by Adam on batches of 128."""
    import torch
    from torch import nn

    torch.set_num_threads(THREADS)
    torch.manual_seed(seed)
    mean, spread = float(images.train.mean()), float(images.train[:5000].std())
    train, test = (
        (torch.tensor(part).float()[:, None] - mean) / spread
        for part in (images.train, images.test)
    )
    labels = torch.tensor(images.train_labels).long()
    layers = []
    for before, after in [(1, 16), (16, 32)]:
        layers += [nn.Conv2d(before, after, 5), nn.MaxPool2d(2), nn.ReLU()]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(512, 10))
    network = network.to(memory_format=torch.channels_last)
    adam = torch.optim.Adam(network.parameters(), lr=0.002, fused=True)

    def step() -> None:
        batch = torch.randint(len(train), (128,))
        adam.zero_grad()
        nn.functional.cross_entropy(network(train[batch]), labels[batch]).backward()
        adam.step()

    def score() -> float:
        with torch.no_grad():
            answers = torch.cat([network(part).argmax(1) for part in test.split(500)])
        return float(np.mean(answers.numpy() == images.test_labels))

    return trace(step, score, seconds)


def photo_cnn(
    images: Images, seconds: float, seed: int, width: int = 32, flips: bool = True
) -> float:
    """The test accuracy of three 3x3 convolutions with batch norm, of 1, 2 and 4 widths.

    AdamW's rate rises for a tenth of the time and then falls to 0. Half the batches get any flips.
    """
    import torch
    from torch import nn

    torch.set_num_threads(THREADS)
    torch.manual_seed(seed)
    mean, spread = float(images.train[:5000].mean()), float(images.train[:5000].std())
    pictures, labels = torch.tensor(images.train), torch.tensor(images.train_labels).long()
    layers: list[nn.Module] = []
    _, rows, columns, channels = images.train.shape
    for before, after in [(channels, width), (width, 2 * width), (2 * width, 4 * width)]:
        layers += [nn.Conv2d(before, after, 3, padding=1, bias=False), nn.MaxPool2d(2)]
        layers += [nn.BatchNorm2d(after), nn.ReLU()]
    last = nn.Linear(rows // 8 * (columns // 8) * 4 * width, 10)
    network = nn.Sequential(*layers, nn.Flatten(), last)
    network = network.to(memory_format=torch.channels_last)
    adam = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)

    def scores(batch: torch.Tensor) -> torch.Tensor:
        return network((batch.permute(0, 3, 1, 2) - mean) / spread)

    start = time.perf_counter()
    while (share := (time.perf_counter() - start) / seconds) < 1:
        adam.param_groups[0]["lr"] = float(np.interp(share, [0, 0.1, 1], [6e-5, 6e-3, 0]))
        chosen = torch.randint(len(pictures), (128,))
        batch = pictures[chosen].flip(2) if flips and chosen[0] % 2 else pictures[chosen]
        adam.zero_grad()
        nn.functional.cross_entropy(scores(batch), labels[chosen], label_smoothing=0.1).backward()
        adam.step()
    network.eval()
    with torch.no_grad():
        answers = torch.cat([scores(part) for part in torch.tensor(images.test).split(500)])
    return float(np.mean(answers.argmax(1).numpy() == images.test_labels))


class BoostedTrees:
    """LightGBM, set up for speed on pixels: 15 bins and a quarter of the columns for each tree."""

    def __init__(self, images: Images, seconds: float, goal: float = 1) -> None:
        import lightgbm

        settings = {
            "objective": "multiclass",
            "num_class": 10,
            "learning_rate": 0.15,
            "max_bin": 15,
            "feature_fraction": 0.25,
            "num_threads": THREADS,
            "verbose": -1,
        }
        start = time.perf_counter()
        rows = lightgbm.Dataset(self.rows(images.train), images.train_labels, params=settings)
        self.booster = lightgbm.Booster(settings, rows)
        binning = time.perf_counter() - start
        test = self.rows(images.test)

        def score() -> float:
            return float(np.mean(np.argmax(self.booster.predict(test), 1) == images.test_labels))

        curve = trace(self.booster.update, score, seconds - binning, goal)
        self.curve = Curve([(binning + spent, accuracy) for spent, accuracy in curve.points])

    @staticmethod
    def rows(images: ByteArray) -> np.ndarray:
        return images.reshape(len(images), -1).astype(np.float32)

    def images_per_second(self, images: ByteArray) -> float:
        rows = self.rows(images)
        start = time.perf_counter()
        self.booster.predict(rows, num_threads=1)
        return len(rows) / (time.perf_counter() - start)
