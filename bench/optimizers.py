"""Run it with the package on the path, as after `pip install .`."""

import math
import random
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

import numpy as np
from common import THREADS, Images, headline, print_group, print_table, spread, train, wall_time
from contest import HEADER, Contest

import ratoon


def ratoon_cma(problem: Any, budget: int, seed: int) -> None:
    search = ratoon.CMA(problem.initial_solution, 2, seed=seed)
    while not problem.final_target_hit and problem.evaluations < budget:
        search.tell([problem(x) for x in search.ask()])


def pycma(problem: Any, budget: int, seed: int) -> None:
    """Restarts with a doubled population, as ours does."""
    import cma

    options = {"seed": seed + 1, "verbose": -9, "popsize": 4 + int(3 * math.log(problem.dimension))}
    while not problem.final_target_hit and problem.evaluations < budget:
        search = cma.CMAEvolutionStrategy(problem.initial_solution, 2, options)
        while not (search.stop() or problem.final_target_hit or problem.evaluations >= budget):
            points = search.ask()
            search.tell(points, [problem(x) for x in points])
        options["popsize"] *= 2


def solved_and_seconds(
    solve: Callable[[Any, int, int], None], size: int, function: int, seed: int
) -> list[float]:
    import cocoex

    chosen = f"dimensions:{size} function_indices:{function} instance_indices:{seed + 1}"
    suite = cocoex.Suite("bbob", "", chosen)
    problem, start = suite.get_problem(0), time.process_time()
    solve(problem, 1500 * size, 24 * seed + function)
    return [problem.final_target_hit, time.process_time() - start]


class Optimizers(Contest):
    """The Python package beside pycma, fcmaes, pygmo, PyGAD and DEAP."""

    def bbob(self) -> None:
        """The 24 functions, an instance a seed, to 1e-8 within 1,500 evaluations a variable."""
        brief = {}

        def row(size: int, solver: str, solve: Callable[[Any, int, int], None]) -> list[str]:
            run = partial(solved_and_seconds, solve, size)
            solved, seconds = self._runs(run, range(1, 25)).sum(0).T
            brief[solver] = f"{median(solved):.0f} of 24 solved in {median(seconds):.1f} s"
            name = f"BBOB, {size} variables" * (solver == "Ratoon")
            return [name, solver, spread(solved, ".0f", " of 24"), spread(seconds, ".1f", " s")]

        solvers = {"Ratoon": ratoon_cma, "pycma": pycma}
        print_table(HEADER, (row(size, *each) for size in [10, 40] for each in solvers.items()))
        headline("CMA-ES: BBOB in 40 variables", brief["Ratoon"], f"pycma: {brief['pycma']}")

    def overhead(self) -> None:
        """Microseconds of CMA-ES's own for each evaluation: the objective's time is taken off."""
        import pygmo
        from fcmaes import cmaescpp
        from scipy.optimize import Bounds

        size, calls = 40, 0
        members = 4 + int(3 * math.log(size))
        weights, start = 1e6 ** np.linspace(0, 1, size), np.ones(size)
        budget, low, high = 30 * size * members, [-5] * size, [5] * size

        def f(x: Any) -> float:
            nonlocal calls
            calls += 1
            return float(np.dot(weights * x, x))

        class Problem:
            def fitness(self, x: Any) -> list[float]:
                return [f(x)]

            def get_bounds(self) -> Any:
                return low, high

        def microseconds(action: Callable[[int], object], seed: int) -> float:
            """The least of three, since the figures are small differences."""
            before, seconds = calls, min(wall_time(partial(action, seed)) for _ in range(3))
            return 3e6 * seconds / (calls - before)

        def with_pygmo(seed: int) -> None:
            cma = pygmo.cmaes(budget // members, ftol=0, xtol=0, force_bounds=True, seed=seed)
            pygmo.algorithm(cma).evolve(pygmo.population(Problem(), members, seed=seed))

        bounds = Bounds(low, high)
        settings = {"popsize": members, "max_evaluations": budget, "workers": 1}
        solvers: dict[str, Callable[[int], object]] = {
            "Ratoon": lambda seed: ratoon.minimize(
                f, start, bounds=bounds, method="cma", max_evaluations=budget, seed=seed
            ),
            "fcmaes": lambda seed: cmaescpp.minimize(
                f, bounds, start, rg=np.random.default_rng(seed), **settings
            ),
            "pygmo": with_pygmo,
        }
        own = microseconds(lambda _: [f(start) for _ in range(budget)], 0)
        rows = (
            [name, "", spread((microseconds(solve, s) - own for s in self.seeds), ".1f", " µs")]
            for name, solve in solvers.items()
        )
        print_group(HEADER, f"an ellipsoid in bounds, {size} variables", rows)

    def genetic(self) -> None:
        """200 members of 1,000 variables, uniform crossover, 5% of genes mutated, on a sphere."""
        import pygad
        from deap import base, creator, tools

        def f(rows: Any) -> Any:
            return np.einsum("ij,ij->i", rows, rows)

        def with_pygad() -> None:
            pygad.GA(
                num_generations=20,
                num_parents_mating=100,
                fitness_func=lambda _, rows, __: -f(np.atleast_2d(rows)),
                fitness_batch_size=200,
                initial_population=np.random.uniform(-1, 1, (200, 1000)),
                crossover_type="uniform",
                mutation_percent_genes=5,
                keep_elitism=20,
                suppress_warnings=True,
            ).run()

        def with_deap() -> None:
            creator.create("Low", base.Fitness, weights=(-1.0,))
            creator.create("Member", list, fitness=creator.Low)
            members = [
                creator.Member(row) for row in np.random.uniform(-1, 1, (200, 1000)).tolist()
            ]
            for _ in range(20):
                for member, value in zip(members, f(np.array(members)), strict=True):
                    member.fitness.values = (value,)
                pool = tools.selBest(members, 100)
                children = [creator.Member(random.choice(pool)) for _ in range(180)]
                for pair in zip(children[::2], children[1::2], strict=True):
                    tools.cxUniform(*pair, 0.5)
                members = pool[:20] + [tools.mutGaussian(c, 0, 0.5, 0.05)[0] for c in children]

        options: dict[str, Any] = {"method": "ga", "max_evaluations": 200_000, "vectorized": True}
        ours = 1000 / wall_time(lambda: ratoon.minimize(f, np.zeros(1000), **options))
        peers = {"PyGAD": 20 / wall_time(with_pygad), "DEAP": 20 / wall_time(with_deap)}
        rows = ([name, f"{rate:.1f}", f"{ours / rate:.0f}x"] for name, rate in peers.items())
        print_table(["peer", "generations/s", f"Ratoon, at {ours:.0f}, is"], rows)

    def fit(self) -> None:
        """The whole of `fit` against the command line's search alone, for equal models."""
        images = Images.read(self.mnist)
        model = ratoon.ProgramClassifier(generations=150, random_state=0, n_jobs=THREADS)
        ratios = [
            wall_time(lambda: model.fit(images.train, images.train_labels))
            / train(self.mnist, self.model, "--generations", 150)["seconds"]
            for _ in range(5)
        ]
        print(f"\nA fit takes {median(ratios):.2f} times as long as the command line's search")


if __name__ == "__main__":
    Optimizers.main()
