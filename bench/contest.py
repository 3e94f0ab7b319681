"""What the comparisons of optimizers share: runs by seed, their CPU time, and a cache for peers."""

import argparse
import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from common import Benchmark
from threadpoolctl import threadpool_limits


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
    """Beside the usual options: --only PATTERN, --first-seed N, and --cache FOLDER."""

    settings = argparse.Namespace(only="", first_seed=0, cache=None)

    @classmethod
    def main(cls, seeds: int = 15) -> None:
        parser = argparse.ArgumentParser(add_help=False)
        parser.add_argument("--only", default="", help="the problems whose names match")
        parser.add_argument("--first-seed", type=int, default=0)
        parser.add_argument("--cache", type=Path, help="keeps the peers' results between runs")
        cls.settings, sys.argv[1:] = parser.parse_known_args()
        with threadpool_limits(1):  # Idle threads would count as the peers' time.
            super().main(seeds)

    def _chosen(self, name: str) -> bool:
        return bool(re.search(self.settings.only, name))

    def _runs(self, solver: str, problem: str, run: Callable[[int], Any]) -> list[Any]:
        """What `run` returns for each seed, which must suit JSON."""
        results = []
        for seed in (self.settings.first_seed + each for each in self.seeds):
            if self.settings.cache is None or solver == "Ratoon":
                results.append(run(seed))
                continue
            path = self.settings.cache / f"{solver} {problem} {seed}.json"
            if not path.exists():
                path.parent.mkdir(exist_ok=True)
                path.write_text(json.dumps(run(seed)))
            results.append(json.loads(path.read_text()))
        return results
