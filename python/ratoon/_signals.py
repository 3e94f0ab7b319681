"""Signals of unequal length."""

from typing import Any

import numpy as np


def padded_signals(X: Any) -> Any:
    """A list of arrays that differ in length, as one array that is padded with NaN.

    Anything else comes back as it is. A signal with no channel axis gets one.
    """
    is_list = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
    if not is_list or not all(isinstance(x, np.ndarray) and x.ndim in (1, 2) for x in X):
        return X
    if len({x.shape for x in X}) <= 1:
        return X
    signals = [np.atleast_2d(x) for x in X]
    shapes = np.array([signal.shape for signal in signals])
    if (shapes != shapes[0]).any(axis=0).all():
        raise ValueError("X: the signals differ in their number of channels")
    padded = np.full((len(signals), *shapes.max(axis=0)), np.nan)
    for row, signal in zip(padded, signals, strict=True):
        row[: signal.shape[0], : signal.shape[1]] = signal
    return padded
