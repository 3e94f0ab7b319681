import numpy as np
import pandas as pd
import pytest
from conftest import ratoon

RANDOM = np.random.default_rng(0)
NOISE = pd.DataFrame(RANDOM.normal(size=(600, 3)).round(3), columns=["a", "b", "c"])
LABELS = np.where(NOISE.a + NOISE.b + RANDOM.normal(size=600) > 1, "yes", "no")
SLIPS = (LABELS == "yes") ^ (np.arange(600) % 100 == 0)


def train(tmp_path, frame, *options):
    frame.to_csv(tmp_path / "t.csv", index=False)
    return ratoon("train", tmp_path / "t.csv", "-o", tmp_path / "m", "--generations", 2, *options)


@pytest.mark.parametrize(
    "leak",
    [
        np.where(SLIPS, "refunded", "kept"),
        SLIPS * 50 + NOISE.c * 3,
        np.where(SLIPS, NOISE.c.abs(), np.nan),
    ],
    ids=["category", "number", "missing"],
)
def test_train_names_a_column_that_gives_the_class_away(tmp_path, leak):
    notes = train(tmp_path, NOISE.assign(after=leak, y=LABELS)).stderr
    assert "column 'after' alone all but gives the target away" in notes
    assert notes.count("gives the target away") == 1


def test_train_names_a_column_that_gives_a_number_away(tmp_path):
    frame = NOISE.assign(taxed=np.exp(NOISE.a + NOISE.b) * 1.2, y=np.exp(NOISE.a + NOISE.b))
    assert "column 'taxed' alone" in train(tmp_path, frame, "--regress").stderr


@pytest.mark.parametrize("copies", [1, 8])
def test_honest_columns_are_not_named_even_if_rows_repeat(tmp_path, copies):
    frame = pd.concat([NOISE.assign(y=LABELS)] * copies).sample(frac=1, random_state=0)
    assert "away" not in train(tmp_path, frame).stderr


def test_predict_counts_the_rows_outside_a_regressions_range(tmp_path):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(RANDOM.integers(0, 300, 600), "D")
    frame = NOISE.assign(day=days, y=NOISE.a + NOISE.b)
    train(tmp_path, frame, "--regress", "--validation-share", 0)
    assert ratoon("predict", tmp_path / "m", tmp_path / "t.csv").stderr == ""

    frame.loc[[5, 6], "a"] = frame.a.max() + 0.5
    frame.loc[[6, 7], "day"] = pd.Timestamp("2021-06-01")
    frame.to_csv(tmp_path / "new.csv", index=False)
    note = ratoon("predict", tmp_path / "m", tmp_path / "new.csv").stderr
    assert "3 of 600 rows are outside the training range, such as line 7 in column 'a'" in note
