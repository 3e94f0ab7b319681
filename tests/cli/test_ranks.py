import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import BINARY, ratoon
from patterns import photos, signals
from tables import make_rows, write_table

pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")

LAUNCHER = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
RUNS = {
    "program": "--generations 12",
    "limited": "--generations 30 --max-bytes 200 --metric f1",
    "scorecard": "--generations 5 --max-rules 4",
    "whole": "--evolve whole --generations 4 --pairs 20 --brood 3",
    "ga": "--kind network --optimizer ga --generations 50 --population 21",
    "diverse": "--kind network --optimizer ga --generations 9 --diversity-coefficient 1",
    "hybrid": "--kind network --optimizer ga --generations 30 --population 9 --hybrid",
    "units": "--kind network --generations 50 --batch 150",
    "low rank": "--kind network --generations 9 --perturbation low-rank",
    "full": "--kind network --generations 9 --perturbation full --population 10",
}


def command(ranks, *args):
    return [*LAUNCHER, "-n", str(ranks), BINARY, *map(str, args)]


def mpirun(ranks, *args, status=0):
    result = subprocess.run(command(ranks, *args), capture_output=True, text=True, timeout=300)
    assert result.returncode == status, result.stderr
    return result


def children(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sorted(int(pid) for task in tasks for pid in (task / "children").read_text().split())


@pytest.mark.parametrize("name", RUNS)
def test_ranks_give_the_bytes_that_one_process_gives(data, tmp_path, name):
    options = [*RUNS[name].split(), "--json"]
    alone = json.loads(ratoon("train", data, "-o", tmp_path / "alone", *options).stdout)
    result = mpirun(3, "train", data, "-o", tmp_path / "three", *options)
    assert (tmp_path / "three").read_bytes() == (tmp_path / "alone").read_bytes()
    summary = json.loads(result.stdout)  # Fails if more than one rank prints.
    assert (summary["ranks"], summary["evaluations"]) == (3, alone["evaluations"])
    assert summary["bytes_exchanged"] > 0 and result.stderr.count("saved") == 1


def test_lineages_and_threads_make_no_difference(tmp_path):
    train = ["train", write_table(tmp_path / "t.csv", make_rows(600, 1)), "--generations", 9, "-o"]
    ratoon(*train, tmp_path / "alone")
    mpirun(2, *train, tmp_path / "two", "--threads", 2)
    assert (tmp_path / "two").read_bytes() == (tmp_path / "alone").read_bytes()


@pytest.mark.parametrize("make, limit", [(signals, []), (photos, ["--max-bytes", 2000])])
def test_ranks_share_the_weights_of_maps(tmp_path, make, limit):
    x, y = make(90, 3, 1)
    np.savez(tmp_path / "d", x=x, y=y)
    train = ["train", tmp_path / "d.npz", "--generations", 3, *limit, "-o"]
    ratoon(*train, tmp_path / "alone")
    mpirun(2, *train, tmp_path / "two")
    assert (tmp_path / "two").read_bytes() == (tmp_path / "alone").read_bytes()


def test_ranks_agree_when_the_time_is_up(data, tmp_path):
    result = mpirun(2, "train", data, "-o", tmp_path / "m", "--time", "0.3s", "--json")
    assert json.loads(result.stdout)["stopped"] == "budget"


@pytest.mark.parametrize("name", ["program", "ga"])
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGTERM])
def test_a_rank_that_dies_ends_the_job_and_any_number_go_on(data, tmp_path, name, blow):
    budget = ["--generations", 300 if name == "program" else 2000]
    train = ["train", data, *RUNS[name].split(), *budget, "-o"]
    ratoon(*train, tmp_path / "whole")
    call = command(2, *train, tmp_path / "m", "--checkpoint-every", "1ms")
    with subprocess.Popen(call, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
        while not (tmp_path / "m.run/checkpoint").exists() and job.poll() is None:
            time.sleep(0.001)
        os.kill(children(job)[-1], blow)
        assert job.wait(timeout=60) != 0
    assert (tmp_path / "m").exists() == (blow == signal.SIGTERM)
    mpirun(3, *train, tmp_path / "m", "--resume")
    assert (tmp_path / "m").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_fault_is_said_once_and_ends_every_rank(data, tmp_path):
    assert (
        mpirun(3, "train", "absent", "-o", tmp_path / "m", status=2).stderr.count("ratoon: ") == 1
    )
    assert "cannot write" in mpirun(2, "train", data, "-o", tmp_path / "no/m", status=2).stderr
    train = ["train", data, "-o", tmp_path / "m"]
    said = mpirun(1, *train, ":", "-n", 1, BINARY, *train, "--seed", 1, status=2).stderr
    assert "rank 1" in said and "seed was 0 and is now 1" in said


def test_a_sweep_gives_the_same_results_on_ranks(data, tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text(
        "replicates = 2\nkind = 'network'\ngenerations = 20\n[grid]\nhidden = [2, 4, 8]"
    )
    sweep = ["sweep", plan, "--data", data, "--json", "-o"]
    alone, ranks = ratoon(*sweep, tmp_path / "alone"), mpirun(2, *sweep, tmp_path / "two")
    cells = [
        [
            (cell["name"], cell["figures"]["validation"])
            for cell in json.loads(result.stdout)["cells"]
        ]
        for result in (alone, ranks)
    ]
    assert cells[0] == cells[1] and len(list(tmp_path.glob("two/runs/*.model"))) == 6
