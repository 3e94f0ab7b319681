import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import (
    BINARY,
    FASHION,
    PAGE,
    THREADS,
    Benchmark,
    Images,
    print_table,
    ratoon,
    train,
    wall_time,
    write_idx,
)
from peak import peak_vector_bytes
from peers import BoostedTrees, Curve, train_cnn


def plot(curves: dict[str, Curve]) -> None:
    from matplotlib import pyplot

    pyplot.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "", "font.family": "sans-serif"}
    )
    figure, axes = pyplot.subplots(figsize=(7, 3.2), layout="constrained")
    for name, curve in curves.items():
        seconds, scores = zip(*curve.points, strict=True)
        axes.semilogx(seconds, [100 * score for score in scores], label=name)
    axes.set(
        xlabel=f"seconds of training on {THREADS} threads",
        ylabel="MNIST test accuracy (%)",
        ylim=(94, 100),
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", ncols=3, frameon=False)
    figure.savefig(PAGE.with_name("accuracy.svg"), metadata={"Date": None, "Creator": None})


class Programs(Benchmark):
    """The program learner beside a CNN and LightGBM."""

    def _test_accuracy(self, data: Path, seconds: float) -> list[float]:
        runs = (
            train(data, self.model, "--time", seconds, "--seed", seed, "--test", data)
            for seed in self.seeds
        )
        return [run["test"]["accuracy"] for run in runs]

    def accuracy(self) -> None:
        """Test accuracy at fixed budgets, beside the CNN's."""

        def rows() -> Iterator[list[str]]:
            for name, data in [("MNIST", self.mnist), ("Fashion-MNIST", FASHION)]:
                cnn = train_cnn(Images.read(data), 60)
                for seconds in [10, 30, 60]:
                    scores = self._test_accuracy(data, seconds)
                    yield [
                        name,
                        f"{seconds} s",
                        f"{median(scores):.2%}",
                        f"{min(scores):.2%} to {max(scores):.2%}",
                        f"{self.model.stat().st_size / 1000:.0f} kB",
                        f"{cnn.accuracy_at(seconds):.2%}",
                    ]

        print_table(["data", "time", "Ratoon", "range", "model", "CNN"], rows())

    def race(self) -> None:
        """Time to an accuracy on MNIST, and the speed of prediction."""
        ours = Curve()
        for seconds in [0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10]:
            ours.points.append((seconds, median(self._test_accuracy(self.mnist, seconds))))
        images = Images.read(self.mnist)
        cnn, trees = train_cnn(images, 30), BoostedTrees(images, 90, goal=0.98)
        if self.writes:
            plot({"Ratoon": ours, "CNN (PyTorch)": cnn, "LightGBM": trees.curve})

        def row(goal: float) -> list[str]:
            own = ours.time_to(goal)
            cells = [f"{goal:.1%}", f"{own} s" if own else "not reached"]
            for other in [cnn.time_to(goal), trees.curve.time_to(goal)]:
                cells.append(
                    f"{other:.1f} s, {other / own:.0f}x" if own and other else "not reached"
                )
            return cells

        print_table(["MNIST accuracy", "Ratoon", "CNN", "LightGBM"], map(row, [0.98, 0.985, 0.99]))

        train(self.mnist, self.model, "--time", 30)
        examples = write_idx(self.scratch / "images", images.train)
        rate = len(images.train) / median(
            wall_time(lambda: ratoon("predict", self.model, examples, "--threads", 1))
            for _ in range(5)
        )
        theirs = median(trees.images_per_second(images.test) for _ in range(3))
        print_table(
            ["images/s on one thread: Ratoon", "LightGBM", "ratio"],
            [[f"{rate:,.0f}", f"{theirs:,.0f}", f"{rate / theirs:.1f}x"]],
        )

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

    def threads(self) -> None:
        """The same generations on one thread and on two: the fastest of seven runs each."""
        odd_or_even = self.scratch / "parity"
        write_idx(odd_or_even, Images.read(self.mnist).train_labels % 2)

        def row(name: str, *labels: object) -> list[str]:
            seconds: dict[int, list[float]] = {1: [], THREADS: []}
            for threads in [*seconds] * 7:
                run = train(
                    self.mnist, self.model, "--generations", 100, "--threads", threads, *labels
                )
                seconds[threads].append(run["seconds"])
            one, many = map(min, seconds.values())
            return [name, f"{one:.2f} s", f"{many:.2f} s", f"{one / many:.2f}x"]

        print_table(
            ["classes", "1 thread", f"{THREADS} threads", "gain"],
            [row("10"), row("2, odd or even", "--labels", odd_or_even)],
        )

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
