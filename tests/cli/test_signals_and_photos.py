import ctypes
import json
import re
import resource
import subprocess

import numpy as np
import pseudo_code
import pytest
from conftest import BINARY, ratoon, ratoon_json
from patterns import photos, signals
from tables import predict
from test_export import compiled

SMALL = ["--size-price", 20]


def trained(folder, train, test, *options):
    np.savez(folder / "d", x_train=train[0], y_train=train[1], x_test=test[0], y_test=test[1])
    data = folder / "d.npz"
    return ratoon_json("train", data, "--test", data, "-o", folder / "m", *options)


def answers(folder):
    return [int(row[0]) for row in predict(folder / "m", folder / "d.npz")[1:]]


SIGNAL_FORMS = {
    "floats": lambda x: x,
    "channels first": lambda x: x.transpose(0, 2, 1).copy(),
    "flat": lambda x: x.reshape(len(x), -1),
    "int16": lambda x: (1000 * x).astype("i2"),
    "far from zero": lambda x: 1e-3 * x.astype("f8") + 52,
    "tiny": lambda x: 1e-20 * x,
}


@pytest.mark.parametrize("name", SIGNAL_FORMS)
def test_signals_are_learned_from_few_examples_and_run_alike_in_c(tmp_path, name):
    train, test = (
        (SIGNAL_FORMS[name](x), y) for x, y in (signals(n, 4, n, channels=3) for n in [40, 200])
    )
    if name == "floats":
        test[0][::3, :5], test[0][::4, 40:44], test[0][0], test[0][1, 9] = (
            np.nan,
            np.nan,
            np.nan,
            1e30,
        )
    result = trained(tmp_path, train, test, *SMALL)
    assert result["test"]["accuracy"] > 0.9
    library = compiled(tmp_path / "m", *["--compact"] * (name in ["int16", "flat"]))
    source = next(tmp_path.glob("*.c")).read_text()
    assert (name == "int16") == (not re.search(r"\b(float|double)\b(?! \*/)", source))
    found = [library.ratoon_predict_values(row.ctypes.data_as(ctypes.c_void_p)) for row in test[0]]
    assert found == answers(tmp_path)


def test_a_small_set_learns_from_all_its_rows_and_is_not_flattered(tmp_path):
    x, _ = signals(100, 2, 1)
    noise = np.random.default_rng(0).integers(0, 2, 100)
    result = trained(tmp_path, (x, noise), (x, noise))
    assert result["test"]["accuracy"] == 1 and result["test"]["trained_on"] == 100
    assert result["validation"]["examples"] == 100 and result["validation"]["accuracy"] < 0.68
    chances = np.array(predict(tmp_path / "m", tmp_path / "d.npz", "--probabilities")[1:], float)
    assert chances[:, 1:].max(axis=1).mean() < 0.8
    twice = trained(tmp_path, (np.tile(x, (2, 1)), np.tile(noise, 2)), (x, noise), *SMALL)
    assert twice["validation"]["accuracy"] < 0.68
    asked = trained(tmp_path, (x, noise), (x, noise), "--validation-share", 0.3, *SMALL)
    assert "by_twins" not in asked["validation"] and asked["test"]["trained_on"] < 85


def test_padded_signals_keep_their_channels_at_any_length(tmp_path):
    def ragged(count, longest):
        x, y = signals(count, 3, count, channels=2)
        x[np.arange(96) >= np.random.default_rng(1).integers(70, 85, (count, 1))] = np.nan
        return np.pad(x, [(0, 0), (0, 30), (0, 0)], constant_values=np.nan)[:, :longest], y

    for longest in [85, 96, 120]:
        assert (
            trained(tmp_path, ragged(45, 96), ragged(90, longest), *SMALL)["test"]["accuracy"] > 0.9
        )
    np.save(tmp_path / "long.npy", np.tile(ragged(9, 70)[0], (1, 2, 1)))
    assert (
        "9 of 9 signals are longer"
        in ratoon("predict", tmp_path / "m", tmp_path / "long.npy").stderr
    )


def test_only_the_planes_that_a_small_program_reads_are_exported(tmp_path):
    sets = signals(200, 3, 1, channels=6), signals(100, 3, 2, channels=6)
    result = trained(tmp_path, *sets, "--max-bytes", 330, "--max-steps", 5000, "--generations", 30)
    assert result["test"]["accuracy"] > 0.9 and result["figures"]["maps"] > 4
    said = ratoon("export", tmp_path / "m", "--format", "c", "-o", tmp_path / "e.c").stderr
    size, steps = map(int, re.search(r"has (\d+) bytes.* (\d+) steps", said).groups())
    assert size <= 330 and steps <= 5000
    assert 0 < int(re.search(r"define PLANES (\d+)", (tmp_path / "e.c").read_text())[1]) < 33


@pytest.mark.parametrize("form", [[], ["--compact"]])
def test_a_photos_maps_take_raw_bytes_everywhere(tmp_path, form):
    test = photos(60, 4, 2)
    assert trained(tmp_path, photos(80, 4, 1), test, *SMALL)["test"]["accuracy"] > 0.9
    expected = answers(tmp_path)
    library = compiled(tmp_path / "m", *form)
    assert [library.ratoon_predict(photo.tobytes()) for photo in test[0]] == expected
    assert ratoon("run", tmp_path / "m", stdin=test[0][0].tobytes()).stdout[2] == expected[0]


def test_the_pseudo_code_of_maps_gives_the_models_answer(tmp_path):
    test = photos(2, 3, 2)
    trained(tmp_path, photos(60, 3, 1), test, "--size-price", 200)
    ratoon("export", tmp_path / "m", "--format", "bytecode", "-o", tmp_path / "m.bin")
    text = ratoon("decompile", tmp_path / "m.bin").stdout.decode()
    assert "product_1[" in text
    assert pseudo_code.run(text, [test[0][0].tobytes()])[2] == answers(tmp_path)[0]


@pytest.mark.parametrize("make", [signals, photos])
def test_a_model_of_maps_goes_on_from_itself_and_has_a_report(tmp_path, make):
    sets = make(60, 3, 1), make(60, 3, 2)
    first = trained(tmp_path, *sets, *SMALL)
    (tmp_path / "m").rename(tmp_path / "first")
    more = make(200, 3, 3), sets[1]
    same = trained(tmp_path, *more, "--start-from", tmp_path / "first", "--generations", 0)
    assert same["test"]["confusion"] == first["test"]["confusion"]
    assert same["figures"]["maps"] > 20 and same["validation"]["accuracy"] > 0.8
    ratoon("report", tmp_path / "m", "-o", tmp_path / "r.html", "--data", tmp_path / "d.npz")
    page = re.search(r'id="report"[^>]*>(.*?)</script>', (tmp_path / "r.html").read_text(), re.S)
    assert "clamp(" in json.dumps(json.loads(page.group(1)))


def test_a_forecast_is_not_buried_under_maps(tmp_path):
    series = np.random.default_rng(0).normal(size=3000)
    for time in range(1, len(series)):
        series[time] += 0.9 * series[time - 1]
    rows = np.lib.stride_tricks.sliding_window_view(series, 33)
    sets = [(part[:, :-1], part[:, -1]) for part in (rows[:2000:2], rows[2000:])]
    assert trained(tmp_path, *sets, "--regress", "--generations", 30)["test"]["rmse"] < 1.15


def test_shifted_and_flipped_signals_are_still_learned(tmp_path):
    sets = signals(40, 4, 1), signals(100, 4, 2)
    assert trained(tmp_path, *sets, "--shift", 5, "--flip", *SMALL)["test"]["accuracy"] > 0.9


def test_large_pictures_take_little_more_memory_than_themselves(tmp_path):
    x, y = photos(12, 2, 1, side=640)
    np.savez(tmp_path / "d", x=x, y=y)
    # A block of 256 lanes alone would take 315 MB.
    limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (300 << 20, 300 << 20))  # noqa: E731
    command = [BINARY, "train", tmp_path / "d.npz", "-o", tmp_path / "m", "--threads", "1"]
    subprocess.run([*command, "--size-price", "20"], check=True, preexec_fn=limit)
    assert answers(tmp_path) == list(y)
