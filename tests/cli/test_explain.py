import json
import re

import numpy as np
import pytest
from conftest import ROOT, ratoon, ratoon_json, refusal
from recordings import call, people, write_wav
from tables import HEADER, make_rows, predict, write_table

STORED = ROOT / "tests/stored"


def check_rows(model, data, *options):
    """Every row's contributions add up to scores that give predict's answer."""
    found = ratoon_json("explain", model, data, "--rows", "all", *options)
    answers = [row[0] for row in predict(model, data)[1:]]
    assert [row["row"] for row in found["explained"]] == list(range(1, len(answers) + 1))
    for row, answer in zip(found["explained"], answers, strict=True):
        totals = np.sum([found["base"], *row["contributions"]], axis=0)
        assert len(row["contributions"]) == len(found["features"])
        if found["classes"]:
            assert list(totals) == row["scores"] and (row["prediction"] or "") == answer
        else:
            assert [*totals, row["prediction"]] == pytest.approx([float(answer)] * 2, abs=1e-3)
    return found


@pytest.fixture(scope="module")
def priced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("priced")
    table = write_table(folder / "t.csv", make_rows(1200, 1))
    options = ["--regress", "--target", "Price", "--drop", "Kind", "--generations", 30]
    ratoon("train", table, "-o", folder / "m", *options)
    return folder / "m", write_table(folder / "new.csv", make_rows(300, 2))


def test_effects_are_in_the_units_of_column_and_target(priced):
    found = check_rows(*priced)
    assert [each["name"] for each in found["importances"][:2]] == ["Body mass", "Seen on"]
    effects = {effect["column"]: effect for effect in found["effects"]}
    mass, week = effects["Body mass"], effects["Seen on, day of week"]
    assert np.polyfit(mass["numbers"], np.ravel(mass["answers"]), 1)[0] == pytest.approx(3, abs=0.3)
    prices = dict(zip(week["values"], np.ravel(week["answers"]), strict=True))
    assert prices["Saturday"] - prices["Tuesday"] == pytest.approx(20, abs=3)
    assert re.fullmatch(r"202\d-\d\d-\d\d", effects["Seen on"]["values"][0])


def test_the_result_is_the_same_on_any_threads_and_needs_no_target(priced, tmp_path):
    model, new = priced
    outputs = [ratoon("explain", model, new, "--threads", count).stdout for count in [1, 3]]
    assert outputs[0] == outputs[1] and outputs[0].count(b"\nRow ") == 3
    rows = [row[:5] for row in make_rows(300, 2)]
    found = check_rows(model, write_table(tmp_path / "bare.csv", rows, HEADER[:5]))
    assert not found["has_targets"] and found["importances"][0]["name"] == "Body mass"


def test_chosen_rows_show_their_cells(priced):
    text = ratoon("explain", *priced, "--rows", "7,9-10", "--rules", 2).stdout.decode()
    assert re.findall(r"^Row (\d+)", text, re.M) == ["7", "9", "10"] and text.count("  if ") == 2
    assert re.search(rf"Body mass +{make_rows(300, 2)[6][1]} +[+-]\d", text)
    for rows in ["0", "301", "5-2", "x", "-"]:
        assert "from 1 to 300" in refusal("explain", *priced, "--rows", rows)
    assert "strongest 2 of" in ratoon("explain", priced[0], "--rules", 2).stdout.decode()
    assert "needs DATA" in refusal("explain", priced[0], "--rows", 1)


def test_a_terminal_obeys_no_name(tmp_path):
    rows = [[n % 7, f"\x1b[{n % 3}m", f"\x9b{n % 7 > 2}"] for n in range(100)]
    table = write_table(tmp_path / "t.csv", rows, ["a\x07", "b", "y"])
    ratoon("train", table, "-o", tmp_path / "m", "--generations", 5)
    for options in [[], ["--json"]]:
        output = ratoon("explain", tmp_path / "m", table, *options).stdout.decode()
        assert not re.search("[\x07\x1b\x9b]", output)
    assert json.loads(output)["features"][0] == "a\x07"
    listing = ratoon("decompile", tmp_path / "m").stdout.decode()
    assert not re.search("[\x07\x1b\x9b]", listing) and '"\\x9bTrue"' in listing


@pytest.mark.parametrize(
    ("name", "data"),
    [
        *[(name, "table.csv") for name in ["table-program", "regression", "strategy"]],
        *[(name, "images.npz") for name in ["program", "whole", "genetic"]],
        ("signal-program", "signals.npz"),
        ("mixed-program", "mixed.csv"),
    ],
)
def test_released_models_are_explained_with_data_and_without(name, data):
    check_rows(STORED / name, STORED / data)
    assert ratoon_json("explain", STORED / name)["source"] == "made-up"


def test_logs_are_explained_by_channel_and_second(tmp_path):
    options = ["--target", "activity", "--window", "2s", "--generations", 2, "--size-price", 50]
    ratoon("train", people(tmp_path / "logs", 2), "-o", tmp_path / "m", *options)
    text = ratoon("explain", tmp_path / "m", people(tmp_path / "new", 1, 50)).stdout.decode()
    assert re.search(r"^  a[xyz] +\d+\.\d%", text, re.M) and "\n  0 to 0.26 s " in text
    assert re.search(r"if (often|somewhere) in .* s: a[xyz] .*(over [\d.]+ s|is high|is low)", text)
    assert re.search(r"^Row 1, \S*person0_run0.csv from 0: walk", text, re.M)


def test_sound_is_explained_by_frequency_and_second(tmp_path):
    for i in range(60):
        kind = ["up", "down"][i % 2]
        write_wav(tmp_path / f"calls/{kind}/{i}.wav", call(kind, 8000, i), 8000)
    ratoon(
        "train", tmp_path / "calls", "-o", tmp_path / "m", "--generations", 2, "--size-price", 20
    )
    found = check_rows(tmp_path / "m", tmp_path / "calls")
    low, high = re.fullmatch(r"(\d+) to (\d+) Hz, .* s", found["importances"][0]["name"]).groups()
    assert found["kind"] == "sound" and int(low) < 2100 and int(high) > 500


def test_a_model_that_rejects_says_what_is_left_out(tmp_path):
    table = write_table(tmp_path / "t.csv", make_rows(600, 1))
    ratoon("train", table, "-o", tmp_path / "m", "--generations", 5, "--reject", 0.05)
    assert b"leaves out its detector" in ratoon("explain", tmp_path / "m", table).stdout
    ratoon("train", table, "-o", tmp_path / "one", "--one-class")
    assert "no votes to explain" in refusal("explain", tmp_path / "one")
