import json
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import ratoon as command
from patterns import photos, signals
from sklearn.inspection import partial_dependence, permutation_importance

import ratoon


def table(count, seed):
    """The target needs age most, then plan and spend together, and never noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "noise": random.normal(size=count),
            "age": random.integers(18, 80, count).astype(float),
            "plan": random.choice(["basic", "plus", "pro"], count),
            "spend": random.uniform(0, 500, count).round(2),
        }
    )
    return frame, 10.0 * (frame.age > 50) + 6.0 * ((frame.plan == "pro") & (frame.spend > 200))


X, VALUES = table(2500, 0)
NEW, NEW_VALUES = table(700, 1)


def grade(values):
    return np.array(["10", "9", "8", "7"])[np.searchsorted([3, 8, 13], values)]


SETTINGS = {
    "short voters": (ratoon.ProgramClassifier, {"generations": 25, "options": {"lineages": 1}}),
    "many voters": (ratoon.ProgramRegressor, {"generations": 70}),
    "network": (ratoon.NetworkClassifier, {"generations": 300, "hidden": [12, 8]}),
    "linear": (ratoon.NetworkRegressor, {"generations": 200, "hidden": "none"}),
    "tanh": (ratoon.NetworkRegressor, {"generations": 300, "activation": "tanh"}),
}


@pytest.fixture(scope="module", params=SETTINGS)
def fitted(request):
    kind, settings = SETTINGS[request.param]
    target = grade if "Classifier" in kind.__name__ else np.asarray
    return kind(random_state=0, n_jobs=1, **settings).fit(X, target(VALUES)), target(NEW_VALUES)


def test_contributions_add_up_to_the_scores_that_decide(fitted):
    model, _ = fitted
    found = model.explain(NEW)
    assert found.features == list(NEW.columns)
    totals = found.base + found.contributions.sum(axis=1)
    if hasattr(model, "classes_"):
        assert np.array_equal(totals, found.scores)
        assert np.array_equal(model.classes_[totals.argmax(axis=1)], model.predict(NEW))
    else:
        assert totals == pytest.approx(found.scores, abs=1e-9)
        assert totals == pytest.approx(model.predict(NEW), abs=2e-4)
    # What rounding leaves over goes to the first column, so a wrong share would show there.
    spreads = found.contributions.reshape(len(NEW), 4, -1).std(axis=0).sum(axis=1)
    assert spreads[0] < 0.15 * spreads[1] and spreads[2] > 2 * spreads[0]
    assert np.array_equal(model.explain(NEW[5:6]).contributions[0], found.contributions[5])


def test_contributions_are_against_an_average_row():
    model = ratoon.ProgramRegressor(generations=40, random_state=0).fit(X, VALUES)
    found = model.explain(NEW)
    assert found.base == pytest.approx(VALUES.mean(), abs=0.8)
    truth = 10 * ((NEW.age > 50) - (X.age > 50).mean())
    assert np.abs(found.contributions[:, 1] - truth).mean() < 0.8
    assert "age" in found.why(-1).splitlines()[2]


def test_importances_are_those_of_a_permutation(fitted):
    model, truth = fitted
    theirs = permutation_importance(model, NEW, truth, random_state=0).importances_mean
    found = model.explain(NEW, truth)
    ours = {each["name"]: each["drop"] for each in found.importances}
    assert [ours[name] for name in NEW] == pytest.approx(theirs, abs=0.05, rel=0.15)
    assert (found.source, model.explain().source) == ("given", "held-out")
    assert model.explain(X).importances == model.explain().importances

    shares = model.feature_importances_
    assert shares.sum() == pytest.approx(1) and shares.argmax() == 1 and shares[0] < 0.02


def test_effects_are_partial_dependences_in_real_units(fitted):
    model, _ = fitted
    rows = NEW[:256]
    effects = {effect["column"]: effect for effect in model.explain(rows).effects}
    assert 18 <= effects["age"]["numbers"][0] < 22 and 75 < effects["age"]["numbers"][-1] <= 79
    for name, key in [("age", "numbers"), ("plan", "values")]:
        values = {name: effects[name][key]}
        theirs = partial_dependence(model, rows, [name], custom_values=values, method="brute")
        assert np.array(effects[name]["answers"]) == pytest.approx(theirs["average"].T, abs=2e-3)


def test_rules_cover_the_rows_that_their_words_say():
    model = ratoon.ProgramClassifier(max_rules=5, generations=30, random_state=0)
    rules = model.fit(X, grade(VALUES)).explain(NEW).rules
    assert len(rules) >= 3 and any("age is" in rule["text"] for rule in rules[:2])
    for rule in rules:
        query = rule["text"].replace("is over", ">").replace("is at most", "<=")
        for plan in ["basic", "plus", "pro"]:
            query = query.replace(f"is not {plan}", f"!= '{plan}'").replace(
                f"is {plan}", f"== '{plan}'"
            )
        assert rule["rows"] == len(NEW.query(query)), rule


def test_a_file_and_the_command_give_the_same_explanation(fitted, tmp_path):
    model, _ = fitted
    model.save(tmp_path / "m")
    text = str(model.explain())
    assert str(ratoon.load(tmp_path / "m").explain()) == text
    assert str(pickle.loads(pickle.dumps(model)).explain()) == text
    assert command("explain", tmp_path / "m").stdout.decode() == text

    NEW.to_csv(tmp_path / "new.csv", index=False)
    call = ["explain", tmp_path / "m", tmp_path / "new.csv", "--rows", "all", "--json"]
    found = json.loads(command(*call).stdout)
    points = np.array([row["contributions"] for row in found["explained"]])
    order = np.argsort(found["classes"]) if found["classes"] else 0
    assert np.array_equal(points[..., order], model.explain(NEW).contributions)


@pytest.mark.parametrize("kind", [ratoon.ProgramClassifier, ratoon.NetworkClassifier])
def test_a_signals_channel_and_time_are_found(kind):
    x, y = signals(400, 2, 0, 96, 3)
    x[:, 62:70, 1] += 3 * y[:, None]
    x[:, :, 2] = x[::-1, :, 0]
    settings = (
        {"generations": 3, "size_price": 10} if "Program" in kind.__name__ else {"generations": 150}
    )
    model = kind(random_state=0, **settings).fit(x[:300], y[:300])
    found = model.explain(x[300:], y[300:])
    best = {each["kind"]: each for each in reversed(found.importances)}
    assert best["channel"]["name"] == "channel 1" and 48 <= best["stretch"]["box"][2] <= 72
    assert np.array_equal(found.base + found.contributions.sum(axis=1), found.scores)
    leads = (found.contributions[..., 1] - found.contributions[..., 0]) * (2 * y[300:, None] - 1)
    assert found.features[leads.mean(axis=0).argmax()].startswith("channel 1, samples 6")
    assert np.abs(leads[:, 0]).mean() < 0.3 * leads.mean(axis=0).max()
    assert model.feature_importances_.shape == (96, 3)
    assert model.feature_importances_.sum(axis=0).argmax() == 1


@pytest.mark.parametrize(
    ("difference", "words", "opposite"),
    [
        (np.linspace(-60, 60, 24)[:, None], "on the right", "on the left"),
        (np.linspace(-60, 60, 24)[:, None, None], "bright below", "bright above"),
        (np.array([20, -20, 0]), "more red than green", "more green than red"),
    ],
)
def test_the_words_for_a_photos_planes_point_the_right_way(difference, words, opposite):
    random = np.random.default_rng(0)
    sides = np.arange(120) % 2 * 2 - 1
    x = random.normal(128, 8, (120, 24, 24, 3)) + sides[:, None, None, None] * difference
    model = ratoon.ProgramClassifier(generations=1, size_price=5, random_state=0)
    rules = model.fit(x.astype(np.uint8), sides).explain(x.astype(np.uint8), rules=60).rules
    agreements = [
        np.sign((r["text"].count(words) - r["text"].count(opposite)) * np.diff(r["adds"])[0])
        for r in rules
    ]
    assert agreements.count(1) > 2 * agreements.count(-1) + 1


@pytest.mark.parametrize("kind", ["maps", "short voters", "network", "voting networks"])
def test_a_pictures_region_is_found(kind):
    x, y = photos(500, 2, 0)
    corner = x[:, 17:, :7].copy()
    x = x[np.random.default_rng(0).permutation(500)]
    x[:, 17:, :7] = corner if kind == "maps" else 60 + 120 * y[:, None, None, None]
    model = {
        "maps": ratoon.ProgramClassifier(generations=3, size_price=5),
        "short voters": ratoon.ProgramClassifier(generations=8, options={"lineages": 1}),
        "network": ratoon.NetworkClassifier(generations=60),
        "voting networks": ratoon.NetworkClassifier(
            generations=40, hidden=4, optimizer="ga", population=12, options={"predictor": "vote"}
        ),
    }[kind].set_params(random_state=0)
    found = model.fit(x[:400], y[:400]).explain(x[400:], y[400:])
    region = "rows 18 to 23, columns 0 to 5"
    assert next(each["name"] for each in found.importances if each["kind"] == "region") == region
    assert np.array_equal(found.base + found.contributions.sum(axis=1), found.scores)
    leads = (found.contributions[..., 1] - found.contributions[..., 0]) * (2 * y[400:, None] - 1)
    assert found.features[leads.mean(axis=0).argmax()] == region
    assert found.rules and all(0 < rule["rows"] <= 100 for rule in found.rules)
