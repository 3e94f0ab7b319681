"""A model reads new data as its training data was written, and refuses what is unlike that."""

import datetime
import random

import numpy as np
import pytest
from conftest import ROOT, pattern_images, ratoon, ratoon_json, refusal
from tables import predict

DRAW = random.Random(0)
UNIFORM = [DRAW.random() for _ in range(300)]


def write(path, *lines):
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def trained(folder, lines, *options):
    table = write(folder / "train.csv", *lines)
    ratoon("train", table, "-o", folder / "m", "--generations", 12, *options)
    return folder / "m"


def answers(model, *lines, options=()):
    return [row[0] for row in predict(model, write(model.with_name("new"), *lines), *options)[1:]]


def notes(model, *lines):
    return ratoon("predict", model, write(model.with_name("new"), *lines)).stderr


def refused(model, *lines):
    return refusal("predict", model, write(model.with_name("new"), *lines))


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def test_marks_are_those_of_training_unless_the_file_shows_others(tmp_path):
    rows = [f"{german(2000 * x)};{'big' if x > 0.5 else 'small'}" for x in UNIFORM]
    model = trained(tmp_path, ["amount;y", *rows])
    assert answers(model, "amount;k", "1.500;1", "20;1") == ["big", "small"]
    assert answers(model, "1.500") == answers(model, "amount", "1500,5") == ["big"]
    assert answers(model, "1,500") == answers(model, "1,5", "")[:1] == ["small"]
    assert answers(model, "amount", "1.500", "1700.25") == ["small", "big"]
    assert answers(model, "1.500", options=["--decimal", "point"]) == ["small"]

    rows = [f"{2000 * x:.2f},{'big' if x > 0.5 else 'small'}" for x in UNIFORM]
    model = trained(tmp_path, ["amount,y", *rows])
    assert answers(model, "amount,k", '"1,500",1') == ["big"]
    assert answers(model, "amount;k", "1,500;1") == ["small"]


@pytest.mark.parametrize("form, first", [("%d/%m/%Y", "late"), ("%m/%d/%Y", "early")])
def test_the_order_of_dates_is_that_of_training(tmp_path, form, first):
    days = [datetime.date(2021, 1, 1) + datetime.timedelta(int(365 * x)) for x in UNIFORM]
    rows = [f"{day:{form}},{'late' if day.month > 6 else 'early'}" for day in days]
    model = trained(tmp_path, ["day,y", *rows])
    assert answers(model, "day", "02/11/2021") == answers(model, "02/11/21") == [first]
    assert answers(model, "day", "02/11/2021", "25/01/2021") == ["late", "early"]


def test_years_of_two_digits_keep_their_century(tmp_path):
    years = [1935 + int(70 * x) for x in UNIFORM]
    rows = [f"15/03/{year % 100:02},{'old' if year < 1975 else 'young'}" for year in years]
    model = trained(tmp_path, ["born,y", *rows])
    born = ["01/02/40", "1940-02-01", "01/02/68", "01/02/03", "2003-02-01"]
    assert [answers(model, day)[0] for day in born] == ["old"] * 3 + ["young"] * 2


def test_a_row_of_words_is_no_header(tmp_path):
    words = [(DRAW.choice(["red", "green", "blue"]), DRAW.choice("sml")) for _ in range(200)]
    model = trained(tmp_path, [f"{a},{b},{'yes' if a == 'red' else 'no'}" for a, b in words])
    assert answers(model, "red,s", "blue,m", "green,l") == ["yes", "no", "no"]
    assert answers(model, "red,s") == answers(model, "red,xl") == answers(model, "red,") == ["yes"]
    assert len(answers(model, "red,", "mauve,", ",s", "blue,m")) == 4
    assert answers(model, "colour,size", *["red,s"] * 9) == ["yes"] * 9
    assert "--header" in refused(model, "colour,size", "red,s")


def test_empty_rows_get_answers(tmp_path):
    rows = [f"{x:.3f},{DRAW.random():.3f},{'hi' if x > 0.5 else 'lo'}" for x in UNIFORM]
    model = trained(tmp_path, ["a,b,y", *rows])
    (empty,) = answers(model, "a,b", ",")
    assert answers(model, "a,b", "0.9,0.1", ",", "", "0.1,0.1") == ["hi", empty, "lo"]
    assert answers(model, ",", "0.9,", "0.1,0.1", ",") == [empty, "hi", "lo", empty]
    assert answers(model, ",") == [empty]
    assert len(answers(model, "0,1", "0,1", "1,0")) == 3

    model = trained(tmp_path, ["a,b,y", *rows], "--drop", "b")
    (empty,) = answers(model, "a", '""')
    assert answers(model, "a", "0.9", "", "0.1", "") == ["hi", empty, "lo"]
    assert answers(model, "a\r\r", "0.9\r\r", "0.1\r\r") == ["hi", "lo"]


def test_empty_rows_keep_their_labels_from_another_file(tmp_path):
    rows = ["," if i % 10 == 0 else f"{x:.3f},1" for i, x in enumerate(UNIFORM)]
    labels = write(tmp_path / "y", *("hi" if x > 0.5 else "lo" for x in UNIFORM))
    model = trained(tmp_path, ["a,b", *rows], "--labels", labels)
    result = ratoon_json("eval", model, tmp_path / "train.csv", "--labels", labels)
    assert result["examples"] == 300 and result["accuracy"] > 0.9


TRUTHS = [("False", "True"), ("no", "yes"), ("0", "1"), ("N", "Y"), ("0.0", "1.0")]


@pytest.mark.parametrize("taught", [[pair] for pair in TRUTHS[:4]] + [TRUTHS])
def test_truths_are_one_kind_of_column(tmp_path, taught):
    rows = [
        f"{DRAW.choice(taught)[x > 0.5]},{DRAW.random():.3f},{['No', 'Yes'][x > 0.5]}"
        for x in UNIFORM
    ]
    model = trained(tmp_path, ["smoker,n,ill", *rows])
    for no, yes in TRUTHS:
        assert answers(model, "smoker,n", f"{no},.5", f"{yes},.5") == ["No", "Yes"]
        labelled = write(tmp_path / "new", "smoker,n,ill", f"{no},.5,{no}", f"{yes},.5,{yes}")
        assert ratoon_json("eval", model, labelled)["confusion"] == [[1, 0], [0, 1]]


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    rows = [
        f"{150 + 50 * x:.1f},{100 * DRAW.random():.2f},{1990 + i % 30},{DRAW.choice('NSEW')},"
        f"{'tall' if x > 0.5 else 'short'}"
        for i, x in enumerate(UNIFORM)
    ]
    return trained(tmp_path_factory.mktemp("people"), ["height,share,year,side,y", *rows])


def batch(height=1.0, share=1.0, year=2000, side="N", count=40):
    rows = [f"{(150 + 50 * x) * height},{100 * (1 - x) * share},{year},{side}" for x in UNIFORM]
    return ["height,share,year,side", *rows[:count]]


@pytest.mark.parametrize(
    "change", [{"height": 0.01}, {"height": 10}, {"share": 0.01}, {"side": "north"}]
)
def test_a_column_that_is_mostly_unlike_training_is_refused(people, change):
    (name,) = change
    assert f"column '{name}'" in refused(people, *batch(**change))
    assert len(answers(people, *batch(**change), options=["--allow-drift"])) == 40


def test_a_few_odd_values_are_counted_and_answered(people):
    said = notes(people, *batch(), "1.8,5,2000,north", "170,5,2000,south")
    assert "'side': 2 of 42 cells" in said and "'height': 1 of 42 numbers" in said
    assert "'side' is missing in all 40 rows" in notes(people, *batch(side="NA"))
    assert "all empty: 1" in notes(people, *batch(), ",,,")
    assert "1 of 1 cells" in notes(people, *batch(side="north", count=1))


def test_ordinary_batches_get_no_note(people):
    assert notes(people, *batch(year=2031)) == notes(people, *batch(share=0)) == ""
    assert notes(people, *batch(share=0.01, count=3)) == ""
    assert notes(people, *(f"170,{i / 20},2000,N" for i in range(1, 20))) == ""


def test_a_column_of_mostly_rare_texts_may_have_many_unseen_ones(tmp_path):
    rows = [f"{x:.3f},{f'town {i}' if i % 4 else 'Rome'},{x > 0.5}" for i, x in enumerate(UNIFORM)]
    model = trained(tmp_path, ["x,town,y", *rows])
    new = [f"0.9,{f'city {i}' if i % 4 else 'Rome'}" for i in range(100)]
    assert "75 of 100" in notes(model, *new)
    assert "'town'" in refused(model, "x,town", *(row.upper() + "!" for row in new))


@pytest.mark.parametrize(
    "taught, given",
    [
        (lambda x: x, lambda x: x / 255),
        (lambda x: x, lambda x: (x / 255).round().astype(np.uint8)),
        (lambda x: (x > 128).astype(np.uint8), lambda x: x),
        (lambda x: x.astype(np.float32), lambda x: x / 255),
        (lambda x: x / 255, lambda x: x),
    ],
)
def test_pictures_on_another_scale_are_refused(tmp_path, taught, given):
    images, labels = pattern_images(200, 8, [0, 1], 1)
    np.savez(tmp_path / "a.npz", x=taught(images), y=labels)
    ratoon("train", tmp_path / "a.npz", "-o", model := tmp_path / "m", "--generations", 1)
    np.save(tmp_path / "b.npy", given(images))
    assert "another scale" in refusal("predict", model, tmp_path / "b.npy")
    for fine in [images[:1], images[:5] // 5, 0 * images[:5]]:
        np.save(tmp_path / "b.npy", taught(fine))
        assert len(predict(model, tmp_path / "b.npy")) == len(fine) + 1
    assert "nothing but 0" in ratoon("predict", model, tmp_path / "b.npy").stderr


def test_a_model_of_format_1_answers_whatever_it_is_given(tmp_path):
    header, *rows = (ROOT / "tests/stored/table.csv").read_text().splitlines()
    new = write(
        tmp_path / "new", header, *(row.replace("red", "rot") for row in rows if "red" in row)
    )
    result = ratoon("predict", ROOT / "tests/stored/table-program", new)
    assert "unseen category" in result.stderr and len(result.stdout.splitlines()) > 9
