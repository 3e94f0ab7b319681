"""What a model relies on, and why it answers some rows as it does."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(repr=False, eq=False)
class Explanation:
    """Printing it gives the text of `ratoon explain`, and its lists are those of `--json`.

    Whatever has a value for each class is in the order of the estimator's `classes_`.

    Attributes
    ----------
    importances : for each column, channel, colour, stretch or region, its `kind` and `name`, its
        `share` of the loss from shuffling, and the `drop` in accuracy or R squared.
    effects : for each main `column`, some `values` and the mean `answers` at them.
    rules : the strongest, each with its `text`, what it `adds` and the `rows` in which it holds.
    source : which rows were shuffled: "held-out", "training", "given" or "made-up".
    features, base, contributions, scores : only for given rows. `contributions` has the axes row,
        feature and class, and `base + contributions.sum(1)` is `scores`. A classifier's are whole
        points. A regressor's have no last axis and are in the target's units.
    """

    importances: list[dict[str, Any]]
    effects: list[dict[str, Any]]
    rules: list[dict[str, Any]]
    source: str
    _native: Any
    features: list[str] = field(default_factory=list)
    base: NDArray[Any] | None = None
    contributions: NDArray[Any] | None = None
    scores: NDArray[Any] | None = None

    @classmethod
    def _of(cls, native: Any, order: Sequence[int] | None) -> Self:
        """`order` gives the model's number for each class, and is None for a regression."""
        found = json.loads(native.json())
        answers = [answer for effect in found["effects"] for answer in effect["answers"]]
        for values in answers + [rule["adds"] for rule in found["rules"]]:
            values[:] = [values[i] for i in order or [0]]
        made = cls(found["importances"], found["effects"], found["rules"], found["source"], native)
        if "features" not in found:
            return made
        made.features, base = found["features"], np.array(found["base"])
        scores = native.scores.reshape(-1, len(base))
        points = native.points.reshape(-1, len(base), len(scores)).transpose(2, 0, 1)
        if order is None:
            centre, per_point = native.units
            made.base, made.scores = base[0], centre + per_point * scores[:, 0]
            made.contributions = per_point * points[..., 0]
        else:
            places = slice(None) if list(order) == sorted(order) else list(order)
            made.base, made.scores = base[places], scores[:, places]
            made.contributions = points[..., places]
        return made

    def why(self, row: int = 0) -> str:
        """The largest contributions to one of the given rows, as text."""
        if self.scores is None:
            raise ValueError("to account for a row, call explain(X)")
        return self._native.why(range(len(self.scores))[row]).lstrip()

    def __repr__(self) -> str:
        return self._native.text()
