"""`minimize` on three of COCO's suites, beside pycma. Run it with the package on the path."""

import contextlib
import io
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cma
import cocoex
import numpy as np
from common import print_table, spread
from contest import HEADER, Contest

import ratoon

FUNCTIONS = {"constrained": 54, "mixint": 24, "noisy": 30}
SUITES = [("constrained", 5), ("noisy", 5), ("mixint", 10)]
BUDGET_FOR_EACH_VARIABLE = 1000
TARGETS = np.logspace(2, -8, 51)


class Finished(Exception):
    """The budget is spent, or the last target is hit."""


def ended(problem: Any, budget: int) -> Callable[[Any], float]:
    def f(x: Any) -> float:
        if problem.evaluations >= budget or problem.final_target_hit:
            raise Finished
        return problem(x)

    return f


def with_ratoon(problem: Any, budget: int, seed: int) -> None:
    """It is not told of the noise."""
    ratoon.minimize(
        ended(problem, budget),
        problem.initial_solution,
        bounds=list(zip(problem.lower_bounds, problem.upper_bounds, strict=True)),
        integers=range(problem.number_of_integer_variables),
        constraints=problem.constraint if problem.number_of_constraints else None,
        max_evaluations=budget,
        seed=seed,
        progress=False,
    )


def with_pycma(problem: Any, budget: int, seed: int) -> None:
    """With restarts, the same first steps, and its own handling of integers and constraints.

    Its noise handler is left out, since it reaches fewer targets with it.
    """
    whole = np.arange(problem.dimension) < problem.number_of_integer_variables
    low, high = problem.lower_bounds - 0.499 * whole, problem.upper_bounds + 0.499 * whole
    options = {"seed": seed + 1, "verbose": -9, "bounds": [low, high], "CMA_stds": (high - low) / 4}
    options["integer_variables"] = np.flatnonzero(whole).tolist()
    f, start = ended(problem, budget), problem.initial_solution
    if problem.number_of_constraints:
        cma.fmin_con2(f, start, 1, problem.constraint, options=options, restarts=9)
    else:
        cma.fmin2(f, start, 1, options, restarts=9)


def targets_and_seconds(
    solve: Callable[[Any, int, int], None], suite: str, size: int, function: int, seed: int
) -> list[float]:
    """By COCO's own log, which has the value without noise, and counts any violation."""
    # Each function has another of the 15 instances, so that even one seed covers them all.
    instance = (seed + function) % 15 + 1
    chosen = f"dimensions:{size} function_indices:{function} instance_indices:{instance}"
    cocoex.log_level("error")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        problems = cocoex.Suite(f"bbob-{suite}", "", chosen)
        observer = cocoex.Observer("bbob", "")
        problem = problems.get_problem(0, observer)
        start = time.process_time()
        with contextlib.suppress(Finished), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            solve(problem, BUDGET_FOR_EACH_VARIABLE * size, seed)
        seconds = time.process_time() - start
        problem.free()
        error = float(next(Path().rglob("*.dat")).read_text().splitlines()[-1].split()[2])
    return [int(np.sum(error <= TARGETS)), seconds]


class Coco(Contest):
    """The share of 51 targets, from 100 to 1e-8, that 1,000 evaluations a variable reach."""

    def suites(self) -> None:
        def row(suite: str, size: int, solver: str, solve: Any) -> list[str]:
            run = partial(targets_and_seconds, solve, suite, size)
            hits, seconds = self._runs(run, range(1, FUNCTIONS[suite] + 1)).sum(0).T
            share = spread(hits / FUNCTIONS[suite] / len(TARGETS), ".1%", " of targets")
            name = f"COCO {suite}, {size} variables" * (solver == "Ratoon")
            return [name, solver, share, spread(seconds, ".1f", " s")]

        solvers = {"Ratoon": with_ratoon, "pycma": with_pycma}
        print_table(HEADER, (row(*suite, *each) for suite in SUITES for each in solvers.items()))


if __name__ == "__main__":
    Coco.main()
