"""What a search has found, and how it came there."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ratoon._checks import Array
from ratoon._space import Form


class History:
    """The evaluations, in the order of their results.

    It has all of them up to a million numbers, and after that those that set a record.
    """

    def __init__(self, past: Any, form: Form, sign: float) -> None:
        self._past, self._form, self._sign = past, form, sign

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array, int]:
        """Made only when they are needed, since a callback gets a result for each generation."""
        return self._past.arrays()

    def __getstate__(self) -> dict[str, Any]:
        return {"_arrays": self._arrays, "_form": self._form, "_sign": self._sign}

    def __len__(self) -> int:
        return len(self._arrays[0])

    def __repr__(self) -> str:
        return f"<History of {len(self)} evaluations>"

    @property
    def number(self) -> Array:
        """Of each evaluation, from 1."""
        return self._arrays[0].astype(np.int64)

    @cached_property
    def x(self) -> Any:
        return self._form.points(self._arrays[1])

    @property
    def fun(self) -> Array:
        """A value for each, or a row if there are several objectives."""
        _, _, scores, objectives = self._arrays
        return self._sign * (scores[:, 0] if objectives == 1 else scores[:, :objectives])

    @property
    def constraints(self) -> Array:
        _, _, scores, objectives = self._arrays
        return scores[:, objectives:]

    @property
    def best(self) -> Array:
        """The best feasible value up to each evaluation, or NaN while there is none."""
        _, _, scores, objectives = self._arrays
        counts = np.isfinite(scores).all(1, keepdims=True)
        counts &= (self.constraints <= 0).all(1, keepdims=True)
        best = np.fmin.accumulate(np.where(counts, scores[:, :objectives], np.nan))
        return self._sign * (best[:, 0] if objectives == 1 else best)

    def columns(self) -> dict[str, Array]:
        """All of it by name, as a data frame takes it."""

        def numbered(stem: str, table: Array) -> dict[str, Array]:
            return {f"{stem}{i}": column for i, column in enumerate(table.T)}

        points, fun = self._form.batch(self._arrays[1]), self.fun
        points = points if self._form.names else numbered("x", points)
        scores = {"fun": fun} if fun.ndim == 1 else numbered("fun", fun)
        ours = {"number": self.number} | scores | numbered("g", self.constraints)
        return points | {name + "_" * (name in points): own for name, own in ours.items()}


@dataclass(frozen=True)
class Result:
    """The best point that was evaluated. Until a value is finite, it is `x0` and `fun` is NaN.

    Under noise, `x` is the search's recommendation, and `fun` an estimate of its mean.
    """

    x: Any  # An array or, with a space, a dictionary.
    fun: float
    nfev: int
    nit: int
    invalid: int  # Evaluations that gave NaN or an infinity.
    success: bool  # It reached the target or, without one, converged.
    message: str
    feasible: bool = True  # If not, `x` is the point that came nearest.
    violation: float = 0.0  # The sum of the constraints' values above 0.
    noisy: bool = False
    error: float = 0.0  # The standard error of `fun`. NaN until there is a fresh estimate.
    history: History = field(default=None, repr=False, compare=False)  # type: ignore[assignment]
