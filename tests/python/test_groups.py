import numpy as np
import pandas as pd
import pytest

import ratoon


@pytest.mark.parametrize("named", [np.asarray, lambda groups: pd.Series(groups).map("p{}".format)])
def test_fit_holds_out_whole_groups(named):
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat(np.arange(100), 20))
    X = random.normal(size=(100, 5))[groups] + random.normal(0, 0.01, (2000, 5))
    model = ratoon.ProgramClassifier(generations=15, random_state=0)

    def best(**more):
        return np.nanmax(model.fit(X, groups % 4, **more).history_["validation_accuracy"])

    assert best() > 0.85 and best(groups=named(groups)) < 0.7
    with pytest.raises(ValueError, match="inconsistent"):
        best(groups=groups[1:])
