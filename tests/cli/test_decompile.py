import ast
import contextlib
import random
import re
import subprocess

import numpy as np
import pseudo_code
import pytest
from conftest import ROOT, ratoon, refusal

SOURCED = "load load min max adds subs avg dist and or xor add add sub div mod ifeq ifne iflt ifgt"
OTHERS = (
    "end|end|end|end|end|end|done|else|else|halt|while|times|each|each|scan|iflast|ifin 1, 2, 3|"
    "ifrange N, 9|repeat N, K|highest N, K|lowest N, K|total N, K|sum N, K|seek N|move K|jump|"
    "position|length|argmax|cells N|reverse|input 1|input 0|bind N|own|tallies N|emit|emit|emit 2|"
    "print|print|say N, 34, 92|copy|drop|poke|aim N|vote K, K|store R|store R|swap R|count R|"
    "gather R|minnot @K|keepge @K, 4|keeple @K, 4|keepeq @K, N|not|double|negate|mul K|"
    "min @K - @K|load @K - @K"
)


def random_source(choice):
    def instruction():
        sourced = f"{choice.choice(SOURCED.split())} {choice.choice(['@K', 'K', 'R'])}"
        return sourced if choice.random() < 0.3 else choice.choice(OTHERS.split("|"))

    lines = []
    for tag in range(8):
        lines += [".strand", f".tag {tag}", "output" if choice.random() < 0.8 else "nop"]
        lines += [instruction() for _ in range(choice.randrange(25))] + ["done", "print"]
    fill = {"N": "0123", "K": ["-2", "-1", "0", "1", "2", "5"], "R": ["r0", "r1"]}
    return re.sub("[NKR]", lambda letter: choice.choice(fill[letter[0]]), "\n".join(lines))


@pytest.fixture
def decompiled(tmp_path):
    def decompile(source, *options):
        (tmp_path / "s").write_text(source)
        ratoon("asm", tmp_path / "s", "-o", tmp_path / "p")
        return ratoon("decompile", tmp_path / "p", *options).stdout.decode()

    return decompile


def test_pseudo_code_computes_what_the_program_does(decompiled, tmp_path):
    inputs = [bytes([3, 0, 9, 1, 200, 4, 2, 2]), b"\x01\x07\x00"]
    for name, content in zip("ab", inputs, strict=True):
        (tmp_path / name).write_bytes(content)
    compared = 0
    for seed in range(150):
        text = decompiled(random_source(random.Random(seed)), "--shape", "2,4")
        result = ratoon("run", tmp_path / "p", tmp_path / "a", tmp_path / "b", "--steps", 40000)
        if "budget" not in result.stderr:
            with contextlib.suppress(OverflowError):
                assert pseudo_code.run(text, inputs, 4) == result.stdout, f"seed {seed}\n{text}"
                compared += 1
    assert compared > 50


@pytest.mark.parametrize(
    ("source", "formula"),
    [
        ("not|min @0|max 0|keepge @1, 0", "x[0, 0]"),
        ("not|subs @5|avg @1|sub -7", "avg(255 - x[1, 1], x[0, 1]) + 7"),
        ("load @1|max 255|adds @2", "255"),
        ("seek 1|highest 3, 1|load @4|end", "max(x[1, 1 + i] for i in range(3))"),
        ("highest 2, 4|load @-1|end", "max(x[i - 1, 3] for i in range(2))"),
        ("load @-1|adds @1", "x[0, 1]"),
        # This runs on into the next row, and so has no coordinates.
        ("seek 2|highest 3, 1|load @0|end", "max(x[2 + i] for i in range(3))"),
    ],
)
def test_constants_are_worked_out_and_coordinates_are_true(decompiled, source, formula):
    text = decompiled(f"output|{source}|emit".replace("|", "\n"), "--shape", "2,4")
    assert text.endswith(f"    emit({formula})\n")


def test_dead_code_is_left_out_and_columns_are_named(decompiled):
    source = """
        say "unheard"
        .strand size
        load 9
        load @1
        store r3
        keepge @0, 40
        emit
        .strand
        output
        bind size
        each
        ifgt 5
        print
        end
        end
        halt
        say "never"
    """
    assert decompiled(source, "--columns", 'age,the "mass"').split("\n\n", 1)[1] == (
        "def strand_1():\n"
        '    emit(x["the \\"mass\\""] * (x["age"] >= 40))\n'
        "\n"
        "def strand_2():\n"
        "    output()\n"
        "    for i in range(len(product_1)):\n"
        "        a = product_1[i]\n"
        "        if a > 5:\n"
        "            say_decimal(a)\n"
    )


def test_any_bytes_decompile_to_python_and_to_a_graph(tmp_path):
    programs = [np.random.default_rng(seed).bytes(3000) for seed in range(10)]
    for program in [b"", b"\x30" + b"\x09" * 5000 + b"\x2a", *programs]:
        (tmp_path / "p").write_bytes(program)
        ast.parse(ratoon("decompile", tmp_path / "p").stdout)
        graph = ratoon("decompile", tmp_path / "p", "--format", "dot").stdout
        subprocess.run(["nop"], input=graph, check=True, stdout=subprocess.DEVNULL)
    assert "shape" in refusal("decompile", tmp_path / "p", "--shape", "0,3")


def test_the_graph_shows_loops_branches_and_bindings(decompiled):
    graph = decompiled((ROOT / "programs/word_count.rasm").read_text(), "--format", "dot")
    assert len(re.findall(r'-> s2_0 \[style=dashed, label="bind"\]', graph)) == 2
    assert graph.count('label="again"') == 2
    assert graph.count('label="yes"') == graph.count('label="no"') == 3


def test_trace_shows_each_step_beside_the_output(decompiled, tmp_path):
    decompiled("output\neach\ngather r1\nend\nload r1\nemit")
    result = ratoon("run", tmp_path / "p", "--trace", stdin=b"\x02\x03")
    assert result.stdout == b"\x05"
    steps = [" ".join(line.split()) for line in result.stderr.splitlines()]
    assert len(steps) == 8
    assert steps[4] == "0:2 gather r1 a=3 cursor=1 r1=5"
    assert steps[7] == "0:5 emit a=5 cursor=0 product=[05]"
