"""--reject and --one-class."""

import numpy as np
import pandas as pd
import pytest
from conftest import pattern_images, ratoon, ratoon_json, refusal
from recordings import CHANNELS, call, motion, people, predictions, write_logs, write_wav

WINDOWS = ["--window", 50, "--group-by", r"person\d+"]
QUICK = ["--generations", 5, "--size-price", 20]


def rejected(rows):
    assert all(
        (float(row["novelty_score"]) > 1) == (row["prediction"] in ("unknown", "anomaly"))
        for row in rows
    )
    return np.mean([float(row["novelty_score"]) > 1 for row in rows])


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    people(folder / "train", count=8)
    people(folder / "test", count=4, seed=100)
    write_logs(folder / "test", {"person9_run0.csv": motion(["jump"], seed=99)})
    return folder


@pytest.fixture(scope="module", params=[[], ["--one-class"]], ids=["classes", "one-class"])
def guard(request, logs, tmp_path_factory):
    path = tmp_path_factory.mktemp("guard") / "m"
    ratoon("train", logs, "-o", path, "--reject", 0.05, *WINDOWS, *QUICK, *request.param)
    return path


def test_a_new_activity_is_rejected_and_known_ones_are_not(guard, logs):
    scores = ratoon_json("eval", guard, logs)
    assert scores["false_alarms"] <= 0.07
    assert scores["novel_rejected"] == 1 and scores["novelty_auc"] > 0.99
    assert [each["label"] for each in scores["labels"] if each["is_novel"]] == ["jump"]
    assert "jump (not trained on)" in ratoon("eval", guard, logs).stdout.decode()


@pytest.mark.parametrize("value", [0.0, 0.02, 1e6, np.nan])
@pytest.mark.parametrize("channels", [CHANNELS, ["ay"]], ids=["all", "one"])
def test_a_dead_or_stuck_sensor_is_rejected(guard, tmp_path, channels, value):
    if channels == CHANNELS and np.isnan(value):
        value = -1.0  # Rows with no value at all are a gap.
    log = motion(["rest", "walk"], seed=7).assign(**dict.fromkeys(channels, value))
    assert rejected(predictions(guard, write_logs(tmp_path, {"a.csv": log}))) == 1


def test_data_of_only_a_new_kind_or_without_labels_is_evaluated(guard, tmp_path):
    log = motion(["jump"], seed=5)
    write_logs(tmp_path, {"new/a.csv": log, "bare/jump/a.csv": log.drop(columns="activity")})
    for name in ["new", "bare"]:
        assert ratoon_json("eval", guard, tmp_path / name)["rejected"] == 1


@pytest.mark.parametrize("options", [[], ["--one-class"]])
def test_threads_and_resuming_do_not_change_the_model(logs, tmp_path, options):
    command = ["train", logs, "--reject", 0.1, *WINDOWS, "--size-price", 20, *options]
    ratoon(*command, "-o", tmp_path / "a", "--generations", 3, "--threads", 1)
    ratoon(*command, "-o", tmp_path / "b", "--generations", 1, "--threads", 2)
    ratoon(*command, "-o", tmp_path / "b", "--generations", 3, "--resume")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert "reject" in refusal(*command, "-o", tmp_path / "b", "--resume", "--reject", 0.2)


def machines(folder, count, seed):
    """Each hums at a strength of its own, so its windows are much more alike than machines are."""
    random = np.random.default_rng(seed)
    logs = {}
    for i in range(count):
        log = motion(["walk"], seconds=10, seed=seed + i).drop(columns="activity")
        log[CHANNELS] *= random.lognormal(0, 0.3, 3)
        logs[f"machine{i}.csv"] = log
    return write_logs(folder, logs)


def test_the_share_of_false_alarms_holds_on_new_recordings(tmp_path):
    command = ["train", machines(tmp_path / "old", 40, 0), "-o", tmp_path / "m", "--window", 50]
    summary = ratoon_json(*command, "--one-class", "--reject", 0.1)
    assert summary["reject"] == {"share": 0.1, "by": "recordings", "examples": 40 * 19}
    assert 0.01 < rejected(predictions(tmp_path / "m", machines(tmp_path / "new", 100, 50))) < 0.13


def test_one_log_without_labels_keeps_its_last_channel(tmp_path):
    log = motion(["walk"], seconds=120).drop(columns="activity")
    write_logs(tmp_path, {"a.csv": log, "b.csv": log.assign(az=log.az * 3)})
    ratoon("train", tmp_path / "a.csv", "-o", tmp_path / "m", "--window", 50, "--one-class")
    assert rejected(predictions(tmp_path / "m", tmp_path / "a.csv")) < 0.02
    assert rejected(predictions(tmp_path / "m", tmp_path / "b.csv")) == 1


def readings(count, seed):
    random = np.random.default_rng(seed)
    load = random.normal(size=count)
    return pd.DataFrame(
        {
            "load": load,
            "site": random.choice(["north", "south"], count),
            "heat": 60 + 10 * load + random.normal(size=count),
            "flow": random.lognormal(0, 0.5, count),
        }
    ).round(3)


@pytest.mark.parametrize("options", [["--one-class"], QUICK, ["--kind", "network", *QUICK[:2]]])
def test_tables(tmp_path, options):
    train, new = readings(1500, 0), readings(3000, 1)
    if "--one-class" not in options:
        train["state"] = np.where(train.load > 0, "unknown", "idle")
    odd = new[:100].copy()
    faults = {
        "far": odd.assign(flow=1e5),
        "unrelated": odd.assign(load=1.0, heat=50.0),
        "unseen": odd.assign(site="east", heat=odd.heat + 8),
    }
    write_logs(tmp_path, {"train": train, "new": new, **faults})
    ratoon("train", tmp_path / "train", "-o", tmp_path / "m", "--reject", 0.05, *options)

    def share(name):
        rows = predictions(tmp_path / "m", tmp_path / name)
        return np.mean([row["prediction"] in ("unknown?", "anomaly") for row in rows])

    assert 0.02 < share("new") < 0.06
    assert all(share(name) > 0.95 for name in faults)


def test_labels_choose_the_normal_rows_of_a_table(tmp_path):
    table = readings(600, 0).assign(status="fine")
    table.loc[:99, ["heat", "status"]] = [200.0, "hot"]
    path = write_logs(tmp_path, {"a.csv": table}) / "a.csv"
    options = ["--one-class", "--classes", "fine", "--test", path]
    scores = ratoon_json("train", path, "-o", tmp_path / "m", *options)["test"]
    assert (scores["examples"], scores["novel_examples"], scores["novel_rejected"]) == (500, 100, 1)


@pytest.mark.parametrize("options", [["--one-class"], QUICK[:2]])
@pytest.mark.parametrize("form", ["grey", "flat", "floats"])
def test_pictures(tmp_path, form, options):
    def part(count, labels, seed):
        x, y = pattern_images(count, 16, labels, seed)
        return {"grey": x, "flat": x.reshape(count, -1), "floats": x / 255}[form], y

    (x, y), (x_test, y_test) = part(600, [1, 2, 3], 0), part(800, [1, 2, 3, 4], 1)
    np.savez(tmp_path / "d.npz", x_train=x, y_train=y, x_test=x_test, y_test=y_test)
    command = ["train", tmp_path / "d.npz", "-o", tmp_path / "m", "--test", tmp_path / "d.npz"]
    scores = ratoon_json(*command, "--reject", 0.05, *options)["test"]
    assert scores["false_alarms"] < 0.08 and scores["novel_rejected"] == 1


def test_sound(tmp_path):
    for i in range(120):
        write_wav(tmp_path / f"calls/{i}.wav", call("up", 8000, i), 8000)
    ratoon("train", tmp_path / "calls", "-o", tmp_path / "m", "--one-class", "--reject", 0.05)
    noise = np.random.default_rng(0).normal(0, 0.1, 4000)
    for name, sound in {"down": call("down", 8000, 1), "dead": 0 * noise, "noise": noise}.items():
        write_wav(tmp_path / f"odd/{name}.wav", sound, 8000)
    for i in range(60):
        write_wav(tmp_path / f"more/{i}.wav", call("up", 8000, 500 + i), 8000)
    assert rejected(predictions(tmp_path / "m", tmp_path / "odd")) == 1
    assert rejected(predictions(tmp_path / "m", tmp_path / "more")) < 0.12


def test_few_examples_are_owned_up_to(tmp_path):
    path = write_logs(tmp_path, {"a.csv": readings(30, 0), "b.csv": readings(500, 1)}) / "a.csv"
    assert "too few" in ratoon("train", path, "-o", tmp_path / "m", "--one-class").stderr
    assert rejected(predictions(tmp_path / "m", tmp_path / "b.csv")) < 0.05


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--reject", 5], "0.0001 to 0.5"),
        (["--reject", 0.1, "--regress"], "--regress"),
        (["--reject", 0.1, "--kind", "network"], "must be a program"),
        (["--one-class", "--folds", 3], "--folds"),
        (["--one-class", "--validation-share", 0.2], "validation"),
        (["--one-class", "--metric", "f1"], "no classifier"),
        (["--one-class", "--classes", "swim"], "swim"),
    ],
)
def test_what_makes_no_sense_is_refused(logs, tmp_path, options, cause):
    assert cause in refusal("train", logs, "-o", tmp_path / "m", *WINDOWS, *options)
