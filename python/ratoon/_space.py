"""The bounds and the first steps of a search, from the forms that users give them in."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Two steps to each side of the middle then span a range, as CMA-ES's authors advise.
STEPS_IN_RANGE = 4
# For a variable of which nothing is known but that it starts near 0.
PLAIN_STEP = 0.5
# A wider range, such as one up to the largest float, stands for no bound.
WIDEST_RANGE = 1e150


def _pairs(table: Any, size: int) -> Array:
    """A row of (low, high) for each variable, with infinities for None."""
    pairs = np.array(table, float)
    if pairs.shape not in [(2,), (1, 2), (size, 2)]:
        raise ValueError(f"bounds must be one (low, high) pair or {size} of them")
    return np.broadcast_to(np.where(np.isnan(pairs), [-np.inf, np.inf], pairs), (size, 2))


def _sides(lower: Any, upper: Any, size: int) -> Array:
    sides = [np.array(side, float) for side in (lower, upper)]
    if any(side.shape not in [(), (1,), (size,)] for side in sides):
        raise ValueError(f"bounds must be a list of {size} pairs, or (lows, highs) of {size} each")
    return _pairs(np.stack(np.broadcast_arrays(*sides), -1), size)


def _two_by_two(bounds: tuple[Any, Any], start: Array) -> Array:
    """This may be a pair for each variable, or the lows and the highs."""
    pairs, sides = _pairs(bounds, 2), _sides(*bounds, 2)
    low, high = sides.T
    could_be_sides = np.all((low < high) & (low <= start) & (start <= high))
    is_scipys_idiom = all(isinstance(pair, tuple) for pair in bounds)
    if np.array_equal(pairs, sides) or (is_scipys_idiom and not could_be_sides):
        return pairs
    first, second = ([tuple(pair) for pair in each.tolist()] for each in (sides, pairs))
    raise ValueError(
        f"with two variables, bounds={bounds} is ambiguous. Give a list of (low, high) pairs: "
        f"{first} if those are the lows and the highs, or else {second}"
    )


def limits_of(bounds: Any, start: Array) -> tuple[Array, Array]:
    """The lower and the upper bounds, which are empty if there are none."""
    if bounds is None:
        return np.empty(0), np.empty(0)
    if hasattr(bounds, "lb"):
        pairs = _sides(bounds.lb, bounds.ub, start.size)
    elif not isinstance(bounds, tuple) or len(bounds) != 2:
        pairs = _pairs(bounds, start.size)
    elif start.size == 2 and all(np.shape(each) == (2,) for each in bounds):
        pairs = _two_by_two(bounds, start)
    else:
        pairs = _sides(bounds[0], bounds[1], start.size)
    return pairs[:, 0].copy(), pairs[:, 1].copy()


def first_steps(
    sigma: ArrayLike | None, start: Array, lower: Array, upper: Array, integers: list[int]
) -> Array:
    """One for each variable. The library checks them, and the start and the bounds too."""
    if sigma is not None:
        given = np.array(sigma, float)
        if given.shape not in [(), (1,), start.shape]:
            raise ValueError(f"sigma must be one number or {start.size}, not {given.shape}")
        return np.full(start.shape, given)
    steps = np.maximum(PLAIN_STEP, np.where(np.isfinite(start), abs(start), 0) / STEPS_IN_RANGE)
    if lower.size == 0:
        return steps
    with np.errstate(over="ignore", invalid="ignore"):
        ranges = upper - lower
    ranges[integers] += 1
    return np.where((ranges > 0) & (ranges <= WIDEST_RANGE), ranges / STEPS_IN_RANGE, steps)
