"""The peers of bench/networks.py, each evolving a 784-32-10 network on batches of 128.

Each runs in a process of its own, so that no two thread pools meet:
python bench/networks_peers.py PEER FOLDER SECONDS SEEDS prints a JSON list.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import THREADS, Images

POPULATION, BATCH, HIDDEN, INPUTS, CLASSES = 200, 128, 32, 784, 10
FIRST = (INPUTS + 1) * HIDDEN
GENES = FIRST + (HIDDEN + 1) * CLASSES
ELITES, POOL, MUTATION_RATE, INTENSITY = 20, 100, 0.05, 0.05
SIGMA, LEARNING_RATE = 0.02, 0.005

# One generation, and the weights that the search would answer with.
Search = tuple[Callable[[], object], Callable[[], Any]]


def scores(population: Any, inputs: Any) -> Any:
    """Members by examples by classes, for PyTorch or JAX arrays."""
    first = population[:, :FIRST].reshape(-1, INPUTS + 1, HIDDEN)
    last = population[:, FIRST:].reshape(-1, HIDDEN + 1, CLASSES)
    hidden = (inputs @ first[:, :-1] + first[:, -1:]).clip(0)
    return hidden @ last[:, :-1] + last[:, -1:]


class Task:
    def __init__(self, images: Images) -> None:
        self.inputs = torch.tensor(images.train).flatten(1) / 255
        self.labels = torch.tensor(images.train_labels).long()
        self.test = torch.tensor(images.test).flatten(1) / 255
        self.test_labels = torch.tensor(images.test_labels).long()

    def batch(self) -> tuple[Any, Any]:
        chosen = torch.randint(len(self.inputs), (BATCH,))
        return self.inputs[chosen], self.labels[chosen]

    def losses(self, population: Any) -> Any:
        inputs, labels = self.batch()
        return -scores(population, inputs).log_softmax(2)[:, torch.arange(BATCH), labels].mean(1)

    def accuracy(self, weights: Any) -> float:
        picks = scores(torch.tensor(np.asarray(weights))[None], self.test)[0].argmax(1)
        return float((picks == self.test_labels).float().mean())


def founders(count: int) -> Any:
    return (torch.rand(count, GENES) - 0.5) * 0.2


def next_generation(population: Any, losses: Any) -> Any:
    """Elites, uniform crossover within the better half, and sparse Gaussian mutation."""
    order = losses.argsort()
    count = POPULATION - ELITES
    mothers, fathers = (population[order[torch.randint(POOL, (count,))]] for _ in range(2))
    children = torch.where(torch.rand(count, GENES) < 0.5, mothers, fathers)
    places = torch.randint(GENES, (count, int(MUTATION_RATE * GENES)))
    children = children.scatter_add(1, places, INTENSITY * torch.randn(places.shape))
    return torch.cat([population[order[:ELITES]], children])


def pytorch_ga(task: Task) -> Search:
    population = founders(POPULATION)

    def step() -> None:
        nonlocal population
        population = next_generation(population, task.losses(population))

    return step, lambda: population[0]


def evotorch_problem(task: Task) -> Any:
    if not hasattr(torch.jit, "script"):  # EvoTorch 0.6 decorates one small function with it.
        torch.jit.script = lambda function: function
    from evotorch import Problem

    return Problem(
        "min", task.losses, solution_length=GENES, initial_bounds=(-0.1, 0.1), vectorized=True
    )


def evotorch_ga(task: Task) -> Search:
    """It has no uniform crossover, so this uses the cheaper one-point kind."""
    problem = evotorch_problem(task)
    from evotorch.algorithms import GeneticAlgorithm
    from evotorch.operators import GaussianMutation, OnePointCrossOver

    operators = [
        OnePointCrossOver(problem, tournament_size=2),
        GaussianMutation(problem, stdev=INTENSITY, mutation_probability=MUTATION_RATE),
    ]
    search = GeneticAlgorithm(
        problem, popsize=POPULATION, operators=operators, elitist=False, re_evaluate=False
    )
    return search.step, lambda: search.population.values[0]


def evotorch_es(task: Task) -> Search:
    problem = evotorch_problem(task)
    from evotorch.algorithms import PGPE

    search = PGPE(
        problem,
        popsize=POPULATION,
        center_learning_rate=LEARNING_RATE,
        stdev_learning_rate=0.1,
        stdev_init=SIGMA,
        optimizer="adam",
    )
    return search.step, lambda: search.status["center"]


def evox_step(algorithm: Any, task: Task) -> Callable[[], object]:
    from evox.core import Problem, compile
    from evox.workflows import StdWorkflow

    class Classification(Problem):
        def evaluate(self, population: Any) -> Any:
            return task.losses(population)

    step: Callable[[], object] = compile(StdWorkflow(algorithm, Classification()).step)
    return step


def evox_ga(task: Task) -> Search:
    """It has no single-objective GA, so this is the PyTorch one in its compiled workflow."""
    from evox.core import Algorithm, Mutable

    class Genetic(Algorithm):
        def __init__(self) -> None:
            super().__init__()
            self.population = Mutable(founders(POPULATION))

        def step(self) -> None:
            self.population = next_generation(self.population, self.evaluate(self.population))

        def record_step(self) -> dict[str, Any]:
            return {}

    algorithm = Genetic()
    return evox_step(algorithm, task), lambda: algorithm.population[0]


def evox_es(task: Task) -> Search:
    from evox.algorithms import OpenES

    algorithm = OpenES(POPULATION, founders(1)[0], LEARNING_RATE, SIGMA, optimizer="adam")
    return evox_step(algorithm, task), lambda: algorithm.center.detach()


def evosax_search(task: Task, is_genetic: bool) -> Search:
    import jax
    import optax
    from evosax.algorithms import Open_ES, SimpleGA

    key, start = jax.random.key(torch.initial_seed()), jax.numpy.array(founders(POPULATION).numpy())
    if is_genetic:
        search = SimpleGA(POPULATION, start[0], optax.constant_schedule(0.01))
        params = search.default_params.replace(crossover_rate=0.5)
        state = search.init(key, start, jax.numpy.zeros(POPULATION), params)
    else:
        sigma = optax.constant_schedule(SIGMA)
        search = Open_ES(POPULATION, start[0], True, optax.adam(LEARNING_RATE), sigma)
        params = search.default_params
        state = search.init(key, start[0], params)

    def generation(key: Any, state: Any, inputs: Any, labels: Any) -> Any:
        key, ask_key, tell_key = jax.random.split(key, 3)
        population, state = search.ask(ask_key, state, params)
        chances = jax.nn.log_softmax(scores(population, inputs))
        losses = -chances[:, jax.numpy.arange(BATCH), labels].mean(1)
        return key, search.tell(tell_key, population, losses, state, params)[0]

    compiled = jax.jit(generation)

    def step() -> None:
        nonlocal key, state
        batch = [part.numpy() for part in task.batch()]
        key, state = jax.block_until_ready(compiled(key, state, *batch))

    return step, lambda: state.population[0] if is_genetic else state.mean


def backpropagation(task: Task) -> Search:
    """What evolution is the alternative to: Adam on one network, with a step for a generation."""
    weights = founders(1).requires_grad_()
    adam = torch.optim.Adam([weights], 0.002, fused=True)

    def step() -> None:
        inputs, labels = task.batch()
        adam.zero_grad()
        with torch.enable_grad():
            torch.nn.functional.cross_entropy(scores(weights, inputs)[0], labels).backward()
        adam.step()

    return step, lambda: weights[0].detach()


PEERS: dict[str, Callable[[Task], Search]] = {
    "PyTorch GA": pytorch_ga,
    "EvoTorch GA": evotorch_ga,
    "evosax SimpleGA": lambda task: evosax_search(task, True),
    "EvoX GA": evox_ga,
    "EvoTorch PGPE": evotorch_es,
    "evosax Open_ES": lambda task: evosax_search(task, False),
    "EvoX OpenES": evox_es,
    "PyTorch, backpropagation": backpropagation,
}


def race(peer: str, images: Images, seconds: float, seed: int) -> list[float]:
    """Generations a second and test accuracy. Compiling and three generations are not timed."""
    torch.set_num_threads(THREADS)
    torch.set_grad_enabled(False)
    torch.manual_seed(seed)
    task = Task(images)
    step, weights = PEERS[peer](task)
    for _ in range(3):
        step()
    start, generations = time.perf_counter(), 0
    while (spent := time.perf_counter() - start) < seconds:
        step()
        generations += 1
    return [generations / spent, task.accuracy(weights())]


if __name__ == "__main__":
    name, folder, limit, seeds = sys.argv[1:]
    digits = Images.read(Path(folder))
    print(json.dumps([race(name, digits, float(limit), seed) for seed in range(int(seeds))]))
