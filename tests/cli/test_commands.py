import re
import subprocess

import numpy as np
from conftest import BINARY, ROOT, pattern_images, ratoon, ratoon_json, refusal, write_idx


def test_exported_bytecode_answers_as_predict_does(model, tmp_path):
    images = np.random.default_rng(0).integers(0, 256, (40, 16, 16), np.uint8)
    lines = ratoon("predict", model, write_idx(tmp_path / "x", images)).stdout.decode().split()
    assert lines[0] == "prediction" and len(set(lines[1:])) > 1
    ratoon("export", model, "--format", "bytecode", "-o", tmp_path / "p")
    for image, label in zip(images, lines[1:], strict=True):
        output = ratoon("run", tmp_path / "p", stdin=image.tobytes()).stdout
        assert output == b"RT" + bytes([["3", "7", "10"].index(label)])


def test_eval_counts_mistakes_and_reports_unknown_labels(model, tmp_path):
    images, labels = pattern_images(30, 16, [3, 7, 10], seed=5)
    labels[np.flatnonzero(labels == 3)[:2]] = 7
    labels[np.flatnonzero(labels == 10)[:1]] = 99
    call = ["eval", model, write_idx(tmp_path / "x", images)]
    call += ["--labels", write_idx(tmp_path / "y", labels)]
    result = ratoon_json(*call)
    assert result["confusion"] == [[8, 0, 0], [2, 10, 0], [0, 0, 9]]
    assert (result["examples"], result["accuracy"]) == (29, 27 / 29)
    assert result["unknown_labels"] == {"99": 1}
    assert result["classes"][0]["precision"] == 0.8
    shown = ratoon(*call)
    assert b"accuracy 93.10% on 29 examples" in shown.stdout
    assert re.search(rb"\n +7 +2 +10 +0\n", shown.stdout)
    assert "never seen their labels: '99'" in shown.stderr


def test_bad_models_and_data_are_named(data, model, tmp_path):
    (tmp_path / "cut").write_bytes(model.read_bytes()[:-1])
    assert "cut: truncated or damaged" in refusal("eval", tmp_path / "cut", data)
    assert "not a Ratoon model" in refusal("predict", data / "t10k-labels-idx1-ubyte", data)
    other = write_idx(tmp_path / "x", np.zeros((2, 8, 8)))
    assert "x: its examples have 8x8 values" in refusal("predict", model, other)
    assert "overwrite the input" in refusal("export", model, "-o", model)


def test_any_bytes_survive_disasm_and_asm(model, tmp_path):
    (tmp_path / "random").write_bytes(np.random.default_rng(1).bytes(20000))
    (tmp_path / "empty").write_bytes(b"")
    ratoon("export", model, "-o", tmp_path / "evolved")
    for name in ["random", "empty", "evolved"]:
        (tmp_path / "source").write_bytes(ratoon("disasm", tmp_path / name).stdout)
        ratoon("asm", tmp_path / "source", "-o", tmp_path / "again")
        assert (tmp_path / "again").read_bytes() == (tmp_path / name).read_bytes()
        ratoon("run", tmp_path / name, "--steps", 1e6, stdin=b"input")


def test_run_takes_several_inputs_and_says_when_the_budget_ends_it(tmp_path):
    (tmp_path / "s").write_text("output\ninput 1\ncopy\ninput 0\ncopy\nnot\nwhile\n")
    (tmp_path / "first").write_bytes(b"\x00\xff")
    ratoon("asm", tmp_path / "s", "-o", tmp_path / "p")
    result = ratoon("run", tmp_path / "p", tmp_path / "first", "-", "--steps", 99, stdin=b"two")
    assert result.stdout == b"two\x00\xff"
    assert "budget" in result.stderr


def test_an_assembly_error_has_its_place_and_writes_nothing(tmp_path):
    (tmp_path / "s").write_text("nop\n  load @\n")
    assert "s:2:9: expected a number" in refusal("asm", tmp_path / "s", "-o", tmp_path / "p")
    assert not (tmp_path / "p").exists()


def test_a_full_standard_output_is_a_failure(data, model):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [BINARY, "predict", model, data], stdout=full, stderr=subprocess.PIPE
        )
    assert result.returncode == 1 and b"cannot write" in result.stderr


def test_version_help_and_wrong_calls():
    assert re.fullmatch(rb"ratoon \d+\.\d+\.\d+\n", ratoon("--version").stdout)
    assert b"ratoon train " in ratoon("train", "--help").stdout
    assert "train" in refusal()
    assert "trian" in refusal("trian")


def test_the_reference_page_is_current():
    assert ratoon("reference").stdout == (ROOT / "docs/options.md").read_bytes()


def test_the_language_page_assembles(tmp_path):
    source = re.search(r"```asm\n(.*?)```", (ROOT / "docs/language.md").read_text(), re.S)[1]
    (tmp_path / "s").write_text(source)
    ratoon("asm", tmp_path / "s", "-o", tmp_path / "p")
    assert ratoon("run", tmp_path / "p", stdin=bytes(28) + b"\x09").stdout == b"best: 9"


def test_install_gives_a_working_command(tmp_path):
    install = ["cmake", "--install", BINARY.parents[1], "--prefix", tmp_path]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    source = tmp_path / "share/ratoon/programs/hello.rasm"
    subprocess.run([tmp_path / "bin/ratoon", "asm", source, "-o", tmp_path / "p"], check=True)
    assert ratoon("run", tmp_path / "p", stdin=b"World").stdout == b"Hello, World!\n"
