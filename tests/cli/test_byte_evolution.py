"""The bytecode article's experiment: crossover and random byte changes alone."""

import csv
import statistics

import numpy as np
import pytest
from conftest import FASHION, ROOT, ratoon, ratoon_json, write_folder

SMALL = ["--recipe", "zyme-mnist4-long", "--pairs", 100, "--member-test", 0]


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("digits"), 28, range(4), train=640, test=200)


def bytecode_of(path, folder):
    if path.suffix != ".rasm":
        (folder / "listing.rasm").write_bytes(ratoon("disasm", path).stdout)
        path = folder / "listing.rasm"
    ratoon("asm", path, "-o", folder / "code.bin")
    return (folder / "code.bin").read_bytes()


def test_the_founder_is_a_checksum_of_every_other_row_at_chance(tmp_path):
    model = tmp_path / "m"
    train = ["train", FASHION, "-o", model, "--recipe", "zyme-mnist4", "--generations", 0]
    assert ratoon_json(*train, "--test", FASHION)["test"]["accuracy"] == pytest.approx(
        0.25, abs=0.03
    )
    founder = bytecode_of(model, tmp_path)
    assert founder == bytecode_of(ROOT / "programs/row_checksum.rasm", tmp_path)
    assert len(founder.split(b"\0")) == 48 and len(founder) == pytest.approx(2400, abs=50)
    words = set(ratoon("disasm", model).stdout.decode().split())
    assert "bind" in words and not words & {"vote", "tallies", "argmax", "adds", "subs", "div"}

    for image in np.random.default_rng(0).integers(0, 256, (5, 28, 28)):
        sums = image[:, ::2].sum(axis=1) - image[:, 1::2].sum(axis=1)
        answer = (2 * sums[::4].sum() + sums[2::4].sum()) % 256
        output = ratoon("run", model, stdin=image.astype(np.uint8).tobytes()).stdout
        assert output == b"RT" + bytes([answer])


def test_a_generation_changes_no_more_bytes_than_it_has_mutations(digits, tmp_path):
    train = ["train", digits, "-o", tmp_path / "m", *SMALL]
    ratoon(*train, "--generations", 3, "--crossover", 0, "--mutations", 4)
    founder = bytecode_of(ROOT / "programs/row_checksum.rasm", tmp_path)
    saved = bytecode_of(tmp_path / "m", tmp_path)
    assert 0 < sum(old != new for old, new in zip(founder, saved, strict=True)) <= 3 * 4


def test_random_bytes_lift_the_population_from_chance(digits, tmp_path):
    train = ["train", digits, "-o", tmp_path / "m", *SMALL, "--generations", 40]
    train += ["--selection", "tournament"]  # Proportional selection needs a far longer run.
    assert ratoon_json(*train, "--test", digits)["test"]["accuracy"] > 0.5
    history = list(csv.DictReader((tmp_path / "m.run/history.csv").read_text().splitlines()))
    assert statistics.mean(float(row["batch_accuracy"]) for row in history[-5:]) > 0.4


def test_neither_threads_nor_a_pause_change_the_model(digits, tmp_path):
    train = ["train", digits, *SMALL, "--generations"]
    ratoon(*train, 6, "-o", tmp_path / "a", "--threads", 1)
    ratoon(*train, 3, "-o", tmp_path / "b", "--threads", 3)
    ratoon(*train, 6, "-o", tmp_path / "b", "--threads", 2, "--resume")
    assert bytecode_of(tmp_path / "a", tmp_path) == bytecode_of(tmp_path / "b", tmp_path)
