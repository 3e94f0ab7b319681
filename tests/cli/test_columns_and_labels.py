"""What training makes of columns, labels and files that are easy to misread."""

import random
import subprocess

import numpy as np
import pandas as pd
import pytest
from conftest import BINARY, ratoon, ratoon_json, refusal
from tables import predict
from test_new_data import UNIFORM, answers, refused, trained, write

DRAW = random.Random(1)


def said(folder, lines, *options):
    table = write(folder / "train.csv", *lines)
    return ratoon("train", table, "-o", folder / "m", "--generations", 0, *options).stderr


def refused_training(folder, lines, *options):
    return refusal("train", write(folder / "train.csv", *lines), "-o", folder / "m", *options)


def classes_of(folder):
    result = ratoon_json("eval", folder / "m", folder / "train.csv")
    return {entry["label"]: entry["examples"] for entry in result["classes"]}


def labelled(labels):
    return ["x,y", *(f"{x:.4f},{labels[i % len(labels)]}" for i, x in enumerate(UNIFORM))]


@pytest.mark.parametrize(
    "labels, note",
    [
        (["1.1", "1.10", "1.2"], "'1.1', '1.10' are 2 classes"),
        (["9007199254740992", "9007199254740993"], ""),
        (["01", "1", "2"], "'01', '1' are 2 classes"),
        (["BASIC", "basic.", "pro"], "'BASIC', 'basic.' are 2 classes"),
        (["EU", "NA", "APAC"], "'NA' is a class"),
        (["Europe", "NA", "Asia"], "'NA' is a class"),
    ],
)
def test_each_spelling_is_a_class(tmp_path, labels, note):
    assert note in said(tmp_path, labelled(labels))
    assert classes_of(tmp_path) == dict.fromkeys(labels, 300 // len(labels))


def test_a_whole_number_with_a_point_is_the_same_class(tmp_path):
    assert "'1.0' as '1'" in said(tmp_path, labelled(["0", "1", "1.0"]))
    assert classes_of(tmp_path) == {"0": 100, "1": 200}
    said(tmp_path, labelled(["1.1", "1.10", "1.2"]), "--classes", "1.1,1.2")
    assert classes_of(tmp_path) == {"1.1": 100, "1.2": 100}


def test_long_integers_in_an_array_are_distinct_labels(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.eye(2)[[0, 1] * 20], y=np.array([0, 1] * 20) + 2**60)
    ratoon("train", tmp_path / "a.npz", "-o", tmp_path / "m", "--generations", 5)
    assert predict(tmp_path / "m", tmp_path / "a.npz")[1:3] == [[f"{2**60}"], [f"{2**60 + 1}"]]


def test_na_is_a_missing_label_where_it_is_unlike_the_classes(tmp_path):
    for labels in [["yes", "no", "NA"], ["1", "2", "NA"], ["cat", "dog"] * 14 + ["cat", "NA"]]:
        assert "'NA' as missing" in said(tmp_path, labelled(labels))
        assert len(classes_of(tmp_path)) == 2
    said(tmp_path, labelled(["yes", "no", "NA"]), "--classes", "yes,no,NA")
    assert "NA" in classes_of(tmp_path)
    said(tmp_path, labelled(["EU", "AS", "NA"]), "--missing", "NA")
    assert "NA" not in classes_of(tmp_path)


def test_eval_prints_no_control_characters(tmp_path):
    said(tmp_path, labelled(["\x1b[2Ja", "\x9b31mb\x7f"]))
    for form in [[], ["--json"]]:
        result = ratoon("eval", tmp_path / "m", tmp_path / "train.csv", *form)
        assert (result.stdout.decode() + result.stderr).replace("\n", "").isprintable()
    assert "\x1b[2Ja" in classes_of(tmp_path)


@pytest.mark.parametrize("kind", ["program", "network"])
@pytest.mark.parametrize("sign", [1, -1])
def test_rare_extremes_are_told_from_ordinary_numbers(tmp_path, kind, sign):
    rows = [f"{sign * DRAW.uniform(1, 500):.2f},{i % 24},ok" for i in range(20000)]
    rows[::1000] = [f"{sign * DRAW.uniform(5e4, 9e4):.2f},{i},fraud" for i in range(20)]
    table = write(tmp_path / "t.csv", "amount,hour,y", *rows)
    ratoon("train", table, "-o", tmp_path / "m", "--kind", kind)
    assert ratoon_json("eval", tmp_path / "m", table)["confusion"] == [[20, 0], [0, 19980]]


@pytest.mark.parametrize(
    "cell, verdict",
    [
        (lambda x: f"{2000 + int(240 * x) // 12}-{int(240 * x) % 12 + 1:02}", "dates"),
        (lambda x: f"2020-01-05 {int(24 * x):02}:{int(1440 * x) % 60:02}:00 CEST", "dates"),
        (
            lambda x: f"1/25/2020 {int(24 * x) % 12 or 12}:00:{x * 9:06.3f} {'AP'[x > 0.5]}M",
            "dates",
        ),
        (lambda x: f"{40 + 60 * x:.1f} kg", "numbers in 'kg'"),
        (lambda x: f"{60 * x - 20:.1f}°C", "numbers in '°C'"),
    ],
)
@pytest.mark.parametrize("header", [["v,y"], []])
def test_months_zones_and_units_are_read(tmp_path, cell, verdict, header):
    rows = [*header, *(f"{cell(x)},{'ab'[x > 0.5]}" for x in UNIFORM)]
    assert f": {verdict}\n" in said(tmp_path, rows)
    model = trained(tmp_path, rows)
    assert [answers(model, cell(x))[0] for x in [0.05, 0.3, 0.7, 0.95]] == list("aabb")


def test_another_unit_than_in_training_is_refused(tmp_path):
    model = trained(tmp_path, ["w,y", *(f"{40 + 60 * x:.1f} kg,{'ab'[x > 0.5]}" for x in UNIFORM)])
    assert answers(model, "w", "45", "95kg") == ["a", "b"]
    assert "line 2, column 'w': '95 lb' is not a number in 'kg'" in refused(model, "w", "95 lb")


@pytest.mark.parametrize(
    "cell",
    [
        lambda x: f"{100 * x:.1f} {DRAW.choice(['kg', 'lb'])}",
        lambda x: f"{DRAW.choice(['', '<'])}{x:.3f}",
        lambda x: f"USD {100 * x:.2f}",
        lambda x: f"{2000 + int(9 * x)}-W{DRAW.randint(1, 52):02}",
        lambda x: f"{DRAW.randint(1, 28)}. März {2000 + int(9 * x)}",
        lambda x: f"{int(9 * x)}h {DRAW.randint(0, 59)}m",
    ],
)
def test_amounts_and_dates_that_cannot_be_read_are_refused(tmp_path, cell):
    rows = ["v,x,y", *(f"{cell(x)},{x:.3f},{'ab'[x > 0.5]}" for x in UNIFORM)]
    assert "column 'v'" in refused_training(tmp_path, rows)
    said(tmp_path, rows, "--categories", "v")


@pytest.mark.parametrize(
    "form", ["C{0}", "{0}{1}", "INV-2019-{0:04}", "555-{0:04}", "10.0.{0}.7", "Room {0}", "E{0}.9"]
)
def test_codes_are_categories(tmp_path, form):
    rows = [f"{form.format(i % 50, 'ABC'[i % 3])},{x:.3f},{x > 0.5}" for i, x in enumerate(UNIFORM)]
    assert "0 categories" in said(tmp_path, ["v,x,y", *rows], "--validation-share", 0)


def test_a_year_that_counts_up_is_an_input(tmp_path):
    rows = [f"{1960 + i},{DRAW.random():.3f},{3 * i + DRAW.random():.2f}" for i in range(65)]
    model = trained(tmp_path, ["when,noise,sales", *rows], "--regress", "--generations", 60)
    assert ratoon_json("eval", model, tmp_path / "train.csv")["r2"] > 0.97


def test_a_frames_index_is_no_input(tmp_path):
    part = pd.DataFrame({"x": UNIFORM[:8], "y": list("ab") * 4})
    joined = pd.concat([part, part])
    for text in [
        part.to_csv(),
        joined.to_csv(),
        joined.reset_index().to_csv(index=False),
        joined.rename_axis("Unnamed: 0").to_csv(),
    ]:
        assert "left out: it is a data frame's index" in said(tmp_path, text.splitlines())
    assert "left out" not in said(tmp_path, part.to_csv().splitlines(), "--keep", 1)


@pytest.mark.parametrize(
    "header",
    [
        "0,1,2,3,4",
        "0,1,2,3,0",
        "400,450,500,550,label",
        "2019,2021,2022,2025,0",
        "2019-01,2019-02,2019-03,2019-04,y",
    ],
)
def test_a_header_of_numbers_is_a_header(tmp_path, header):
    labels = "ab" if "label" in header else "01"
    rows = [",".join(f"{DRAW.random():.3f}" for _ in range(4)) + "," + y for y in labels * 50]
    if header.startswith("2019,"):
        assert "--header" in refused_training(tmp_path, [header, *rows])
        return
    said(tmp_path, [header, *rows])
    assert classes_of(tmp_path) == dict.fromkeys(labels, 50)
    assert (
        len(answers(tmp_path / "m", header, rows[0])) == len(answers(tmp_path / "m", rows[0])) == 1
    )


def test_a_first_row_with_a_label_of_its_own_may_be_a_header(tmp_path):
    rows = ["0.5,0.25,label", *(f"{x:.3f},{1 - x:.3f},{'ab'[x > 0.5]}" for x in UNIFORM)]
    assert "line 1: 'label' occurs nowhere else" in refused_training(tmp_path, rows)
    assert "in 2 classes" in said(tmp_path, rows, "--header", "yes")


@pytest.mark.parametrize(
    "cause, lines",
    [
        ("ARFF", ["% Iris", "@RELATION iris", "@ATTRIBUTE a NUMERIC", "@DATA", "1,2,a", "2,3,b"]),
        (".ts", ["#Made up", "@problemName toy", "@data", "0.1,1.1:up", "3.1,2.1:down"]),
        ("LibSVM", ["+1 1:0.5 3:1", "-1 2:-0.25", "-1", "+1 1:1 2:1 # note"]),
        ("JSON", ['{"a": 1, "y": "u"}', '{"a": 2, "y": "v"}']),
        ("40 different labels in 40 rows", ["x,y", *(f"0.{i},n{i}" for i in range(40))]),
    ],
)
def test_other_formats_are_named(tmp_path, cause, lines):
    assert cause in refused_training(tmp_path, lines)


def test_other_binary_formats_are_named(tmp_path):
    frame = pd.DataFrame({"x": UNIFORM})
    for cause, save in [("Parquet", frame.to_parquet), ("Feather", frame.to_feather)]:
        save(tmp_path / "t")
        assert cause in refusal("train", tmp_path / "t", "-o", tmp_path / "m")


def many_categories(path, rows, columns):
    """The label hangs on a random half of the first column's 300 categories."""
    codes = np.random.default_rng(0).integers(0, 300, (rows, columns))
    is_hot = np.random.default_rng(1).random(300) < 0.5
    frame = "c" + pd.DataFrame(codes).add_prefix("x").astype(str)
    frame.assign(y=is_hot[codes[:, 0]]).to_csv(path, index=False)
    return path


def test_many_categories_take_little_memory(tmp_path):
    table = many_categories(tmp_path / "t.csv", 20000, 100)
    # A process starts with its parent's peak, so a small one must stand between.
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    measure += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    command = [BINARY, "train", table, "-o", tmp_path / "m", "--generations", "1"]
    peak = subprocess.run(["python3", "-c", measure, *command], check=True, capture_output=True)
    assert int(peak.stdout) * 1024 < 4 * table.stat().st_size + 200e6
