"""`pareto` on ZDT, DTLZ and WFG, beside pymoo and pygmo. Run it with the package on the path."""

import time
from functools import partial
from typing import Any

import moocore
import numpy as np
import pygmo
from common import print_group, spread
from contest import HEADER, Contest, Timed
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.problem import Problem
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import ratoon

BUDGET, POPULATION = 10_000, 100
# Das and Dennis's directions, as near to that population as they come.
PARTITIONS = {2: 99, 3: 12, 5: 5}
PROBLEMS = [
    *((f"zdt{i}", 2) for i in [1, 2, 3, 4, 6]),
    *((f"dtlz{i}", 3) for i in range(1, 8)),
    *((f"wfg{i}", 3) for i in range(1, 10)),
    *((name, 5) for name in ["dtlz1", "dtlz2", "wfg4", "wfg9"]),
]


def problem_of(name: str, objectives: int) -> Any:
    """With the numbers of variables that the suites' authors advise."""
    if name.startswith("zdt"):
        return get_problem(name)
    if name.startswith("wfg"):
        position = 2 * (objectives - 1)
        return get_problem(name, n_var=position + 20, n_obj=objectives, k=position)
    distance = {"dtlz1": 5, "dtlz7": 20}.get(name, 10)
    return get_problem(name, n_var=objectives - 1 + distance, n_obj=objectives)


def hypervolume(name: str, values: Any) -> float:
    """As a share of the box from 0 to 1.1 times the true front's worst values."""
    count = values.shape[1]
    nadirs: dict[str, Any] = {"zdt3": [0.852, 1], "dtlz1": 0.5, "dtlz7": [0.86, 0.86, 6]}
    nadirs |= dict.fromkeys(["dtlz5", "dtlz6"], [0.5**0.5, 0.5**0.5, 1])
    nadir = 2 * np.arange(1, count + 1) if name.startswith("wfg") else nadirs.get(name, 1)
    return float(moocore.hypervolume(values / np.multiply(1.1, nadir), ref=np.ones(count)))


def with_ratoon(name: str, objectives: int, seed: int) -> list[float]:
    problem = problem_of(name, objectives)
    # The usual start, the middle, is on the very front of ZDT4 and of most of DTLZ.
    start = np.random.default_rng(seed).uniform(problem.xl, problem.xu)
    f, bounds = Timed(problem.evaluate), list(zip(problem.xl, problem.xu, strict=True))
    front = ratoon.pareto(f, bounds, x0=start, max_evaluations=BUDGET, vectorized=True, seed=seed)
    seconds = f.seconds_outside()
    # The peers return one population, so the front is thinned to as many points.
    return [hypervolume(name, front.thinned(POPULATION).fun), seconds]


def with_pymoo(kind: str, name: str, objectives: int, seed: int) -> list[float]:
    problem = problem_of(name, objectives)
    directions = get_reference_directions(
        "das-dennis", objectives, n_partitions=PARTITIONS[objectives]
    )
    algorithm = NSGA2() if kind == "NSGA-II" else NSGA3(directions)
    f = Timed(problem.evaluate)

    class Measured(Problem):
        def _evaluate(self, x: Any, out: dict[str, Any], *_: Any, **__: Any) -> None:
            out["F"] = f(x)

    measured = Measured(problem.n_var, objectives, xl=problem.xl, xu=problem.xu)
    result = minimize(measured, algorithm, ("n_eval", BUDGET), seed=seed)
    seconds = f.seconds_outside()
    return [hypervolume(name, result.pop.get("F")), seconds]


def with_pygmo(name: str, objectives: int, seed: int) -> list[float]:
    """Only the seconds of its NSGA-II on its own C++ problem, less those of as many evaluations."""
    size, number = problem_of(name, objectives).n_var, int(name[-1])
    if name.startswith("wfg"):
        problem = pygmo.wfg(number, size, objectives, 2 * (objectives - 1))
    else:
        problem = (
            pygmo.zdt(number, size) if name[0] == "z" else pygmo.dtlz(number, size, objectives)
        )
    algorithm = pygmo.algorithm(pygmo.nsga2(BUDGET // POPULATION - 1, seed=seed))
    start = time.process_time()
    algorithm.evolve(pygmo.population(problem, POPULATION, seed=seed))
    middle = time.process_time()
    pygmo.population(problem, BUDGET, seed=seed)
    return [np.nan, (middle - start) - (time.process_time() - middle)]


def on(solve: Any, problem: tuple[str, int], seed: int) -> list[float]:
    return solve(*problem, seed)


class Fronts(Contest):
    """The mean hypervolume after 10,000 evaluations, and each optimizer's own time."""

    def suites(self) -> None:
        def row(solver: str, solve: Any) -> list[str]:
            volumes, seconds = self._runs(partial(on, solve), PROBLEMS).mean(0).T
            result = "" if np.isnan(volumes).any() else spread(volumes, ".3f", " hypervolume")
            return [solver, result, spread(1e6 * seconds / BUDGET, ".1f", " µs")]

        solvers = {
            "Ratoon": with_ratoon,
            "pymoo's NSGA-II": partial(with_pymoo, "NSGA-II"),
            "pymoo's NSGA-III": partial(with_pymoo, "NSGA-III"),
            "pygmo's NSGA-II": with_pygmo,
        }
        name = f"{len(PROBLEMS)} of ZDT, DTLZ and WFG"
        print_group(HEADER, name, (row(*each) for each in solvers.items()))


if __name__ == "__main__":
    Fronts.main()
