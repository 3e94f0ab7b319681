"""Run it with the package on the path, as after `pip install .`."""

import math
import random
from collections.abc import Callable, Iterator
from statistics import geometric_mean, median
from typing import Any

import numpy as np
from common import THREADS, Benchmark, Images, print_table, train, wall_time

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


class Optimizers(Benchmark):
    """The Python package beside pycma, fcmaes, pygmo, PyGAD and DEAP."""

    def bbob(self) -> None:
        """The 24 functions, an instance a seed, to 1e-8 within 1,500 evaluations a variable."""
        import cocoex

        def runs(
            solve: Callable[[Any, int, int], None], size: int
        ) -> Iterator[tuple[float, float]]:
            chosen = f"dimensions:{size} instance_indices:1-{len(self.seeds)}"
            for number, problem in enumerate(cocoex.Suite("bbob", "", chosen)):
                seconds = wall_time(lambda: solve(problem, 1500 * size, number))  # noqa: B023
                yield problem.evaluations if problem.final_target_hit else math.nan, seconds

        def row(size: int) -> list[object]:
            ours, theirs = (np.array(list(runs(solve, size))) for solve in [ratoon_cma, pycma])
            solved = [int(np.isfinite(each[:, 0]).sum()) for each in [ours, theirs]]
            ratios = ours[:, 0] / theirs[:, 0]
            cost = geometric_mean(ratios[np.isfinite(ratios)])
            times = f"{ours[:, 1].sum():.1f} s and {theirs[:, 1].sum():.1f} s"
            return [size, f"{solved[0]} and {solved[1]} of {len(ours)}", f"{cost:.2f}x", times]

        header = ["variables", "solved: Ratoon and pycma", "evaluations where both do", "time"]
        print_table(header, map(row, [10, 40]))

    def overhead(self) -> None:
        """Microseconds of CMA-ES's own for each evaluation: the objective's time is taken off."""
        import pygmo
        from fcmaes import cmaescpp
        from scipy.optimize import Bounds

        def row(size: int) -> list[object]:
            members, calls = 4 + int(3 * math.log(size)), 0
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

            def microseconds(action: Callable[[], object]) -> float:
                before, seconds = calls, wall_time(action)
                return 1e6 * seconds / (calls - before)

            settings = {"popsize": members, "max_evaluations": budget, "workers": 1}
            algorithm = pygmo.algorithm(pygmo.cmaes(budget // members, ftol=0, xtol=0))
            actions: list[Callable[[], object]] = [
                lambda: [f(start) for _ in range(budget)],
                lambda: ratoon.minimize(f, start, max_evaluations=budget),
                lambda: cmaescpp.minimize(f, Bounds(low, high), start, **settings),
                lambda: algorithm.evolve(pygmo.population(Problem(), members)),
            ]
            own, *times = (min(microseconds(action) for _ in range(7)) for action in actions)
            return [size, *(f"{each - own:.2f}" for each in times)]

        print_table(["variables", "Ratoon", "fcmaes", "pygmo"], map(row, [10, 40]))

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
