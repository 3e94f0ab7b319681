"""Run it through bench/gpu. The peers are timed after three generations of compiling."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networks_peers as peers
import torch
from common import Benchmark, Images, print_table

PORTABLE = Path(__file__).resolve().parents[1] / "build/portable"
DEVICE = os.environ.get("DEVICE", "cuda")  # With "cpu", the script itself can be tried anywhere.
POPULATION, BATCH = (2000, 1024) if DEVICE == "cuda" else (20, 64)


def generations_per_second(step: Callable[[], object]) -> float:
    """`step` waits for the device."""
    for _ in range(3):
        step()
    start, count = time.perf_counter(), 0
    while time.perf_counter() < start + 3:
        step()
        count += 1
    return count / (time.perf_counter() - start)


def pytorch_step(images: Images) -> Callable[[], object]:
    torch.set_default_device(DEVICE)
    torch.set_float32_matmul_precision("high")  # Tensor cores, as ours and JAX use.
    step, leader = peers.pytorch_ga(peers.Task(images))

    def step_and_wait() -> float:
        step()
        return float(leader()[0])

    return step_and_wait


def jax_step(images: Images) -> Callable[[], object]:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    from jax import numpy as jnp
    from jax import random

    def generation(key: Any, population: Any, inputs: Any, labels: Any) -> Any:
        key, *keys = random.split(key, 6)
        chosen = random.randint(keys[0], (BATCH,), 0, len(inputs))
        chances = jax.nn.log_softmax(peers.scores(population, inputs[chosen]))
        order = (-chances[:, jnp.arange(BATCH), labels[chosen]].mean(1)).argsort()
        count, mutated = POPULATION - peers.ELITES, int(peers.MUTATION_RATE * peers.GENES)
        mothers, fathers = population[order[random.randint(keys[1], (2, count), 0, peers.POOL)]]
        children = jnp.where(random.bernoulli(keys[2], 0.5, mothers.shape), mothers, fathers)
        places = random.randint(keys[3], (count, mutated), 0, peers.GENES)
        steps = peers.INTENSITY * random.normal(keys[4], places.shape)
        children = children.at[jnp.arange(count)[:, None], places].add(steps)
        return key, jnp.concatenate([population[order[: peers.ELITES]], children])

    data = (
        jnp.array(images.train).reshape(len(images.train), -1) / 255,
        jnp.array(images.train_labels),
    )
    state = random.key(0), jnp.array(peers.founders(POPULATION).cpu().numpy())
    compiled = jax.jit(generation)

    def step() -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(*state, *data))

    return step


class Gpu(Benchmark):
    """The CUDA back end beside the same GA in PyTorch and JAX."""

    def _train(self, options: str) -> dict[str, Any]:
        call = [
            PORTABLE / "with-libraries",
            PORTABLE / "ratoon",
            "train",
            self.mnist,
            "-o",
            self.model,
        ]
        call += ["--test", self.mnist, "--json", "--kind", "network", "--device", DEVICE]
        return json.loads(subprocess.check_output([*map(str, call), *options.split()]))

    def genetic(self) -> None:
        """Our figure includes setting up, the check against the CPU, and validation."""
        run = self._train(f"--optimizer ga --population {POPULATION} --batch {BATCH} --time 15s")
        ours = run["generations"] / run["seconds"]
        vars(peers).update(
            POPULATION=POPULATION, BATCH=BATCH, ELITES=POPULATION // 10, POOL=POPULATION // 2
        )
        images = Images.read(self.mnist)
        steps = {"PyTorch": pytorch_step, "JAX": jax_step}
        rates = ((name, generations_per_second(make(images))) for name, make in steps.items())
        print_table(
            ["peer", "generations/s", f"Ratoon, at {ours:.0f}, is"],
            ([name, f"{rate:.0f}", f"{ours / rate:.1f}x"] for name, rate in rates),
        )

    def strategy(self) -> None:
        option_sets = [f"--hidden 128 --batch {batch} --time 4.5s" for batch in [128, 1024]]
        rows = (
            [f"`{each}`", f"{self._train(each)['test']['accuracy']:.2%}"] for each in option_sets
        )
        print_table(["options", "test accuracy"], rows)


if __name__ == "__main__":
    Gpu.main()
