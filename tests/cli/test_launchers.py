"""What a run makes of the launcher that started it."""

import os
import shutil
import subprocess

import pytest
from conftest import BINARY, ratoon


def test_a_task_of_a_slurm_step_without_mpi_trains_alone(data, model, tmp_path):
    step = {**os.environ, "SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "2"}
    said = ratoon("train", data, "-o", tmp_path / "m", "--generations", 5, env=step).stderr
    assert "works alone" in said and (tmp_path / "m").read_bytes() == model.read_bytes()


def cores_under_mpirun(folder, *options):
    """A rank waits for its recipe, which is a pipe, once it has settled its cores."""
    os.mkfifo(recipe := folder / "recipe.toml")
    train = [BINARY, "train", "absent", "-o", folder / "m", "--recipe", recipe]
    shell = ["sh", "-c", 'echo $$ >rank; exec "$@"', "sh"]
    command = ["mpirun", "--allow-run-as-root", "-n", "1", *options, *shell, *train]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL), recipe.open("w"):
        return os.sched_getaffinity(int((folder / "rank").read_text()))


needs_mpirun = pytest.mark.skipif(not shutil.which("mpirun"), reason="MPI is not installed")


@needs_mpirun
def test_mpirun_does_not_pin_a_rank_to_one_core(tmp_path):
    assert cores_under_mpirun(tmp_path) == os.sched_getaffinity(0)


@needs_mpirun
def test_a_binding_that_the_user_chose_is_kept(tmp_path):
    assert len(cores_under_mpirun(tmp_path, "--bind-to", "hwthread")) == 1
