import collections.abc
import contextlib
import csv
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from common import THREADS, Benchmark, print_table, ratoon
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

    budget: tuple[object, ...] = ("--time", 60, "--threads", THREADS)

    def _runs(self, cases: Path, test: Path) -> list[dict[str, Any]]:
        command = ("synth", cases, "-o", self.model, "--test", test, "--json", *self.budget)
        runs = []
        for seed in self.seeds:
            run = json.loads(ratoon(*command, "--seed", seed))
            run["doubted"] = self._doubted(test)
            runs.append(run)
        return runs

    def _doubted(self, test: Path) -> list[bool]:
        lines = ratoon("predict", self.model, test, "--doubts").decode().splitlines(keepends=True)
        return [bool(row["doubt"]) for row in csv.DictReader(lines)]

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

    def _print(self, results: Iterator[tuple[str, list[dict[str, Any]]]]) -> None:
        verdicts = []

        def row(name: str, runs: list[dict[str, Any]]) -> list[str]:
            solved = sum(map(is_solved, runs))
            verdicts.append(2 * solved > len(runs))
            seconds = [run["seconds"] for run in runs]
            return [
                name,
                f"{solved} of {len(runs)}",
                f"{median(seconds):.1f}, {max(seconds):.1f}",
                f"{median(run['test']['accuracy'] for run in runs):.1%}",
                f"{median(sum(run['doubted']) / len(run['doubted']) for run in runs):.0%}",
            ]

        header = ["problem", "solved", "seconds: median, most", "test cases right", "in doubt"]
        print_table(header, (row(*result) for result in results))
        print(f"\n{sum(verdicts)} of {len(verdicts)} are solved in most runs.")

    def sygus(self) -> None:
        """Text chores from four examples."""
        self._print(self._suite("synthesis/text"))

    def chores(self) -> None:
        """Those of text_chores.py, from four examples and no unlabelled rows."""
        self._print(self._own_chores())

    def psb1(self) -> None:
        self._print(self._suite("synthesis"))

    def psb2(self) -> None:
        self._print(self._suite("synthesis/psb2"))

    def speed(self) -> None:
        """pyshgp's rate is doubled, as if it used both cores perfectly."""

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
    Synthesis.main(seeds=5)
