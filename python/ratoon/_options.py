"""Python's keywords as the options that the command line has."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import ratoon._core as _core


def _items(value: Any) -> list[str]:
    """The rows of a matrix run on."""
    if isinstance(value, Mapping):
        return [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, list | tuple | np.ndarray):
        return [item for each in value for item in _items(each)]
    return [as_text(value)]


def as_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, Mapping | list | tuple | np.ndarray):
        return _core.comma_list(_items(value))
    return str(value)


def as_options(keywords: Mapping[str, Any]) -> dict[str, str]:
    """None leaves an option at its default."""
    return {name: as_text(value) for name, value in keywords.items() if value is not None}


def thread_count(n_jobs: int | None) -> int | None:
    """None and -1 are all usable cores, -2 is all but one, and so on."""
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0")
    if n_jobs is None or n_jobs == -1:
        return None
    return n_jobs if n_jobs > 0 else max(1, _core.usable_cores() + 1 + n_jobs)
