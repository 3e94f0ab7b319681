"""Optimizers for any objective of a real vector."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

import ratoon._core as _core
from ratoon._options import as_options
from ratoon._space import Array, first_steps, limits_of

Objective = Callable[[Array], Any]

# A search gives up if this many evaluations bring no finite value at all.
FRUITLESS_EVALUATIONS = 1000


@dataclass(frozen=True)
class Result:
    """The best point that was evaluated. Until a value is finite, it is `x0` and `fun` is NaN."""

    x: Array
    fun: float
    nfev: int
    nit: int
    invalid: int  # Evaluations that gave NaN or an infinity.
    success: bool  # It reached the target or, without one, converged.
    message: str


def _value_or_stop(f: Objective, point: Array) -> Any:
    """Returns a StopIteration, which an executor's iterator would swallow or change."""
    try:
        return f(point)
    except StopIteration as stop:
        return stop


class Search:
    """An ask/tell optimizer that starts at `x0`, which is its first candidate.

    `sigma` is the first step: one for all variables, or one for each. By default it is a quarter of
    a variable's range; without two bounds, a quarter of its start, but at least 0.5.
    `bounds` is one (low, high) pair for all variables, or a pair for each; None is no bound.
    `integers` gives the indices of whole-number variables, or a mask, or True for all.
    Further keywords are the method's options. It can be pickled at any point.
    """

    method: ClassVar[str]

    def __init__(
        self,
        x0: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        bounds: Any = None,
        integers: ArrayLike = False,
        seed: int = 0,
        **options: Any,
    ) -> None:
        start = np.array(x0, float, ndmin=1)
        if start.ndim != 1:
            raise ValueError(f"x0 must have one dimension, not the shape {start.shape}")
        chosen = np.asarray(integers)
        if chosen.dtype == bool:
            chosen = np.flatnonzero(np.broadcast_to(chosen, start.shape))
        whole = np.unique(np.arange(start.size)[chosen.astype(int)]).tolist()
        self._is_whole = len(whole) == start.size
        limits = limits_of(bounds, start)
        steps = first_steps(sigma, start, *limits, whole)
        widest, settings = steps.max(initial=0), as_options(options)
        self._arguments = (self.method, start, widest, *limits, whole, settings, seed, steps)
        self._native = _core.Search(*self._arguments)
        self._losses: list[float] = []  # Of the first candidates of the present generation.
        self._sign = 1.0
        self._outcome: tuple[bool, str] | None = None  # Of the last `minimize`, until a `tell`.

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_native": self._native.save()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        is_first_format = "_outcome" not in state
        if is_first_format:  # Ratoon 0.1 had one step for all variables, and no versions.
            state = {**state, "_arguments": (*state["_arguments"], np.empty(0)), "_outcome": None}
        vars(self).update(state, _native=_core.Search(*state["_arguments"]))
        self._native.load(state["_native"], not is_first_format)

    def _typed(self, points: Array) -> Array:
        return points.astype(np.int64) if self._is_whole else points

    def ask(self) -> Array:
        """A row for each candidate: the same ones until the next `tell`."""
        return self._typed(self._native.ask())

    def tell(self, scores: ArrayLike, spent: float = 0) -> None:
        """Takes a score for each candidate. Lower is better, and NaN ranks last.

        `spent` is the share of the budget that is used up. An ES shrinks its steps by it.
        """
        self._native.tell(np.asarray(scores, float).ravel(), spent)
        self._losses, self._outcome = [], None

    @property
    def result(self) -> Result:
        """The best so far, with the sign that the objective gave it."""
        native = self._native
        loss, point = native.best_loss, native.best_point()
        valid = [(own, i) for i, own in enumerate(self._losses) if math.isfinite(own)]
        if valid and min(valid)[0] < loss:
            loss, point = min(valid)[0], self.ask()[min(valid)[1]]
        found = math.isfinite(loss)
        success, message = self._outcome or self._own_outcome()
        return Result(
            x=self._typed(point if found else self._arguments[1].copy()),
            fun=self._sign * loss if found else math.nan,
            nfev=native.evaluations + len(self._losses),
            nit=native.generation,
            invalid=native.invalid + len(self._losses) - len(valid),
            success=success,
            message=message,
        )

    def _own_outcome(self) -> tuple[bool, str]:
        if self._native.has_converged:
            return True, "the search has converged, and restarts have found nothing better"
        return False, self._last_ending() if self._native.ending else "the search has not ended"

    def _last_ending(self) -> str:
        return f"no restart is left; in the last descent, {self._native.ending}"

    def minimize(self, f: Objective, **options: Any) -> Result:
        """As `ratoon.minimize`, going on from where the search stands. The budget counts it all."""
        return self._optimize(f, 1.0, **options)

    def maximize(self, f: Objective, **options: Any) -> Result:
        """As `ratoon.maximize`, going on from where the search stands. The budget counts it all."""
        return self._optimize(f, -1.0, **options)

    def _optimize(
        self,
        f: Objective,
        sign: float,
        max_evaluations: int = 10_000,
        target: float | None = None,
        vectorized: bool = False,
        executor: Executor | None = None,
        callback: Callable[[Result], bool | None] | None = None,
    ) -> Result:
        if vectorized and executor:
            raise ValueError("give vectorized or executor, not both")
        if sign != self._sign and self.result.nfev > 0:
            raise ValueError("a search cannot change between minimizing and maximizing")
        self._sign, self._outcome, native = sign, None, self._native
        goal, budget = -math.inf if target is None else sign * target, int(max_evaluations)
        try:
            while not (outcome := self._reason_to_end(goal, budget)):
                losses, left = self._losses, budget - native.evaluations
                points = self.ask()[len(losses) : left]
                if vectorized:
                    losses += (sign * self._values_of(f, points)).tolist()
                else:
                    self._collect(f, points, executor)
                if len(losses) == native.population:
                    self.tell(losses, (native.evaluations + len(losses)) / budget)
                    if callback and callback(self.result):
                        outcome = False, "the callback ended the search"
                        break
        except KeyboardInterrupt as interruption:
            self._outcome = False, "interrupted"
            vars(interruption)["result"] = self.result
            raise
        self._outcome = outcome
        return self.result

    @staticmethod
    def _values_of(f: Objective, points: Array) -> Array:
        values = np.asarray(f(points), float).reshape(-1)
        if len(values) != len(points):
            raise ValueError(f"the objective gave {len(values)} values for {len(points)} rows")
        return values

    def _collect(self, f: Objective, points: Array, executor: Executor | None) -> None:
        """Keeps each value as it comes, so that an exception loses none."""
        keep, sign = self._losses.append, self._sign
        # Not `map(f, points)`, which a StopIteration from `f` would merely end.
        values = executor.map(partial(_value_or_stop, f), points) if executor else None
        for item in points if values is None else values:
            value = f(item) if values is None else item
            try:
                keep(sign * float(value))
            except TypeError:
                if isinstance(value, StopIteration):
                    raise value from value.__cause__
                keep(sign * float(np.asarray(value).item()))

    def _reason_to_end(self, goal: float, budget: int) -> tuple[bool, str] | None:
        """Whether the search has succeeded, and why it ends."""
        native = self._native
        best, count = native.best_loss, native.evaluations
        if self._losses:
            best = min([best, *filter(math.isfinite, self._losses)])
            count += len(self._losses)
        if best <= goal:
            return True, "the target is reached"
        if best == math.inf and count >= min(budget, FRUITLESS_EVALUATIONS) > 0:
            return False, f"all {count} evaluations gave NaN or an infinity"
        if count < budget and not native.ending:
            return None
        if native.has_converged and goal == -math.inf:
            return self._own_outcome()
        return False, "max_evaluations is reached" if count >= budget else self._last_ending()


class CMA(Search):
    """CMA-ES, with active update and restarts. The first choice up to hundreds of variables."""

    method = "cma"


class ES(Search):
    """An evolution strategy that estimates a gradient from mirrored pairs, for many variables."""

    method = "es"


class GA(Search):
    """A genetic algorithm, which takes your own operators in place of its own.

    `selection(scores, count, random)` gives `count` indices: the parents of each child in turn.
    `crossover(parents, random)` gives a child from a row for each parent.
    `mutation(child, random)` gives the changed child; "gaussian" and "laplace" name ours.
    `random` is a seeded NumPy generator. Bounds and integers are enforced afterwards.
    """

    method = "ga"

    def __init__(
        self,
        x0: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        selection: Callable[[Array, int, np.random.Generator], ArrayLike] | None = None,
        crossover: Callable[[Array, np.random.Generator], ArrayLike] | None = None,
        mutation: Callable[[Array, np.random.Generator], ArrayLike] | str | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        if isinstance(mutation, str):
            options["mutation"], mutation = mutation, None
        if selection:
            options["gene_pool"] = 1
        super().__init__(x0, sigma, seed=seed, **options)
        self._selection, self._operators = selection, (crossover, mutation)
        self._random = np.random.default_rng(seed)

    def _checked(self, operator: Any) -> Callable[[Array], Array] | None:
        def apply(given: Array) -> Array:
            child = np.ascontiguousarray(operator(given, self._random), float)
            if child.shape != given.shape[-1:] or not np.isfinite(child).all():
                raise ValueError(f"an operator must give {given.shape[-1]} finite numbers")
            return child

        return apply if operator else None

    def ask(self) -> Array:
        return self._typed(self._native.ask_with(*map(self._checked, self._operators)))

    def tell(self, scores: ArrayLike, spent: float = 0) -> None:
        if any(self._operators):
            self.ask()  # Members are bred when they are first needed.
        if self._selection:
            ranked = np.asarray(scores, float).reshape(-1)
            ranked = np.where(np.isfinite(ranked), ranked, np.inf)
            chosen = self._selection(ranked, self._native.parents_needed, self._random)
            self._native.choose_parents(np.ravel(chosen).tolist())
        super().tell(scores, spent)

    @property
    def population(self) -> Array:
        """The present generation, as `ask` gives it."""
        return self.ask()

    @property
    def parents(self) -> list[list[int]]:
        """Each member's parents, as rows of the generation before. An elite has one: itself."""
        return self._native.parents


def _start(method: str, x0: ArrayLike, sigma: ArrayLike | None, keywords: dict[str, Any]) -> Search:
    kinds = {kind.method: kind for kind in (CMA, ES, GA)}
    if method not in kinds:
        raise ValueError(f"method is {method!r} but must be one of: {', '.join(kinds)}")
    return kinds[method](x0, sigma, **keywords)


def minimize(
    f: Objective,
    x0: ArrayLike,
    sigma: ArrayLike | None = None,
    method: str = "cma",
    bounds: Any = None,
    max_evaluations: int = 10_000,
    target: float | None = None,
    seed: int = 0,
    *,
    vectorized: bool = False,
    executor: Executor | None = None,
    callback: Callable[[Result], bool | None] | None = None,
    **options: Any,
) -> Result:
    """Seeks the lowest value of `f` by "cma", "es" or "ga". `Search` explains the arguments.

    With `vectorized`, `f` takes a row for each candidate. With an `executor`, the candidates of a
    generation are evaluated at once. `callback` gets the result after each generation, and ends the
    search if it returns true. After Ctrl-C, the KeyboardInterrupt has the best so far as `result`.
    """
    search = _start(method, x0, sigma, {"bounds": bounds, "seed": seed, **options})
    return search._optimize(f, 1.0, max_evaluations, target, vectorized, executor, callback)


def maximize(
    f: Objective,
    x0: ArrayLike,
    sigma: ArrayLike | None = None,
    method: str = "cma",
    bounds: Any = None,
    max_evaluations: int = 10_000,
    target: float | None = None,
    seed: int = 0,
    *,
    vectorized: bool = False,
    executor: Executor | None = None,
    callback: Callable[[Result], bool | None] | None = None,
    **options: Any,
) -> Result:
    """Seeks the highest value of `f`, on the points that `minimize` would visit for `-f`."""
    search = _start(method, x0, sigma, {"bounds": bounds, "seed": seed, **options})
    return search._optimize(f, -1.0, max_evaluations, target, vectorized, executor, callback)
