import csv
import statistics

import pytest
from conftest import FASHION, ROOT, ratoon, ratoon_json, refusal, write_folder

SMALL = ["--recipe", "zyme-mnist4-voters", "--pairs", 40, "--brood", 5]


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("digits"), 28, range(6), train=960, test=120)


def rows(path):
    lines = csv.DictReader(path.read_text().splitlines())
    return [{key: float(value or "nan") for key, value in line.items()} for line in lines]


@pytest.mark.parametrize("recipe", ["zyme-mnist4", "zyme-mnist4-voters"])
def test_the_recipe_follows_the_articles_protocol(digits, tmp_path, recipe):
    train = ["train", digits, "-o", tmp_path / "m", "--recipe", recipe, "--test", digits]
    assert "training on 520 examples" in ratoon(*train, "--generations", 0).stderr
    result = ratoon_json(*train, "--generations", 2)
    assert result["evaluations"] == 2 * 500 * 30
    assert [each["examples"] for each in result["member_test"]["classes"]] == [20] * 4
    assert (result["test"]["examples"], result["test"]["unknown_labels"]) == (80, {})

    members = rows(tmp_path / "m.run/members.csv")
    assert [row["generation"] for row in members] == [0] * 50 + [1] * 50 + [2] * 50
    for row in members:
        assert row["batch_accuracy"] * 40 == pytest.approx(round(row["batch_accuracy"] * 40))
        assert 0 <= row["test_accuracy"] <= 1
    assert len({row["test_accuracy"] for row in members[:50]}) == 1
    for row in rows(tmp_path / "m.run/history.csv")[1:]:
        shares = [row[fate] for fate in ["dead", "neutral", "worse", "better"]]
        assert sum(shares) == pytest.approx(1) and min(shares) > 0
        assert (row["skipped"] > 0) == recipe.endswith("voters")


def test_the_start_is_the_row_hash_and_scores_at_chance(tmp_path):
    train = ["train", FASHION, "-o", tmp_path / "m", *SMALL, "--generations", 0, "--test", FASHION]
    assert ratoon_json(*train)["test"]["accuracy"] == pytest.approx(0.25, abs=0.03)
    image = bytes(index * 7 % 251 for index in range(784))
    total = sum(sum(image[row * 28 : row * 28 + 28]) for row in range(0, 28, 2))
    assert ratoon("run", tmp_path / "m", stdin=image).stdout == b"RT" + bytes([total % 256])


@pytest.mark.parametrize("selection", ["proportional", "tournament", "truncation", "lexicase"])
def test_every_selection_improves_the_population(digits, tmp_path, selection):
    train = ["train", digits, "-o", tmp_path / "m", *SMALL, "--selection", selection]
    assert ratoon_json(*train, "--test", digits)["test"]["accuracy"] > 0.6
    last = rows(tmp_path / "m.run/members.csv")[-50:]
    assert statistics.mean(row["test_accuracy"] for row in last) > 0.4


def test_the_model_depends_on_neither_threads_nor_test_examples(digits, tmp_path):
    train = ["train", digits, *SMALL, "--generations", 8]
    ratoon(*train, "-o", tmp_path / "a", "--threads", 1)
    ratoon(*train, "-o", tmp_path / "b", "--threads", 3, "--member-test", 8, "--test", digits)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_blind_bytes_kill_many_offspring_but_no_member(digits, tmp_path):
    start = ["--start-from", ROOT / "programs/row_hash.rasm", "--edits", "bytes"]
    ratoon("train", digits, "-o", tmp_path / "m", *SMALL, *start, "--generations", 5)
    assert all(row["dead"] > 0.3 for row in rows(tmp_path / "m.run/history.csv")[1:])
    assert all(row["batch_accuracy"] > 0 for row in rows(tmp_path / "m.run/members.csv"))


def test_impossible_protocols_are_refused(digits, tmp_path):
    train = ["train", digits, "-o", tmp_path / "m"]
    assert "dead" in refusal(*train, *SMALL, "--start-from", ROOT / "programs/hello.rasm")
    assert "has only 160" in refusal(*train, *SMALL, "--subset", 4000)
    assert "cannot share equally" in refusal(*train, *SMALL, "--subset", 521)
    assert "no example has the label '9'" in refusal(*train, *SMALL, "--classes", "0,9")
    assert "--evolve whole" in refusal(*train, "--pairs", 3)
    assert "offspring" in refusal(*train, *SMALL, "--pairs", 1e6, "--brood", 1e6)
