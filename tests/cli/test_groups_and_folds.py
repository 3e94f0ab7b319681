"""Labels here are mostly random by group, so any score above chance has leaked."""

import numpy as np
import pandas as pd
import pytest
from conftest import ratoon, ratoon_json, refusal
from recordings import write_logs

QUICK = ["--generations", 15]


def drifting(stretches=120, length=50, seed=0):
    """A log whose channels wander, and say nothing of its labels."""
    random = np.random.default_rng(seed)
    walk = random.normal(size=(stretches * length, 4)).cumsum(axis=0).round(2)
    log = pd.DataFrame(walk, columns=list("abcd"))
    log.insert(0, "time", np.arange(len(log)) / 50)
    return log.assign(label=np.repeat(np.resize(list("xyzw"), stretches), length))


def train(tmp_path, table, *options):
    table.to_csv(tmp_path / "t.csv", index=False)
    return ["train", tmp_path / "t.csv", "-o", tmp_path / "m", *QUICK, *options]


@pytest.mark.parametrize("dropped", [[], ["time"]])
def test_a_log_as_a_table_is_not_flattered(tmp_path, dropped):
    command = train(tmp_path, drifting().drop(columns=dropped))
    assert ("column 'time': left out" in ratoon(*command).stderr) == (not dropped)
    run = ratoon_json(*command, "--folds", 3)
    assert run["validation"]["accuracy"] < 0.5 and run["folds"]["mean"] < 0.4
    assert ratoon_json(*command, "--split", "rows")["validation"]["accuracy"] > 0.5


def test_a_short_log_with_a_stretch_for_each_class_holds_out_blocks(tmp_path):
    run = ratoon_json(*train(tmp_path, drifting(2, 105), "--validation-share", 0.3, "--folds", 3))
    assert 40 < run["validation"]["examples"] < 90


@pytest.mark.parametrize("order", [["label"], ["size"], ["label", "size"], ["kind", "a"], ["day"]])
@pytest.mark.parametrize("count", [250, 3000])
def test_a_sorted_table_splits_as_a_shuffled_one(tmp_path, order, count):
    random = np.random.default_rng(1)
    size = random.normal(size=count)
    table = pd.DataFrame({name: size + random.normal(0, 0.05, count) for name in "abc"}).round(3)
    table = table.assign(
        size=size.round(3),
        kind=np.where(size > 1, "p", "q"),
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta(size.argsort().argsort(), "D"),
        label=np.digitize(size, [-0.5, 0.5]),
    )
    models = []
    for rows in [table, table.sort_values(order)]:
        ratoon(*train(tmp_path, rows))
        models.append((tmp_path / "m").read_bytes())
    assert models[0] == models[1]


def test_recordings_are_held_out_whole(tmp_path):
    random = np.random.default_rng(0)
    logs = {
        f"{'wxyz'[i % 4]}/{i}.csv": pd.DataFrame(
            random.normal(random.normal(0, 9, 3), 1, (200, 3)), columns=list("abc")
        )
        for i in range(120)
    }
    data = write_logs(tmp_path / "logs", logs)
    command = ["train", data, "-o", tmp_path / "m", "--window", 32, "--generations", 3]
    run = ratoon_json(*command, "--folds", 3)
    assert run["validation"]["accuracy"] < 0.65 and run["validation"]["examples"] % 11 == 0
    assert run["folds"]["by"] == "recordings" and run["folds"]["examples"] == [440] * 3
    assert run["folds"]["mean"] < 0.45
    by_rows = ratoon_json(*command, "--split", "rows")["validation"]
    assert by_rows["accuracy"] > run["folds"]["mean"] + 0.2


def test_overlapping_windows_do_not_straddle_a_split(tmp_path):
    random = np.random.default_rng(0)
    logs = {f"{name}.csv": pd.DataFrame({"a": random.normal(size=1063)}) for name in "xy"}
    command = [
        "train",
        write_logs(tmp_path / "logs", logs),
        "-o",
        tmp_path / "m",
        "--generations",
        0,
    ]
    notes = ratoon(*command, "--window", 64, "--hop", 1, "--validation-share", 0.1).stderr
    # Of 1,000 windows each, the last of 7 blocks is held out, and the 63 before it overlap that.
    assert f"training on {2 * (1000 - 142 - 63)} examples" in notes and "on 284 validation" in notes


@pytest.mark.parametrize("suffix", ["", "_train"])
def test_an_npz_file_has_groups(tmp_path, suffix):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 20)
    x = random.normal(size=(100, 5))[groups] + random.normal(0, 0.01, (2000, 5))
    arrays = {"x": x, "y": groups % 4, "groups": groups.astype(str)}
    np.savez(tmp_path / "a.npz", **{name + suffix: array for name, array in arrays.items()})
    command = ["train", tmp_path / "a.npz", "-o", tmp_path / "m", *QUICK]
    run = ratoon_json(*command, "--folds", 4)
    assert run["validation"]["accuracy"] < 0.65 and run["folds"]["mean"] < 0.45
    assert run["folds"]["by"] == "groups"
    np.savez(tmp_path / "a.npz", **{**arrays, "groups": groups[1:]})
    assert "'groups' has the shape 1999" in refusal(*command)


def test_folds_give_a_mean_and_its_interval_and_leave_the_model_alone(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(600, 3)), columns=list("abc"))
    command = train(tmp_path, table.assign(y=table.a + random.normal(0, 0.5, 600) > 0))
    ratoon(*command)
    alone = (tmp_path / "m").read_bytes()
    folds = ratoon_json(*command, "--folds", 5)["folds"]
    assert (tmp_path / "m").read_bytes() == alone and sum(folds["examples"]) == 600
    mean, reach = np.mean(folds["scores"]), 2.776 * np.std(folds["scores"], ddof=1) * 0.45**0.5
    assert 0.75 < mean < 0.9
    assert [folds[key] for key in ["low", "mean", "high"]] == pytest.approx(
        [mean - reach, mean, mean + reach], abs=1e-3
    )
    assert f"accuracy {mean:.2%} (95% interval" in ratoon(*command, "--folds", 5).stdout.decode()
    assert "--start-from" in refusal(*command, "--folds", 5, "--start-from", tmp_path / "m")


@pytest.mark.parametrize(
    ("options", "by"),
    [
        ([], "rows"),
        (["--split", "group", "--split-by", "a"], "groups"),
        (["--split", "order", "--split-by", "a"], "periods"),
    ],
)
def test_copies_share_a_fold(tmp_path, options, by):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 5)), columns=list("abcdy"))
    folds = ratoon_json(
        *train(tmp_path, pd.concat([table] * 5), "--regress", "--folds", 3, *options)
    )["folds"]
    assert (folds["by"], folds["metric"]) == (by, "r2") and folds["mean"] < 0.1
