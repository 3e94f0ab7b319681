import json

import pytest
from conftest import ratoon, ratoon_json, refusal
from tables import make_rows, write_table


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    test = write_table(folder / "test.csv", make_rows(400, 2))
    return [write_table(folder / "train.csv", make_rows(1200, 1)), "--test", test]


@pytest.mark.parametrize(
    "options, score, least", [("", "accuracy", 0.96), ("--regress --target Price", "r2", 0.9)]
)
def test_a_tight_limit_gives_a_table_plain_rules(parts, tmp_path, options, score, least):
    run = ratoon_json("train", *parts, "-o", tmp_path / "m", "--max-bytes", 160, *options.split())
    assert run["test"][score] > least and run["figures"]["bytes"] <= 160
    lines = ratoon("disasm", tmp_path / "m").stdout.decode().split(".strand")
    rules = [strand for strand in lines if "keep" in strand]
    assert len(rules) == run["figures"]["rules"] and not any("load" in rule for rule in rules)


def test_any_run_on_a_table_says_what_a_limit_would_give(parts, tmp_path):
    ratoon("train", *parts, "-o", tmp_path / "m", "--generations", 2)
    sizes = json.loads((tmp_path / "m.run/summary.json").read_text())["sizes"]
    assert sizes[0]["rules"] == 1 and sizes[0]["accuracy"] < 0.9
    enough = next(size for size in sizes if size["accuracy"] > 0.95)
    run = ratoon_json("train", *parts, "-o", tmp_path / "n", "--max-bytes", enough["bytes"])
    assert run["test"]["accuracy"] > 0.93


def test_lineages_ask_for_short_voters(parts, tmp_path):
    train = ["train", *parts, "-o", tmp_path / "m", "--generations", 2, "--lineages", 1]
    assert "voters" in ratoon_json(*train, "--max-bytes", 160)["figures"]
    assert "--lineages is for short voters" in refusal(*train, "--max-rules", 5)
