"""The exports encode a row as predict does, however it is spelled and compiled."""

import ctypes
import json
import random
import subprocess
import unicodedata

import numpy as np
import pytest
from conftest import ratoon, ratoon_json
from tables import make_rows, predict, write_table
from test_columns_and_labels import many_categories
from test_export import ROWS, Row, compiled, days, onnx_answers

NETWORK = ["--kind", "network", "--generations", 30]


def built(model, *command):
    ratoon("export", model, "--format", "c", "-o", source := model.with_suffix(".c"))
    library = model.with_name(f"{len(list(model.parent.iterdir()))}.so")
    # It is linked apart, since a library that is linked with -ffast-math changes the whole process.
    subprocess.run([*command, "-c", "-fPIC", source, "-o", source.with_suffix(".o")], check=True)
    subprocess.run(["gcc", "-shared", source.with_suffix(".o"), "-o", library], check=True)
    return ctypes.CDLL(library)


def values_in_c(library, rows):
    library.ratoon_predict_row.restype = ctypes.c_double
    texts = [(ctypes.c_char_p * len(row))(*(cell.encode() for cell in row)) for row in rows]
    return [library.ratoon_predict_row(row) for row in texts]


def test_categories_are_matched_as_predict_matches_them(tmp_path):
    draw = random.Random(0)
    columns = [
        ["red", "Red", "grün", "a.b", "x y", "[", "", "unknown"],
        ["True", "False"],
        ["7", "0", "-0.5", "10", "$3", "12345678901234567891", "12345678901234567892"],
    ]
    rows = [[*map(draw.choice, columns), draw.random()] for _ in range(400)]
    table = write_table(tmp_path / "a", rows, list("abcy"))
    options = ["--regress", "--categories", "c", "--missing", "unknown", *NETWORK]
    ratoon("train", table, "-o", model := tmp_path / "m", *options)

    columns[0] += [
        "NA",
        "n/a",
        "?",
        "Null",
        "aXb",
        "re",
        "redd",
        unicodedata.normalize("NFD", "grün"),
    ]
    columns[1] += ["1", "0", "yes", "N", "1.0", "maybe", "", "NA"]
    columns[2] += ["07", "+7.00", ".0", "-.50", "0.5", "1", "100", "10.", "3", "-", "1" * 20]
    pads = ["", "", " ", "\t ", "\xa0", "\u3000"]

    def respelled(choices):
        text = draw.choice([str, str, str.upper, str.title])(draw.choice(choices))
        return draw.choice(pads) + text + draw.choice(pads)

    new = [list(map(respelled, columns)) for _ in range(1500)]
    given = write_table(tmp_path / "b", new, list("abc"))
    expected = [float(row[0]) for row in predict(model, given, "--allow-drift")[1:]]
    assert len(set(expected)) > 100
    assert values_in_c(compiled(model), new) == pytest.approx(expected, abs=1e-5)
    outputs, _ = onnx_answers(model, {"texts": np.array(new, object)})
    assert outputs[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "kind, least", [(["--generations", 40], 0.7), ([*NETWORK, "--generations", 300], 0.9)]
)
def test_codes_of_many_categories_are_learned_and_exported(tmp_path, kind, least):
    table = many_categories(tmp_path / "t.csv", 20000, 3)
    train = ["train", table, "-o", model := tmp_path / "m", *kind]
    assert "examples of 6 bytes" in ratoon(*train[:4], "--generations", 0).stderr
    assert ratoon_json(*train)["validation"]["accuracy"] > least
    rows = [line.split(",")[:3] for line in table.read_text().splitlines()[1:600]] + [["?"] * 3]
    given = write_table(tmp_path / "b", rows, ["x0", "x1", "x2"])
    expected = [int(row[0] == "True") for row in predict(model, given)[1:]]
    library = compiled(model, *[] if "network" in kind else ["--compact"])
    texts = [(ctypes.c_char_p * 3)(*(cell.encode() for cell in row)) for row in rows]
    assert [library.ratoon_predict_row(row) for row in texts] == expected
    if "network" in kind:
        outputs, metadata = onnx_answers(model, {"texts": np.array(rows, object)})
        assert list(outputs[0]) == expected and json.loads(metadata["texts"])[0] == "x0"
        ratoon("report", model, "-o", tmp_path / "r.html", "--data", table)


@pytest.fixture(scope="module", params=[["--generations", 20], NETWORK], ids=["program", "network"])
def prices(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prices")
    header = ["ID", "TypeID", "static cast", "Co await", "Site", "Price", "Kind"]
    rows = make_rows(400, 1)
    rows[7][1], rows[8][1] = "5000", "-70000"
    goal = ["--target", 6, "--regress", "--drop", 7, *request.param]
    ratoon("train", write_table(folder / "a", rows, header), "-o", folder / "m", *goal)
    answers = predict(folder / "m", write_table(folder / "b", ROWS, header))[1:]
    return folder / "m", [float(row[0]) for row in answers]


@pytest.mark.parametrize("command", ["gcc -Ofast", "g++ -O2 -xc++ -std=c++20 -Wall -Werror"])
def test_fast_math_and_cpp_give_the_same_answers(prices, command):
    function = built(prices[0], *command.split()).ratoon_predict_row
    function.restype = ctypes.c_double
    rows = [Row(float(row[1] or "nan"), row[2].encode(), days(row[3])) for row in ROWS]
    assert [function(ctypes.byref(row)) for row in rows] == pytest.approx(prices[1], abs=1e-3)


def test_wide_numbers_do_not_compile_with_a_narrow_double(prices):
    ratoon("export", prices[0], "--format", "c", "-o", source := prices[0].with_suffix(".c"))
    command = ["gcc", "-fsyntax-only", "-Ddouble=float", source]
    assert "needs_64_bit_double" in subprocess.run(command, capture_output=True, text=True).stderr
