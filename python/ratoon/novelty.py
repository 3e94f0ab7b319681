"""A one-class model as a scikit-learn outlier detector."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from ratoon._estimator import Estimator


class NoveltyDetector(OutlierMixin, Estimator):
    """Learns from normal examples alone, and tells how unlike them others are.

    Parameters
    ----------
    reject : the share of false alarms, which are new normal examples that it rejects.
    random_state : equal integers give equal models.
    n_jobs : threads. By default, all cores. They have no effect on the model.
    options : any further options of `ratoon train --one-class`, such as `{"drop": ["id"]}`.

    Attributes
    ----------
    notes_ : what was made of the data, as lines of text.
    """

    def __init__(
        self,
        *,
        reject: float = 0.01,
        random_state: Any = None,
        n_jobs: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._keep(locals())

    def _options(self) -> dict[str, Any]:
        return {**super()._options(), "one_class": True}

    def fit(self, X: ArrayLike, y: Any = None, groups: ArrayLike | None = None) -> Self:
        """X is as for the other estimators, and y is ignored.

        With `groups`, such as machines, the share of false alarms holds on new groups.
        """
        _history, error = self._fit(self._dataset(X, reset=True), groups)
        if error is not None:
            raise error
        return self

    def novelty_score(self, X: ArrayLike) -> NDArray[np.float64]:
        """As the command line prints it: above 1 a row is rejected."""
        return self._ask("novelty", X)

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """The opposite of the novelty, since in scikit-learn higher is more normal."""
        return -self.novelty_score(X)

    @property
    def offset_(self) -> float:
        check_is_fitted(self)
        return -1.0

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Negative for a row that is rejected."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[np.int_]:
        """1 for a normal row, and -1 for one that is rejected."""
        return np.where(self.decision_function(X) < 0, -1, 1)
