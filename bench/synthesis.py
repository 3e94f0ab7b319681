import collections.abc
import contextlib
import csv
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from common import THREADS, Benchmark, print_table, ratoon, spread
from text_chores import CHORES, Row, rows

EXAMPLES, TEST_ROWS = 4, 100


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


def is_solved(run: dict[str, Any]) -> bool:
    return bool(run["training"]["failures"] == run["test"]["failures"] == 0)


class Synthesis(Benchmark):
    """A run of `synth` counts as solved only if every training and test case is exact."""

    budget: tuple[object, ...] = ("--time", 15, "--threads", THREADS)

    def _runs(self, cases: Path, test: Path) -> list[dict[str, Any]]:
        command = ("synth", cases, "-o", self.model, "--test", test, "--json", *self.budget)
        return [json.loads(ratoon(*command, "--seed", seed)) for seed in self.seeds]

    def _suite(self, folder: str) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        for cases in sorted((self.data / folder).glob("*.train.jsonl")):
            name = cases.name.split(".")[0]
            yield name, self._runs(cases, cases.with_name(f"{name}.test.jsonl"))

    def _write(self, name: str, table: list[Row]) -> Path:
        with (self.scratch / name).open("w", newline="") as file:
            header = [*"ab"[: len(table[0]) - 1], "target"]
            csv.writer(file).writerows([header, *table])
        return self.scratch / name

    def _own_chores(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        for name in CHORES:
            table = rows(name, EXAMPLES + TEST_ROWS)
            examples, test = table[:EXAMPLES], table[EXAMPLES:]
            yield name, self._runs(self._write("a.csv", examples), self._write("b.csv", test))

    def suites(self) -> None:
        def row(suite: str, results: Iterator[tuple[str, list[dict[str, Any]]]]) -> list[str]:
            problems = dict(results)
            by_seed = list(zip(*problems.values(), strict=True))
            solved = spread((sum(map(is_solved, runs)) for runs in by_seed), ".0f")
            seconds = spread((median(run["seconds"] for run in runs) for runs in by_seed), ".2f")
            hard = [n for n, runs in problems.items() if 2 * sum(map(is_solved, runs)) <= len(runs)]
            return [suite, f"{solved} of {len(problems)}", seconds, ", ".join(hard)]

        suites = {
            "SyGuS strings": self._suite("synthesis/text"),
            "text chores": self._own_chores(),
            "PSB1": self._suite("synthesis"),
            "PSB2": self._suite("synthesis/psb2"),
        }
        header = ["suite", "solved", "median seconds", "unsolved in most runs"]
        print_table(header, (row(*each) for each in suites.items()))

    def speed(self) -> None:
        """pyshgp's rate is doubled, as if it used both cores perfectly.

        It needs an older NumPy than the other peers: see requirements-synthesis.txt.
        """

        def row(problem: str) -> list[str]:
            cases = self.data / f"synthesis/{problem}.train.jsonl"
            options = ("--time", 3, "--threads", THREADS, "--json")
            run = json.loads(ratoon("synth", cases, "-o", self.model, *options))
            ours = run["evaluations"] / run["seconds"]
            lines = cases.read_text().splitlines()
            theirs = THREADS * pyshgp_executions_per_second([json.loads(x) for x in lines[:40]])
            return [problem, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:,.0f}x"]

        print_table(["executions/s", "Ratoon", "pyshgp", "ratio"], map(row, ["digits", "checksum"]))


if __name__ == "__main__":
    Synthesis.main()
