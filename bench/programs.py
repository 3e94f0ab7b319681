import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from accuracy import Run, briefly, print_accuracies, whole_command
from common import (
    BINARY,
    FASHION,
    THREADS,
    Benchmark,
    Images,
    headline,
    print_table,
    ratoon,
    spread,
    train,
    wall_time,
    write_idx,
)
from peak import peak_vector_bytes
from peers import BoostedTrees, Cnn, Curve

GOALS = [0.98, 0.985, 0.99]
BUDGETS = [0.1, 0.14, 0.2, 0.28, 0.4, 0.56, 0.8, 1.1, 1.6, 2.2, 3.2, 4.5, 6.4, 9, 13]
# The CNN did better at this width than at half or twice it.
WIDTH = 16


def climb(accuracy_within: Callable[[float], float], shortest: float) -> Curve:
    """A whole run for each budget, until the last goal is met."""
    curve = Curve()
    for seconds in BUDGETS:
        if seconds >= shortest and curve.time_to(GOALS[-1]) is None:
            curve.points.append((seconds, accuracy_within(seconds)))
    return curve


def time_to(goal: float, curves: list[Curve]) -> str:
    times = [seconds for curve in curves if (seconds := curve.time_to(goal))]
    if not times:
        return "not reached"
    partly = f", by {len(times)} of {len(curves)} seeds" if len(times) < len(curves) else ""
    return spread(times, ".2g", " s") + partly


def plot(curves: dict[str, list[Curve]], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"}
    )
    figure, axes = pyplot.subplots(figsize=(7, 3.2), layout="constrained")
    for number, (name, own) in enumerate(curves.items()):
        for curve in own:
            seconds, scores = zip(*curve.points, strict=True)
            label = name if curve is own[0] else None
            axes.semilogx(seconds, [100 * s for s in scores], f"C{number}", label=label, alpha=0.7)
    axes.set(
        xlabel=f"seconds of training on {THREADS} threads",
        ylabel="MNIST test accuracy (%)",
        ylim=(94, 100),
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


class Programs(Benchmark):
    """The program learner beside a CNN and LightGBM."""

    def _runs(self, data: Path, *options: object) -> list[Run]:
        return [whole_command(data, self.model, seed, *options) for seed in self.seeds]

    def mnist_accuracy(self) -> None:
        images = Images.read(self.mnist)
        cnn = [Cnn(images, 10, seed, WIDTH).run for seed in self.seeds]
        ours = self._runs(self.mnist, "--time", 10)
        print_accuracies("MNIST", {"Ratoon, `--time 10s`": ours, "CNN": cnn})

    def fashion(self) -> None:
        images = Images.read(FASHION)
        cnn = [Cnn(images, 30, seed, WIDTH).run for seed in self.seeds]
        timed, default = self._runs(FASHION, "--time", 30), self._runs(FASHION)
        methods = {"Ratoon": default, "Ratoon, `--time 30s`": timed, "CNN": cnn}
        print_accuracies("Fashion-MNIST", methods)
        headline("pictures: Fashion-MNIST", briefly(timed), f"a CNN in PyTorch: {briefly(cnn)}")

    def race(self) -> None:
        """Time to an accuracy on MNIST, and the speed of prediction of a model that has it."""
        images = Images.read(self.mnist)
        examples = write_idx(self.scratch / "images", images.train)
        curves: dict[str, list[Curve]] = {"Ratoon": [], "CNN": [], "LightGBM": []}
        rates: dict[str, list[float]] = {name: [] for name in curves}
        networks = []

        def ours(seed: int, seconds: float) -> float:
            return whole_command(self.mnist, self.model, seed, "--time", seconds).accuracy

        def cnn(seed: int, seconds: float) -> float:
            networks.append(Cnn(images, seconds, seed, WIDTH))
            return networks[-1].run.accuracy

        for seed in self.seeds:
            curves["Ratoon"].append(climb(partial(ours, seed), 0))
            seconds = wall_time(lambda: ratoon("predict", self.model, examples, "--threads", 1))
            rates["Ratoon"].append(len(images.train) / seconds)
            curves["CNN"].append(climb(partial(cnn, seed), 0.8))
            rates["CNN"].append(networks[-1].images_per_second())
            trees = BoostedTrees(images, 60, GOALS[0], seed)
            curves["LightGBM"].append(trees.curve)
            rates["LightGBM"].append(trees.images_per_second(images.test))
        if self.kept:
            plot(curves, self.kept / "accuracy.svg")
        rows = [[f"{goal:.1%}", *(time_to(goal, own) for own in curves.values())] for goal in GOALS]
        speeds = (spread((rate / 1000 for rate in own), ".0f") for own in rates.values())
        print_table(["MNIST", *curves], [*rows, ["predictions a millisecond", *speeds]])
        last = rows[-1]
        headline("MNIST to 99%", last[1], f"a CNN: {last[2]}")

    def kernel(self) -> None:
        """The steps of `predict`, against the peak rate of vector instructions, in bytes."""
        train(self.mnist, self.model, "--time", 10)
        export = [BINARY, "export", self.model, "--format", "bytecode", "-o", "/dev/null"]
        said = subprocess.run(list(map(str, export)), capture_output=True, text=True).stderr
        steps = int(re.findall(r"(\d+) steps", said)[0])
        images = Images.read(self.mnist).train
        examples = write_idx(self.scratch / "images", images)
        seconds = median(
            wall_time(lambda: ratoon("predict", self.model, examples, "--threads", THREADS))
            for _ in range(5)
        )
        rate, peak = steps * len(images) / seconds / 1e9, peak_vector_bytes(self.scratch)
        share = f"{rate / peak:.0%} of a peak of {peak:.0f}"
        print(f"\n`predict` takes {rate:.0f} billion steps a second, {share}.")

    def memory(self) -> None:
        """Peak resident memory as a run on Fashion-MNIST goes on."""
        command = [
            BINARY,
            "train",
            FASHION,
            "-o",
            self.model,
            "--time",
            "125s",
            f"--threads={THREADS}",
        ]
        marks, peaks = [5, 30, 60, 120], []
        with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
            start = time.monotonic()
            for mark in marks:
                time.sleep(start + mark - time.monotonic())
                status = Path(f"/proc/{process.pid}/status").read_text()
                kibibytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
                peaks.append(f"{kibibytes * 1024 / 1e6:.0f} MB")
        size = Images.read(FASHION).train.nbytes
        print_table(
            ["data", *(f"peak by {mark} s" for mark in marks)], [[f"{size / 1e6:.0f} MB", *peaks]]
        )


if __name__ == "__main__":
    Programs.main()
