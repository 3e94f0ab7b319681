import json
import subprocess
from pathlib import Path
from statistics import median
from typing import Any

from common import BINARY, Benchmark, print_table, spread, train

SEARCHES = [
    "--generations 60",
    "--kind network --optimizer ga --generations 150",
    "--kind network --perturbation full --generations 80",
    "--kind network --generations 8000",
]
# The default pace of checkpoints: see docs/usage.md.
SHORTEST_GAP, GAP_OVER_COST = 3, 100


class Scaling(Benchmark):
    """What a second core gains, and what checkpoints cost."""

    def _run(self, ranks: int, threads: int, options: str, seed: int) -> dict[str, Any]:
        launcher = ["mpirun", "--allow-run-as-root", "-n", ranks] if ranks > 1 else []
        call = [BINARY, "train", self.mnist, "-o", self.model, "--json", "--threads", threads]
        command = [*launcher, *call, "--seed", seed, *options.split()]
        done = subprocess.run(list(map(str, command)), check=True, capture_output=True)
        return json.loads(done.stdout)

    def cores(self) -> None:
        """Two threads, and two MPI ranks of one thread each, against one thread."""

        def row(options: str) -> list[str]:
            alone, threads, ranks = (
                [self._run(*shape, options, seed) for seed in self.seeds]
                for shape in [(1, 1), (1, 2), (2, 1)]
            )
            gains = (
                spread(
                    (a["seconds"] / b["seconds"] for a, b in zip(alone, own, strict=True)), ".2f"
                )
                for own in [threads, ranks]
            )
            kilobytes = median(run["bytes_exchanged"] / run["generations"] / 1000 for run in ranks)
            return [f"`{options}`", *gains, f"{kilobytes:,.0f}"]

        header = [
            "MNIST",
            "gain of two threads",
            "of two ranks",
            "kB that ranks exchange a generation",
        ]
        print_table(header, map(row, SEARCHES))

    def checkpoints(self) -> None:
        """From the search's time with a checkpoint after every generation, and with none."""

        def row(name: str, data: Path, generations: int, options: str) -> list[str]:
            def seconds(gap: str, seed: int) -> float:
                pace = ["--generations", generations, "--checkpoint-every", gap, "--seed", seed]
                return train(data, self.model, *pace, *options.split())["seconds"]

            costs = [
                max(0, seconds("1e-9s", s) - seconds("1h", s)) / generations for s in self.seeds
            ]
            shares = (cost / max(SHORTEST_GAP, GAP_OVER_COST * cost) for cost in costs)
            size = Path(f"{self.model}.run/checkpoint").stat().st_size / 1000
            times = spread((1000 * cost for cost in costs), ",.1f")
            return [name, f"{size:,.0f}", times, spread(shares, ".2%")]

        ga = "--kind network --optimizer ga"
        runs = [
            ("a program for MNIST", self.mnist, 40, ""),
            ("a program for adult", self.data / "tables/adult-train.csv", 80, ""),
            (
                "maps for activities",
                self.data / "activities",
                30,
                "--window 2.56s --max-bytes 4000",
            ),
            ("a GA of 200 networks", self.mnist, 20, ga),
            ("a GA of 2,000", self.mnist, 5, f"{ga} --population 2000"),
        ]
        header = ["run", "checkpoint, kB", "ms to save one", "share of a run, by default"]
        print_table(header, (row(*each) for each in runs))


if __name__ == "__main__":
    Scaling.main()
