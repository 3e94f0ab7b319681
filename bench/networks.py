import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from common import FASHION, THREADS, Benchmark, Images, peak_megabytes, print_table, train
from peak import peak_gigaflops

GA = ["--optimizer", "ga", "--hidden", 32, "--population", 200, "--batch", 128]
GA_PEERS = ["PyTorch GA", "EvoTorch GA", "evosax SimpleGA", "EvoX GA"]
ES_PEERS = ["EvoTorch PGPE", "evosax Open_ES", "EvoX OpenES"]


def run_peer(peer: str, data: Path, *limits: float) -> dict[str, float]:
    script = Path(__file__).with_name("networks_peers.py")
    output = subprocess.check_output([sys.executable, script, peer, data, *map(str, limits)])
    result: dict[str, float] = json.loads(output.splitlines()[-1])
    return result


def rate(result: dict[str, Any]) -> float:
    return float(result["generations"] / result["seconds"])


def gigaflop(inputs: float) -> float:
    """Of the forward passes of one GA generation."""
    return 2 * 200 * 128 * ((inputs + 1) * 32 + 33 * 10) / 1e9


def inputs_read(images: Images) -> float:
    """The inputs that differ from their median in a tile of four examples, sorted as in a batch."""
    rows = images.train[:2048].reshape(16, 128, -1)
    order = images.train_labels[:2048].reshape(16, 128, 1).argsort(1, kind="stable")
    differs = np.take_along_axis(rows != np.median(rows, (0, 1)), order, 1)
    return float(differs.reshape(512, 4, -1).any(1).sum() / 512)


class Networks(Benchmark):
    """The network learner beside EvoTorch, evosax and EvoX."""

    def _train(self, data: Path, *options: object) -> dict[str, Any]:
        return train(data, self.model, "--kind", "network", "--test", data, *options)

    def _accuracy_row(self, data: Path, options: str) -> list[str]:
        runs = [self._train(data, *options.split(), "--seed", seed) for seed in self.seeds]
        scores = sorted(100 * run["test"]["accuracy"] for run in runs)
        spread = f" ({scores[0]:.2f} to {scores[-1]:.2f})" if len(scores) > 1 else ""
        seconds = median(run["seconds"] for run in runs)
        return [
            f"`{options}`" if options else "none",
            f"{seconds:.1f}",
            f"{median(scores):.2f}%{spread}",
        ]

    def _print_accuracy(self, data: Path, *option_sets: str) -> None:
        rows = (self._accuracy_row(data, options) for options in option_sets)
        print_table(["options", "seconds", "test accuracy"], rows)

    def speed(self) -> None:
        """The GA's generations per second. Ours include validation and diversity tracking."""
        for name, data in [("MNIST", self.mnist), ("Fashion-MNIST", FASHION)]:
            ours, peak = rate(self._train(data, *GA, "--time", 8)), peak_gigaflops(self.scratch)
            rates = ((peer, rate(run_peer(peer, data, 3))) for peer in GA_PEERS)
            print_table(
                [name, "generations/s", f"Ratoon, at {ours:.0f}, is"],
                ([peer, f"{theirs:.1f}", f"{ours / theirs:.1f}x"] for peer, theirs in rates),
            )
            done, dense = ours * gigaflop(inputs_read(Images.read(data))), ours * gigaflop(784)
            print(f"\n{done:.0f} GFLOP/s executed, {done / peak:.0%} of a peak of {peak:.0f};")
            print(f"{dense:.0f} GFLOP/s, {dense / peak:.0%}, counting the zeros that it skips")

    def diversity(self) -> None:
        """What tracking adds to a generation, from alternating runs with next to no validation."""
        options = [*GA, "--generations", 300, "--validation-share", 0.001, "--predictor", "best"]
        ratios = [
            self._train(self.mnist, *options)["seconds"]
            / self._train(self.mnist, *options, "--diversity-genes", 0)["seconds"]
            for _ in range(9)
        ]
        print(f"\nDiversity tracking adds {median(ratios) - 1:.1%} to a generation")

    def accuracy(self) -> None:
        option_sets = ["--time 10s", "--hidden 128 --time 30s", "--optimizer ga --time 45s"]
        self._print_accuracy(self.mnist, *option_sets)

    def race(self) -> None:
        """Seconds to 90% test accuracy. Ours is the shortest whole run that ends there."""
        runs = (self._train(self.mnist, "--generations", 50 * n) for n in range(1, 1000))
        ours = next(run["seconds"] for run in runs if run["test"]["accuracy"] >= 0.9)

        def rows() -> Iterator[list[str]]:
            for peer in ES_PEERS:
                result = run_peer(peer, self.mnist, 40, 0.9)
                over = "" if result["accuracy"] >= 0.9 else "over "
                seconds = result["seconds"]
                reached = f"{100 * result['accuracy']:.1f}%"
                yield [peer, f"{over}{seconds:.1f}", reached, f"{over}{seconds / ours:.0f}x"]

        print_table(["peer", "seconds to 90%", "reached", f"Ratoon, at {ours:.3f} s, is"], rows())

    def variants(self) -> None:
        """What backpropagation cannot train, the other methods, and runs with no budget."""
        variants = ["--activation step", "--activation sign", "--weights int8", "--weights ternary"]
        variants += ["--fitness accuracy", "--fitness f1", "--optimizer ga --hybrid"]
        self._print_accuracy(self.mnist, *(f"{options} --time 5s" for options in variants), "")

    def memory(self) -> None:
        """The peak memory of a million weights and a population of 256, with the data."""

        def megabytes(perturbation: str) -> str:
            options = f"--hidden 1260 --population 256 --perturbation {perturbation}".split()
            command = ["train", self.mnist, "-o", self.model, "--kind", "network", *options]
            return f"{peak_megabytes(*command, '--generations', 3, '--threads', THREADS):.0f}"

        kinds = ["units", "low-rank", "full"]
        print_table(["perturbation", "peak MB"], ([kind, megabytes(kind)] for kind in kinds))


if __name__ == "__main__":
    Networks.main()
