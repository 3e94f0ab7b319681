"""Constraints in our form or in SciPy's, as one function whose values must all be at most 0."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ratoon._checks import Array, numbers_of, shown

# No search hits an equality exactly. This is the tolerance of SciPy's SLSQP.
EQUALITY_TOLERANCE = 1e-6


def constraint_values(given: Any) -> Array:
    values = numbers_of("a constraint's value", given)
    if np.asarray(given).dtype.kind == "b":
        raise TypeError(
            "a constraint must give a number that is at most 0 where it holds, not True or False: "
            "for a <= b, return a - b"
        )
    return values


def copy_of(point: Any) -> Any:
    """A function may change its argument, and the next must not see that."""
    if isinstance(point, dict):
        return {name: own.copy() if type(own) is np.ndarray else own for name, own in point.items()}
    return point.copy()


@dataclass
class _Between:
    """One of SciPy's: lower <= function(x) <= upper."""

    function: Callable[..., Any]
    lower: Any
    upper: Any
    arguments: tuple[Any, ...] = ()

    def __call__(self, point: Any) -> Array:
        values = constraint_values(self.function(point, *self.arguments)).ravel()
        try:
            lower, upper = (
                np.broadcast_to(side, values.shape) for side in (self.lower, self.upper)
            )
        except ValueError:
            raise ValueError(
                f"a constraint's lb and ub do not fit its {len(values)} values"
            ) from None
        slack = EQUALITY_TOLERANCE * (lower == upper)
        with np.errstate(invalid="ignore"):
            below, above = lower - slack - values, values - upper - slack
        return np.concatenate([below[lower > -np.inf], above[upper < np.inf]])


def _part(given: Any) -> Callable[[Any], Any]:
    if isinstance(given, Mapping):
        if given.get("type") not in ("eq", "ineq") or not callable(given.get("fun")):
            raise ValueError(
                "a constraint's dictionary needs a 'type', 'eq' or 'ineq', and a 'fun'"
            )
        upper = 0 if given["type"] == "eq" else np.inf
        return _Between(given["fun"], 0, upper, tuple(given.get("args", ())))
    if hasattr(given, "lb") and hasattr(given, "ub"):
        own = given.A.dot if hasattr(given, "A") else getattr(given, "fun", np.asarray)
        return _Between(own, np.asarray(given.lb, float), np.asarray(given.ub, float))
    if not callable(given):
        raise TypeError(
            "constraints must be a function whose values are to be at most 0, a constraint of "
            f"SciPy's, or a list of those, not {shown(given)}"
        )
    return given


class Constraints:
    def __init__(self, given: Any) -> None:
        listed = [] if given is None else given if isinstance(given, list | tuple) else [given]
        self.parts = [_part(each) for each in listed]

    def at(self, point: Any) -> list[Array]:
        return [constraint_values(part(copy_of(point))).ravel() for part in self.parts]

    def at_all(self, batch: Any, points: Callable[[], Any], count: int) -> list[Array]:
        """A table for each part. SciPy's take one point at a time, and the others the batch."""
        tables = []
        for part in self.parts:
            if isinstance(part, _Between):
                tables.append(np.array([part(copy_of(point)) for point in points()]))
            else:
                tables.append(
                    as_table("a constraint", constraint_values(part(copy_of(batch))), count)
                )
        return tables


def as_table(source: str, values: Array, count: int) -> Array:
    """What a vectorized function gave, with a row for each point."""
    if values.ndim <= 2 and len(values) == count:
        return values.reshape(count, -1)
    if values.size == count and max(values.shape) == count or (count == 1 and values.ndim == 1):
        return values.reshape(count, -1)
    if values.ndim == 1:
        raise ValueError(f"{source} gave {len(values)} values for {count} rows")
    raise ValueError(
        f"{source} gave the shape {values.shape} for {count} rows; give a row for each point, as "
        "np.column_stack does"
    )
