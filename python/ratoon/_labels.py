"""A model stores its labels as text. These bring back their type."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _truth(label: str) -> bool:
    return label == "True"


def _guessed(labels: list[str]) -> NDArray[Any]:
    """Numbers and truths, if Python prints them just so and NumPy holds them exactly."""
    kinds: list[Callable[[str], Any]] = [int, float, _truth]
    for kind in kinds:
        with contextlib.suppress(ValueError):
            values = np.array([kind(label) for label in labels])
            if [str(value) for value in values] == labels:
                return values
    return np.array(labels)


def label_type(classes: NDArray[Any]) -> str:
    """What a model must store besides the texts. Empty if they tell it themselves."""
    guess = _guessed([str(label) for label in classes]).dtype
    if classes.dtype.kind in "OUT":
        return "" if guess.kind == "U" and not _are_numbers(classes) else "str"
    return "" if guess == classes.dtype else classes.dtype.name


def _are_numbers(texts: NDArray[Any]) -> bool:
    """A model has such classes in another order than NumPy."""
    try:
        texts.astype(float)
    except ValueError:
        return False
    return True


def typed_labels(labels: list[str], stored_type: str) -> NDArray[Any]:
    if not stored_type:
        return _guessed(labels)
    return np.array(labels).astype(stored_type)
