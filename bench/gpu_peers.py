"""The peers of bench/gpu.py: Ratoon's default GA on a 784-32-10 network, written for speed.

Each keeps its generations on the GPU with no wait for the host, takes all first layers in one
product, and draws one bit for each gene that it crosses and a step only for each that it mutates.
python bench/gpu_peers.py PEER PRECISION FOLDER SECONDS SEEDS prints one JSON object for each seed.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import Images

POPULATION, BATCH, HIDDEN, CLASSES = 2000, 1024, 32, 10
WIDTH = 800  # The pixels and a 1 for the biases, padded to suit the tensor cores.
ELITES, POOL, GENES_PER_MUTATION, INTENSITY, INTENSITY_FLOOR = 200, 1000, 20, 0.04, 0.02
STRIDE = 100  # Generations between two looks at the clock.


@dataclass
class Peer:
    """A population is a list of two layers. `advance` makes STRIDE generations, and waits."""

    start: Callable[[list[Any], int], None]
    advance: Callable[[float], None]
    mean: Callable[[], list[Any]]


def inputs_of(pixels: Any) -> Any:
    inputs = np.zeros((len(pixels), WIDTH), np.float32)
    inputs[:, : pixels[0].size], inputs[:, -1] = pixels.reshape(len(pixels), -1) / 255, 1
    return inputs


def founders(seed: int) -> list[Any]:
    """In Ratoon's ranges."""
    uniform = np.random.default_rng(seed).uniform
    layers = [(0.108, (HIDDEN, WIDTH)), (0.426, (CLASSES, HIDDEN + 1))]
    return [uniform(-end, end, (POPULATION, *shape)).astype(np.float32) for end, shape in layers]


def scores(first: Any, last: Any, inputs: Any) -> Any:
    """Members by classes by examples, for arrays of any library."""
    hidden = (first.reshape(-1, WIDTH) @ inputs.T).reshape(len(first), HIDDEN, -1).clip(0)
    return last[:, :, :HIDDEN] @ hidden + last[:, :, HIDDEN:]


def jax_peer(images: Images, precision: str) -> Peer:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    from jax import lax, random
    from jax import numpy as jnp

    def breed(key: Any, layer: Any, parents: Any, intensities: Any) -> Any:
        keys, genomes = random.split(key, 3), layer.reshape(POPULATION, -1)
        genes = genomes.shape[1]
        # The barrier keeps XLA from drawing each word again for each of its bits.
        words = lax.optimization_barrier(random.bits(keys[0], (POPULATION, -(-genes // 32), 1)))
        bits = (words >> jnp.arange(32, dtype="uint32") & 1).reshape(POPULATION, -1)[:, :genes]
        children = jnp.where(bits, genomes[parents[0]], genomes[parents[1]])
        places = random.randint(keys[1], (POPULATION, genes // GENES_PER_MUTATION), 0, genes)
        steps = intensities * random.normal(keys[2], places.shape)
        mutated = children.at[jnp.arange(POPULATION)[:, None], places]
        return mutated.add(steps, mode="promise_in_bounds").reshape(layer.shape)

    def generation(inputs: Any, labels: Any, intensity: Any, layers: Any, key: Any) -> Any:
        batch_key, parent_key, *keys = random.split(key, 4)
        chosen = random.randint(batch_key, (BATCH,), 0, len(inputs))
        first, last = (layer.astype(precision) for layer in layers)
        found = scores(first, last, inputs[chosen]).astype("float32")
        right = (found * jax.nn.one_hot(labels[chosen], CLASSES).T).sum(1)
        order = (jax.nn.logsumexp(found, 1) - right).mean(1).argsort()
        ranks, drawn = jnp.arange(POPULATION), random.randint(parent_key, (2, POPULATION), 0, POOL)
        parents = order[jnp.where(ranks < ELITES, ranks, drawn)]
        intensities = jnp.where(ranks < ELITES, 0, intensity)[:, None]
        return [breed(*pair, parents, intensities) for pair in zip(keys, layers, strict=True)], None

    def generations(layers: Any, key: Any, *constants: Any) -> Any:
        keys = random.split(key, STRIDE + 1)
        return lax.scan(partial(generation, *constants), layers, keys[1:], unroll=2)[0], keys[0]

    data = jnp.array(inputs_of(images.train), precision), jnp.array(images.train_labels)
    compiled = jax.jit(generations, donate_argnums=0)
    state: Any = None

    def start(layers: list[Any], seed: int) -> None:
        nonlocal state
        state = jax.block_until_ready((jax.device_put(layers), random.key(seed, impl="rbg")))

    def advance(intensity: float) -> None:
        nonlocal state
        state = jax.block_until_ready(compiled(*state, *data, intensity))

    return Peer(start, advance, lambda: [np.array(layer.mean(0)) for layer in state[0]])


def pytorch_peer(images: Images, precision: str) -> Peer:
    import torch

    torch.set_grad_enabled(False)
    torch.set_float32_matmul_precision("high")
    # torch.compile does not heed a default device.
    makers = torch.tensor, torch.zeros, torch.randint, torch.arange, torch.randn
    tensor, zeros, randint, arange, randn = (partial(make, device="cuda") for make in makers)
    kind = getattr(torch, precision)
    inputs = tensor(inputs_of(images.train), dtype=kind)
    labels = tensor(images.train_labels).long()
    layers, strength = [tensor(layer) for layer in founders(0)], zeros(())

    def breed(layer: Any, parents: Any, intensities: Any) -> Any:
        genomes = layer.flatten(1)
        genes = genomes.shape[1]
        words = randint(-(2**31), 2**31 - 1, (POPULATION, -(-genes // 32), 1)).int()
        bits = (words >> arange(32, dtype=torch.int32) & 1).flatten(1)[:, :genes]
        children = torch.where(bits == 1, genomes[parents[0]], genomes[parents[1]])
        places = randint(genes, (POPULATION, genes // GENES_PER_MUTATION))
        steps = intensities * randn(places.shape)
        return children.scatter_add_(1, places, steps).view_as(layer)

    def generation(elders: list[Any]) -> list[Any]:
        chosen = randint(len(inputs), (BATCH,))
        first, last = (layer.to(kind) for layer in elders)
        found = scores(first, last, inputs[chosen]).float()
        right = (found * (labels[chosen] == arange(CLASSES)[:, None])).sum(1)
        order = (found.logsumexp(1) - right).mean(1).argsort()
        ranks = arange(POPULATION)
        parents = order[torch.where(ranks < ELITES, ranks, randint(POOL, (2, POPULATION)))]
        intensities = torch.where(ranks < ELITES, 0, strength)[:, None]
        return [breed(layer, parents, intensities) for layer in elders]

    compiled = torch.compile(generation)
    compiled(compiled(layers))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        latest = layers
        for _ in range(STRIDE):
            latest = compiled(latest)
        for layer, values in zip(layers, latest, strict=True):
            layer.copy_(values)

    def start(arrays: list[Any], seed: int) -> None:
        torch.manual_seed(seed)
        for layer, values in zip(layers, arrays, strict=True):
            layer.copy_(torch.from_numpy(values))

    def advance(intensity: float) -> None:
        strength.fill_(intensity)
        graph.replay()
        torch.cuda.synchronize()

    return Peer(start, advance, lambda: [layer.mean(0).cpu().numpy() for layer in layers])


PEERS = {"JAX": jax_peer, "PyTorch": pytorch_peer}


def run(peer: Peer, images: Images, seconds: float, seed: int) -> dict[str, float]:
    """Only the generations are on the clock. The population's mean weights are tested."""
    peer.start(founders(seed), seed)
    begun, generations = time.perf_counter(), 0
    while (spent := time.perf_counter() - begun) < seconds:
        peer.advance(INTENSITY * (1 - (1 - INTENSITY_FLOOR) * spent / seconds))
        generations += STRIDE
    first, last = peer.mean()
    picks = scores(first[None], last[None], inputs_of(images.test))[0].argmax(0)
    accuracy = float((picks == images.test_labels).mean())
    return {"seconds": spent, "generations": generations, "accuracy": accuracy}


def main(name: str, precision: str, folder: str, seconds: str, seeds: str) -> None:
    images = Images.read(Path(folder))
    peer = PEERS[name](images, precision)
    run(peer, images, 0.01, 0)  # Compiles.
    for seed in range(int(seeds)):
        print(json.dumps(run(peer, images, float(seconds), seed)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
