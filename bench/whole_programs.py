import collections.abc
import contextlib
import json
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

from common import THREADS, Benchmark, print_table, ratoon


def pyshgp_executions_per_second(cases: list[dict[str, Any]]) -> float:
    """Of one process, over the first generations of its default search."""
    vars(collections).update(Sequence=collections.abc.Sequence)  # Where pyshgp 0.1 looks for it.
    from pyshgp.gp.estimators import PushEstimator
    from pyshgp.gp.genome import GeneSpawner
    from pyshgp.push.interpreter import PushInterpreter

    executions, run = 0, PushInterpreter.run

    def counted(*arguments: Any, **options: Any) -> Any:
        nonlocal executions
        executions += 1
        return run(*arguments, **options)

    PushInterpreter.run = counted
    spawner = GeneSpawner(len(cases[0]["in"]), "core", literals=[0, 1], erc_generators=[])
    search = PushEstimator(
        spawner, population_size=50, max_generations=2, simplification_steps=0, parallelism=False
    )
    start = time.perf_counter()
    with contextlib.redirect_stdout(None):
        search.fit([case["in"] for case in cases], [case["out"] for case in cases])
    PushInterpreter.run = run
    return executions / (time.perf_counter() - start)


class WholePrograms(Benchmark):
    """Synthesis beside pyshgp."""

    def _synth(self, problem: str, *options: object) -> Any:
        cases, test = (self.data / f"synthesis/{problem}.{p}.jsonl" for p in ["train", "test"])
        options = ("--test", test, "--threads", THREADS, "--json", *options)
        return json.loads(ratoon("synth", cases, "-o", self.model, *options))

    def synthesis(self) -> None:
        """A run counts as a solution only if every test case is exact."""

        def rows() -> Iterator[list[object]]:
            for path in sorted(self.data.glob("synthesis/*.train.jsonl")):
                problem = path.name.split(".")[0]
                runs = [self._synth(problem, "--time", 60, "--seed", seed) for seed in self.seeds]
                yield [
                    problem,
                    f"{sum(run['test']['failures'] == 0 for run in runs)} of {len(runs)}",
                    f"{median(run['seconds'] for run in runs):.1f}",
                    f"{median(run['test']['accuracy'] for run in runs):.1%}",
                    f"{median(run['evaluations'] / run['seconds'] for run in runs) / 1e6:.1f}",
                ]

        print_table(["problem", "solved", "seconds", "test cases right", "M executions/s"], rows())

    def speed(self) -> None:
        """pyshgp's rate is doubled, as if it used both cores perfectly."""

        def row(problem: str) -> list[str]:
            run = self._synth(problem, "--time", 3)
            ours = run["evaluations"] / run["seconds"]
            lines = (self.data / f"synthesis/{problem}.train.jsonl").read_text().splitlines()
            theirs = THREADS * pyshgp_executions_per_second([json.loads(x) for x in lines[:40]])
            return [problem, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:,.0f}x"]

        print_table(["executions/s", "Ratoon", "pyshgp", "ratio"], map(row, ["digits", "checksum"]))


if __name__ == "__main__":
    WholePrograms.main(seeds=5)
