"""What the comparisons of optimizers share: runs by seed, and their CPU time."""

import argparse
import multiprocessing
import sys
import time
from collections.abc import Callable, Iterable
from itertools import product
from typing import Any

import numpy as np
from common import THREADS, Benchmark
from threadpoolctl import threadpool_limits

HEADER = ["problems", "method", "result", "time"]


class Timed:
    """An objective that counts its own CPU time, so that the rest is the optimizer's."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function, self._start = function, time.process_time()

    def __call__(self, x: Any) -> Any:
        before = time.process_time()
        value = self._function(x)
        self._start += time.process_time() - before
        return value

    def seconds_outside(self) -> float:
        return time.process_time() - self._start


class Contest(Benchmark):
    """Beside the usual options: --first-seed N, so that tuning need not see the published runs."""

    first_seed = 0

    @classmethod
    def main(cls, seeds: int = 3) -> None:
        parser = argparse.ArgumentParser(add_help=False)
        parser.add_argument("--first-seed", type=int, default=0)
        settings, sys.argv[1:] = parser.parse_known_args()
        cls.first_seed = settings.first_seed
        with threadpool_limits(1):  # Idle threads would count as the peers' time.
            super().main(seeds)

    def _runs(self, run: Callable[[Any, int], list[float]], problems: Iterable[Any]) -> Any:
        """What `run(problem, seed)` returns, by problem, seed and figure. Each has one core."""
        calls = list(product(problems, (self.first_seed + seed for seed in self.seeds)))
        with multiprocessing.get_context("fork").Pool(THREADS) as pool:
            results = pool.starmap(run, calls, chunksize=1)
        return np.reshape(results, (-1, len(self.seeds), len(results[0])))
