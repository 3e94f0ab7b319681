"""Validation scores are not flattered, and scores on training rows say so."""

import json
import re

import numpy as np
import pytest
from conftest import ratoon, ratoon_json, refusal
from PIL import Image
from tables import predict


def write(path, header, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header.split(), *rows]))
    return path


def noise(count, seed):
    """Rows whose labels cannot be learned, only remembered."""
    random = np.random.default_rng(seed)
    return [[*random.random(5).round(3), random.choice(["a", "b"])] for _ in range(count)]


COLUMNS = "p q r s t y"


def train(data, model, *options):
    return ratoon_json("train", data, "-o", model, "--generations", 40, *options)


@pytest.mark.parametrize("options", [[], ["--split", "order"], ["--drop", "t"]])
def test_copies_do_not_flatter_validation_even_with_their_own_identifiers(tmp_path, options):
    rows = [[i, *row] for i, row in enumerate(noise(400, 0) * 5)]
    result = train(write(tmp_path / "t", "id " + COLUMNS, rows), tmp_path / "m", *options)
    assert result["validation"]["examples"] % 5 == 0
    assert result["validation"]["accuracy"] < 0.75


def test_the_order_of_rows_has_no_effect_on_the_model(tmp_path):
    rows = noise(300, 1)
    train(write(tmp_path / "a", COLUMNS, rows), tmp_path / "m")
    train(write(tmp_path / "b", COLUMNS, rows[::-1]), tmp_path / "n")
    assert (tmp_path / "m").read_bytes() == (tmp_path / "n").read_bytes()


def test_going_on_with_more_rows_validates_on_none_that_were_trained_on(tmp_path):
    rows, model = noise(1000, 2), tmp_path / "m"
    first = train(write(tmp_path / "a", COLUMNS, rows), model)["validation"]["examples"]
    more = write(tmp_path / "b", COLUMNS, noise(10, 3) + rows[::-1])
    second = train(more, tmp_path / "n", "--start-from", model, "--validation-share", 0.1)
    assert first <= second["validation"]["examples"] <= first + 10
    assert second["validation"]["accuracy"] < 0.68
    by_order = ["--start-from", model, "--split", "order"]
    assert "was trained on about" in refusal("train", more, "-o", tmp_path / "o", *by_order)


@pytest.mark.parametrize("copies", [1, 25])
def test_every_row_of_a_truth_table_is_learned(tmp_path, copies):
    rows = [[a, b, c, d, int(a + b + c + d > 2)] for a, b, c, d in np.ndindex(2, 2, 2, 2)]
    table = write(tmp_path / "t", "a b c d y", rows * copies)
    train(table, tmp_path / "m")
    assert ratoon_json("eval", tmp_path / "m", table)["accuracy"] == 1


def test_validation_takes_the_validation_part(tmp_path):
    random, counts = np.random.default_rng(0), {"train": 8, "test": 3, "valid": 5}
    arrays = {}
    for part, count in counts.items():
        arrays[f"x_{part}"] = random.integers(0, 256, (2 * count, 8, 8), np.uint8)
        arrays[f"y_{part}"] = np.arange(2 * count) % 2
        for i, picture in enumerate(arrays[f"x_{part}"]):
            (folder := tmp_path / "d" / part / str(i % 2)).mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(folder / f"{i}.png")
    np.savez(tmp_path / "d.npz", **arrays)
    for data in [tmp_path / "d", tmp_path / "d.npz"]:
        result = train(data, tmp_path / "m", "--validation", data, "--test", data)
        assert (result["validation"]["examples"], result["test"]["examples"]) == (10, 6)


@pytest.mark.parametrize("count", [100, 3000])
def test_scores_on_training_rows_say_so(tmp_path, count):
    rows, model = noise(count, 4), tmp_path / "m"
    table = write(tmp_path / "t", COLUMNS, rows)
    assert train(table, model, "--test", table)["test"]["trained_on"] == pytest.approx(
        0.9 * count, 0.1
    )
    mixed = write(tmp_path / "mixed", COLUMNS, noise(count // 2, 5) + rows[::-2])
    assert ratoon_json("eval", model, mixed)["trained_on"] == pytest.approx(0.45 * count, 0.25)
    assert b"training rows" in ratoon("eval", model, mixed).stdout
    assert (
        b"training"
        not in ratoon("eval", model, write(tmp_path / "n", COLUMNS, noise(500, 6))).stdout
    )

    ratoon("report", model, "-o", tmp_path / "page", "--data", table)
    report = re.search('id="report">(.*?)</script>', (tmp_path / "page").read_text())[1]
    assert json.loads(report)["scores"]["given"]["trained_on"] > 0.8 * count


@pytest.mark.parametrize("options", [["--balanced"], ["--class-weights", "balanced"]])
def test_probabilities_keep_the_share_of_a_rare_class(tmp_path, options):
    random = np.random.default_rng(7)
    rare = random.random(6000) < 0.1
    rows = [[*(random.normal(size=2) + is_rare).round(3), int(is_rare)] for is_rare in rare]
    table = write(tmp_path / "t", "a b y", rows)
    train(table, tmp_path / "m", *options)
    chances = [float(row[2]) for row in predict(tmp_path / "m", table, "--probabilities")[1:]]
    assert np.mean(chances) == pytest.approx(0.1, abs=0.035)
