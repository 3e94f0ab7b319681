import ctypes
import datetime
import json
import random
import re
import subprocess

import numpy as np
import onnxruntime
import pytest
from conftest import ROOT, pattern_images, ratoon, refusal, write_idx
from tables import make_rows, predict, write_table
from test_decompile import random_source

STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
NETWORK = ["--kind", "network", "--generations", 60]
IMAGES, LABELS = pattern_images(300, 12, range(5), 1, noise=250)
ROWS = [*make_rows(300, 2), ["0", "", "mauve", "", "", "1", "tame"]]
ROWS += [["0", "1e9", "RED", "1901-01-01", "", "1", "tame"]]


def compiled(model, *options):
    """Exports a model, builds it with no library at all, and loads it."""
    source = model.with_name(f"c{len(list(model.parent.iterdir()))}.c")
    ratoon("export", model, "--format", "c", "-o", source, *options)
    library = source.with_suffix(".so")
    flags = ["-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,--no-undefined"]
    subprocess.run(["gcc", *STRICT, *flags, source, "-o", library], check=True)
    subprocess.run(["g++", "-fsyntax-only", "-xc++", source.with_suffix(".h")], check=True)
    return ctypes.CDLL(library)


def onnx_answers(model, feeds):
    ratoon("export", model, "--format", "onnx", "-o", model.with_suffix(".onnx"))
    session = onnxruntime.InferenceSession(model.with_suffix(".onnx"))
    return session.run(None, feeds), session.get_modelmeta().custom_metadata_map


def train_on_array(folder, array, *options, labels=LABELS):
    np.save(folder / "x.npy", array)
    np.save(folder / "y.npy", labels)
    ratoon("train", folder / "x.npy", "--labels", folder / "y.npy", "-o", folder / "m", *options)
    return folder / "m", [int(row[0]) for row in predict(folder / "m", folder / "x.npy")[1:]]


@pytest.mark.parametrize("form", [[], ["--compact"]])
def test_a_program_in_c_uses_only_integers_and_agrees_with_predict(tmp_path, form):
    model, expected = train_on_array(tmp_path, IMAGES, "--generations", 5)
    library = compiled(model, "--prefix", "digit", *form)
    assert not re.search(r"\b(float|double)\b(?! \*/)", next(tmp_path.glob("*.c")).read_text())
    scores = (ctypes.c_int32 * 5)()
    for image, answer in zip(IMAGES, expected, strict=True):
        library.digit_scores(image.tobytes(), scores)
        assert library.digit_predict(image.tobytes()) == answer == np.argmax(scores)


@pytest.mark.parametrize(
    "options",
    [
        "--hidden none",
        "--hidden 9,7 --activation tanh",
        "--activation sigmoid --weights int8",
        "--activation sign --weights ternary",
        "--activation step --optimizer ga --population 5 --predictor vote --weights int8",
    ],
)
def test_a_network_in_c_and_onnx_agrees_with_predict(tmp_path, options):
    model, expected = train_on_array(tmp_path, IMAGES, *NETWORK, *options.split())
    library = compiled(model)
    assert [library.ratoon_predict(image.tobytes()) for image in IMAGES] == expected
    (picks, chances), _ = onnx_answers(model, {"input": IMAGES})
    assert list(picks) == expected
    ours = np.array(predict(model, tmp_path / "x.npy", "--probabilities")[1:], float)
    np.testing.assert_allclose(chances, ours[:, 1:], atol=1e-4)


@pytest.mark.parametrize("dtype", [np.int16, np.float32])
@pytest.mark.parametrize("learner", [["--lineages", 1], ["--size-price", 50]])
def test_a_signal_is_encoded_in_c(tmp_path, dtype, learner):
    windows = ((IMAGES.reshape(300, 48, 3) - 100.0) * [0.1, 7, 90]).astype(dtype)
    model, expected = train_on_array(tmp_path, windows, "--generations", 5, *learner)
    library = compiled(model)
    assert [library.ratoon_predict_values(window.tobytes()) for window in windows] == expected
    assert (" float " in next(tmp_path.glob("*.c")).read_text()) == (dtype == np.float32)


class Row(ctypes.Structure):
    _fields_ = [("mass", ctypes.c_float), ("colour", ctypes.c_char_p), ("day", ctypes.c_double)]


def days(text):
    return (datetime.date.fromisoformat(text) - datetime.date(1970, 1, 1)).days if text else np.nan


@pytest.mark.parametrize("kind", [["--generations", 20], NETWORK])
@pytest.mark.parametrize("regress", [False, True])
def test_a_table_is_encoded_in_c_and_onnx(tmp_path, kind, regress):
    header = ["ID", "int", '*/ "??/ $x\\', "Seen on", "Site", "Price", "Kind"]
    train = write_table(tmp_path / "a", make_rows(400, 1), header)
    goal = ["--target", 6, "--regress", "--drop", 7] if regress else ["--drop", 6]
    ratoon("train", train, "-o", model := tmp_path / "m", *kind, *goal)
    answers = [row[0] for row in predict(model, write_table(tmp_path / "b", ROWS, header))[1:]]
    expected = [float(a) if regress else ["Wild one", "tame"].index(a) for a in answers]

    function = compiled(model).ratoon_predict_row
    function.restype = ctypes.c_double if regress else ctypes.c_int
    rows = [Row(float(row[1] or "nan"), row[2].encode(), days(row[3])) for row in ROWS]
    assert [function(ctypes.byref(row)) for row in rows] == pytest.approx(expected, abs=1e-3)
    if kind == NETWORK:
        numbers = np.array([[float(row[1] or "nan"), days(row[3])] for row in ROWS])
        texts = np.array([[row[2].lower()] for row in ROWS], object)
        outputs, metadata = onnx_answers(model, {"numbers": numbers, "texts": texts})
        assert outputs[0] == pytest.approx(expected, abs=1e-3)
        assert json.loads(metadata["numbers"]) == ["int", "Seen on"]


def model_of(source, folder):
    """A model whose program is this source, with 256 classes."""
    (folder / "s.rasm").write_text(source)
    inputs = np.random.default_rng(0).integers(0, 12, (256, 8), np.uint8)
    start = ["--evolve", "whole", "--start-from", folder / "s.rasm", "--generations", 0]
    write_idx(folder / "images", inputs)
    write_idx(folder / "labels", np.arange(256))
    ratoon("train", folder / "images", "-o", folder / "m", *start, "--population", 2)
    return folder / "m", inputs


def test_any_program_in_c_agrees_with_predict(tmp_path):
    """The last strand hashes the products and votes of random ones."""
    reads = "".join(f"bind {tag}\neach\nswap r0\nmul 31\ngather r0\nend\n" for tag in range(8))
    last = f'.strand\n{reads}tallies 6\neach\ngather r0\nend\nload r0\nsay "RT"\nemit\noutput'
    compared = 0
    for seed in range(24):
        source = random_source(random.Random(seed))
        source = re.sub("output|poke|own", "nop", re.sub("while|times", "repeat 2, 1", source))
        try:
            model, inputs = model_of(f"{source}\n{last}", tmp_path)
        except AssertionError as error:
            assert "dead" in str(error)  # It takes more steps than a founder may.
            continue
        expected = [int(row[0]) for row in predict(model, tmp_path / "images")[1:]]
        library = compiled(model)
        assert [library.ratoon_predict(row.tobytes()) for row in inputs] == expected, seed
        compared += 1
    assert compared >= 8


def test_loops_on_values_are_exported_but_data_as_code_is_not(tmp_path):
    ending = 'say "RT"\nemit\noutput'
    model, inputs = model_of(f"load @0\nwhile\ngather r0\nsub 1\nend\nload r0\n{ending}", tmp_path)
    library = compiled(model)
    assert [library.ratoon_predict(row.tobytes()) for row in inputs] == [
        sum(range(row[0] + 1)) for row in inputs
    ]
    export = ["export", model, "--format", "c", "-o", tmp_path / "e.c"]
    assert "compact form takes only voters" in refusal(*export, "--compact")
    model_of(f"own\nexec\n{ending}", tmp_path)
    assert "runs data as code" in refusal(*export)


def test_export_states_the_limits_and_overwrites_no_foreign_header(tmp_path):
    limits = ["--max-bytes", 200, "--max-steps", 300]
    model, _ = train_on_array(tmp_path, IMAGES, "--generations", 20, *limits)
    export = ["export", model, "--format", "c", "-o", tmp_path / "e.c"]
    size, steps = re.search(r"has (\d+) bytes.* (\d+) steps", ratoon(*export).stderr).groups()
    assert 100 < int(size) <= 200 and int(steps) <= 300
    trace = ratoon("run", model, "--trace", stdin=IMAGES[0].tobytes()).stderr
    assert len(trace.splitlines()) <= int(steps)
    ratoon(*export)
    (tmp_path / "e.h").write_text("mine")
    assert "that Ratoon wrote" in refusal(*export)
    assert "prefix" in refusal(*export, "--prefix", "a b")
    assert "only a network" in refusal("export", model, "--format", "onnx", "-o", tmp_path / "o")


@pytest.mark.parametrize("form", [[], ["--compact"]])
def test_a_cortex_m_gives_the_same_answers(tmp_path, form):
    model, expected = train_on_array(tmp_path, IMAGES, "--generations", 5)
    ratoon("export", model, "--format", "c", "-o", tmp_path / "model.c", *form)
    (tmp_path / "inputs").write_bytes(IMAGES[:40].tobytes())
    command = [ROOT / "examples/cortex_m/run", tmp_path / "model.c", tmp_path / "inputs"]
    output = subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout
    assert [int(word) for word in re.findall(r"^class (\d+)", output, re.M)] == expected[:40]
    figures = dict(re.findall(r"^(flash|stack|instructions) (\d+)", output, re.M))
    assert len(figures) == 3 and all(int(figure) > 20 for figure in figures.values())
