import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from conftest import pattern_images
from conftest import ratoon as command
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from tables import make_rows, predict, write_table

import ratoon

IMAGES, LABELS = pattern_images(400, 12, [3, 7, 10], 1, noise=160)
CLASSIFIERS = [ratoon.ProgramClassifier, ratoon.NetworkClassifier]


@pytest.mark.parametrize("kind", [*CLASSIFIERS, ratoon.ProgramRegressor, ratoon.NetworkRegressor])
def test_scikit_learn_accepts_it(kind):
    check_estimator(kind(generations=15 if "Program" in kind.__name__ else 400, n_jobs=1))


def test_a_warm_start_validates_on_no_row_that_was_trained_on():
    random = np.random.default_rng(0)
    X, y = random.random((1010, 5)), random.integers(0, 2, 1010)
    model = ratoon.ProgramClassifier(generations=60, random_state=0, warm_start=True)
    model.fit(X[:1000], y[:1000]).fit(X[::-1].astype(np.float32), y[::-1])
    assert model.history_["validation_accuracy"][0] < 0.65


def test_save_keeps_a_file_that_is_no_model(tmp_path):
    model = ratoon.ProgramClassifier(generations=1).fit([[0], [1]], [0, 1])
    (tmp_path / "data.csv").write_text("a,b\n")
    for write in (model.save, model.export):
        with pytest.raises(ValueError, match="would replace this file"):
            write(tmp_path / "data.csv")
    assert (tmp_path / "data.csv").read_text() == "a,b\n"


def test_it_works_in_pipelines_and_searches():
    rows = IMAGES.reshape(400, -1)
    pipeline = make_pipeline(StandardScaler(), ratoon.NetworkClassifier(generations=200))
    assert cross_val_score(pipeline, rows, LABELS, cv=2).min() > 0.7
    search = GridSearchCV(ratoon.ProgramClassifier(), {"generations": [0, 10]}, cv=2)
    assert search.fit(IMAGES, LABELS).best_params_ == {"generations": 10}


def test_a_frame_gives_the_model_that_its_csv_file_gives(tmp_path):
    table = write_table(tmp_path / "t.csv", make_rows(400, 1))
    frame = pd.read_csv(table, parse_dates=["Seen on"], dtype={"Colour": "category"})
    labels = frame.pop("Kind")
    model = ratoon.ProgramClassifier(generations=10, random_state=4).fit(frame, labels)
    model.save(tmp_path / "ours")
    command("train", table, "-o", tmp_path / "theirs", "--generations", 10, "--seed", 4)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()

    expected = [row[0] for row in predict(tmp_path / "theirs", table)[1:]]
    for same in [model, ratoon.load(tmp_path / "theirs"), pickle.loads(pickle.dumps(model))]:
        assert list(same.predict(pd.read_csv(table).iloc[:, ::-1])) == expected
    assert 'x["Colour"] == "red"' in model.decompile() and "'ID': left out" in "".join(model.notes_)
    with pytest.raises(ValueError, match="needs: 'Price'"):
        model.predict(frame.drop(columns="Price"))


def test_a_wide_frame_gives_the_same_answers_row_by_row(tmp_path):
    values = np.random.default_rng(0).normal(size=(2100, 700)) * np.arange(1, 701)
    frame = pd.DataFrame(values.round(2)).add_prefix("x").astype({"x1": "Float64"})
    frame.loc[::7, "x1"] = None
    model = ratoon.NetworkRegressor(generations=20).fit(frame, frame.x0)
    answers = model.predict(frame)
    assert [model.predict(frame[i : i + 1])[0] for i in range(9)] == pytest.approx(answers[:9])
    model.save(tmp_path / "m")
    frame.to_csv(tmp_path / "t.csv", index=False)
    from_file = [float(row[0]) for row in predict(tmp_path / "m", tmp_path / "t.csv")[1:]]
    assert from_file == pytest.approx(answers, abs=1e-4)


@pytest.mark.parametrize("labels", [LABELS, LABELS > 5, np.where(LABELS > 5, "NA", "10")])
def test_labels_keep_their_type_through_a_file(tmp_path, labels):
    model = ratoon.ProgramClassifier(generations=5, random_state=0).fit(IMAGES, labels)
    model.save(tmp_path / "m")
    answers = ratoon.load(tmp_path / "m").predict(IMAGES)
    assert np.array_equal(answers, model.predict(IMAGES)) and np.mean(answers == labels) > 0.9
    assert np.array_equal(model.classes_[model.predict_proba(IMAGES).argmax(1)], answers)


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_a_warm_start_goes_on_where_the_last_fit_ended(kind):
    model = kind(generations=4, random_state=0, warm_start=True).fit(IMAGES, LABELS)
    first = model.history_["validation_loss"]
    assert list(model.history_["generation"]) == [0, 1, 2, 3, 4]
    assert model.fit(IMAGES, LABELS).history_["validation_loss"][0] == pytest.approx(first.min())
    assert model.fit(IMAGES[LABELS < 9], LABELS[LABELS < 9]).predict_proba(IMAGES).shape == (400, 3)


def test_a_callback_sees_progress_and_can_end_the_fit():
    model = ratoon.ProgramClassifier(time=3600, callback=lambda seen: seen["generation"] >= 3)
    assert model.fit(IMAGES, LABELS).history_["generation"][-1] == 3
    with pytest.raises(ZeroDivisionError):
        model.set_params(callback=lambda seen: 1 / (2 - seen["generation"]) < 0).fit(IMAGES, LABELS)


def test_a_fit_lets_other_threads_run():
    model = ratoon.ProgramClassifier(time=0.5, n_jobs=1)
    thread, turns = threading.Thread(target=model.fit, args=(IMAGES, LABELS)), 0
    thread.start()
    while thread.is_alive():
        thread.join(0.002)
        turns += 1
    assert turns > 30
