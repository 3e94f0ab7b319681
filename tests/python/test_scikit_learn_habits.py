import warnings

import numpy as np
import pandas as pd
import pytest
from conftest import pattern_images
from scipy import sparse
from sklearn.feature_selection import SelectFromModel

import ratoon

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(600, 5))
Y = X[:, 1] + X[:, 3] > 0


def classifier():
    return ratoon.ProgramClassifier(generations=12, random_state=0, n_jobs=1)


def test_whole_weights_are_repeated_rows():
    weights = RANDOM.integers(0, 4, 600)
    repeated = classifier().fit(X.repeat(weights, axis=0), Y.repeat(weights))
    assert classifier().fit(X, Y, weights).bytecode_ == repeated.bytecode_


@pytest.mark.parametrize("heavy", [0.009, 9e6])
@pytest.mark.parametrize("kind", [ratoon.ProgramRegressor, ratoon.NetworkRegressor])
def test_weights_of_any_scale_decide_between_rows_that_disagree(kind, heavy):
    is_heavy = np.arange(600) % 2 == 0
    frame = pd.DataFrame({"id": [f"r{i}" for i in range(600)], "a": X[:, 0], "b": X[:, 1]})
    model = kind(generations=20, random_state=0)
    model.fit(frame, 10.0 * is_heavy, sample_weight=np.where(is_heavy, heavy, heavy / 9))
    assert model.predict(frame).mean() == pytest.approx(9, abs=0.5)
    assert "'id': left out" in "".join(model.notes_)


@pytest.mark.parametrize("weights", [[1, 2], -X[:, 0], np.full(600, np.nan), np.zeros(600)])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        classifier().fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.lil_matrix])
def test_a_sparse_matrix_is_its_dense_array(form, monkeypatch):
    counts = np.maximum(X, 0).round(1) * 10
    model = classifier().fit(form(counts), Y)
    assert model.bytecode_ == classifier().fit(counts, Y).bytecode_
    monkeypatch.setattr("ratoon._sparse.CELLS_AT_ONCE", 1000)
    assert np.array_equal(model.predict_proba(form(counts)), model.predict_proba(counts))


def test_a_sparse_matrix_that_could_never_be_dense_is_refused():
    with pytest.raises(ValueError, match="dense rows of 2000000000 columns, would need"):
        classifier().fit(sparse.csr_matrix((600, 2_000_000_000)), Y)


def test_importances_select_columns_and_keep_the_place_of_unused_ones():
    padded = np.column_stack([np.ones(600), X])
    assert list(SelectFromModel(classifier()).fit(padded, Y).get_support(True)) == [2, 4]


def test_a_loaded_model_knows_its_inputs(tmp_path):
    frame = pd.DataFrame(X, columns=list("abcde"))
    images, labels = pattern_images(60, 12, [0, 1], 0)
    for inputs, target in [(frame, pd.Series(Y, name="y")), (X, Y), (images, labels)]:
        model = classifier().fit(inputs, target)
        model.save(tmp_path / "m")
        loaded = ratoon.load(tmp_path / "m")
        assert loaded.n_features_in_ == model.n_features_in_
        assert list(getattr(loaded, "feature_names_in_", [])) == list(
            getattr(inputs, "columns", [])
        )
        assert np.array_equal(loaded.feature_importances_, model.feature_importances_)
        flat = np.asarray(inputs).reshape(len(target), -1)
        with warnings.catch_warnings(action="error"):
            assert np.array_equal(loaded.predict(flat), model.predict(inputs))


def test_a_regressor_warns_of_rows_well_outside_its_range():
    model = ratoon.ProgramRegressor(generations=5).fit(X, X[:, 0])
    new = X / 2
    with warnings.catch_warnings(action="error"):
        model.predict(new)
    new[:3, 0] = 6
    with pytest.warns(UserWarning, match="3 of 600 rows are outside the training range"):
        model.predict(new)
