import joblib
import numpy as np
import pandas as pd

import ratoon
from ratoon._core import usable_cores
from ratoon._options import thread_count


def threads_in_a_worker():
    return usable_cores(), thread_count(-2)


def test_joblibs_workers_keep_to_their_share_of_the_cores():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([(threads_in_a_worker, (), {})]) == [(1, 1)]


def test_the_items_of_an_option_may_hold_commas():
    rows = np.random.default_rng(0).normal(size=(60, 2))
    frame, labels = (
        pd.DataFrame(rows, columns=["mass, kg", "x"]),
        np.where(rows[:, 1] > 0, "a,b", "c"),
    )
    options = {"drop": ["mass, kg"], "class_weights": {"a,b": 2}}
    model = ratoon.ProgramClassifier(generations=3, options=options).fit(frame, labels)
    other = frame.assign(**{"mass, kg": 0.0})
    assert np.array_equal(model.predict_proba(frame), model.predict_proba(other))
