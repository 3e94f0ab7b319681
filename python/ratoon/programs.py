"""The strand machine: assembling, running, synthesis, and evolution against your own fitness."""

import json
import math
import os
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import ratoon._core as _core
from ratoon._options import as_options, thread_count


@dataclass(frozen=True)
class Program:
    """Bytecode. Any bytes are a valid program. A call stops after `steps` steps of the machine."""

    bytecode: bytes
    steps: int = 2**28

    @classmethod
    def assemble(cls, source: str) -> "Program":
        return cls(_core.assemble(source))

    def __call__(self, *inputs: bytes) -> bytes:
        return _core.run(self.bytecode, [memoryview(x).tobytes() for x in inputs], self.steps)

    def disassemble(self) -> str:
        """Source that assembles to the same bytes."""
        return _core.disassemble(self.bytecode)

    def decompile(self) -> str:
        """Its live code as pseudo-code."""
        return _core.decompile(self.bytecode)


def _case(**sides: Sequence[Any]) -> str:
    return json.dumps(sides, default=lambda value: value.tolist())


def _side(values: Any) -> tuple[Any, ...]:
    return values if isinstance(values, tuple) else (values,)


class Function:
    """A synthesised program, called with values. With several outputs it returns a tuple.

    `failures` are the indices of the training cases that it gets wrong, if it was just made.
    """

    def __init__(self, native: Any, failures: Sequence[int] = ()) -> None:
        self._native = native
        self.failures = list(failures)

    @property
    def source(self) -> str:
        """The program, as `ratoon decompile` prints it."""
        return str(self._native.source)

    def doubt(self, *inputs: Any) -> str | None:
        """Why the answer for these inputs may be wrong. A call gives the same as a warning."""
        return self._native.call(_case(**{"in": inputs}))[1] or None

    def __call__(self, *inputs: Any) -> Any:
        answer, doubt = self._native.call(_case(**{"in": inputs}))
        if doubt:
            warnings.warn(doubt, stacklevel=2)
        outputs = json.loads(answer)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    def __repr__(self) -> str:
        return f"<ratoon.Function {self._native.signature}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _function_from, (self._native.to_bytes(), self.failures)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which `ratoon.load` and the command line open."""
        _core.write_file(path, self._native.to_bytes())


def _function_from(content: bytes, failures: list[int]) -> Function:
    return Function(_core.parse_saved(content, "the pickle"), failures)


def synthesize(
    cases: Iterable[tuple[Any, Any]],
    *,
    unlabelled: Iterable[Any] = (),
    n_jobs: int | None = None,
    callback: Callable[[dict[str, float]], bool | None] | None = None,
    **options: Any,
) -> Function:
    """Evolves a function from (input, output) pairs, with the options of `ratoon synth`.

    Values are strings, integers, booleans and lists of them. A tuple stands for several inputs or
    outputs. `unlabelled` inputs help to choose among programs that fit. After Ctrl-C, the
    KeyboardInterrupt has the best so far as `result`.
    """
    lines = "\n".join(
        _case(**{"in": _side(given), "out": _side(wanted)}) for given, wanted in cases
    )
    rest = "\n".join(_case(**{"in": _side(given)}) for given in unlabelled)
    native, failed, error = _core.synthesize(
        lines, rest, as_options(options), thread_count(n_jobs), callback
    )
    function = Function(native, [line - 1 for line in failed])
    if error is not None:
        error.result = function
        raise error
    return function


def evolve_program(
    fitness: Callable[[Program], ArrayLike],
    start: Program | None = None,
    *,
    generations: int = 200,
    population: int = 200,
    target: float = -math.inf,
    steps: int = 1000,
    seed: int = 0,
) -> tuple[Program, float]:
    """Seeks the program with the lowest `fitness`, and returns it with that value.

    `fitness` may give an error for each of several cases, whose sum then counts; selection is by
    lexicase, which does far better. `steps` bounds each call of a program. After Ctrl-C, the
    KeyboardInterrupt has the best so far as `result`.
    """
    first = start or Program.assemble("output")
    search = _core.FreeSearch(first.bytecode, population, seed)
    best = (Program(first.bytecode, steps), math.inf)
    try:
        for _ in range(generations):
            programs = [Program(bytecode, steps) for bytecode in search.ask()]
            errors = np.array([np.ravel(fitness(program)) for program in programs], float)
            sums = errors.sum(1)
            leader = int(np.argmin(np.where(np.isfinite(sums), sums, np.inf)))
            if -math.inf < sums[leader] < best[1]:
                best = (programs[leader], float(sums[leader]))
            if best[1] <= target:
                break
            search.tell(errors.astype(np.float32))
    except KeyboardInterrupt as interruption:
        vars(interruption)["result"] = best
        raise
    return best
