import json
import subprocess
from statistics import median
from typing import Any

from common import BINARY, Benchmark, print_table

RUNS = [
    "--generations 200",
    "--kind network --optimizer ga --generations 400",
    "--kind network --optimizer ga --batch 512 --generations 150",
    "--kind network --perturbation full --generations 200",
    "--kind network --perturbation low-rank --generations 3000",
    "--kind network --generations 15000",
]


class Ranks(Benchmark):
    """Two MPI ranks of one thread each, against one process of one thread."""

    def _run(self, ranks: int, options: str) -> dict[str, Any]:
        train = [BINARY, "train", self.mnist, "-o", self.model, "--json", "--threads", "1"]
        launcher = ["mpirun", "--allow-run-as-root", "-n", str(ranks)]
        command = [*launcher, *map(str, train), *options.split()]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    def gain(self) -> None:
        def row(options: str) -> list[str]:
            pairs = [(self._run(1, options), self._run(2, options)) for _ in self.seeds]
            one, two = (median(pair[i]["seconds"] for pair in pairs) for i in (0, 1))
            last = pairs[-1][1]
            milliseconds = 1000 * one / last["generations"]
            kilobytes = last["bytes_exchanged"] / last["generations"] / 1000
            return [f"`{options}`", f"{milliseconds:.3g}", f"{one / two:.2f}x", f"{kilobytes:,.1f}"]

        print_table(
            ["MNIST", "ms a generation, alone", "gain", "kB exchanged a generation"], map(row, RUNS)
        )


if __name__ == "__main__":
    Ranks.main()
