"""A synthesised function's Python and C give what `predict` gives."""

import csv
import io
import json
import random
import re
import struct
import subprocess
import sys
import zlib

import pytest
from conftest import ROOT, ratoon, refusal

# Each block's name, result and arguments, and for a loop where its body starts and its variables.
BLOCKS = re.findall(
    r'(?:BLOCK\(|special\("|loop\(")(\w+)"?, \'(.)\', "(\w+)"(?:, (\d), "(\w+)")?',
    (ROOT / "src/ratoon/model/expression/block_table.cpp").read_text(),
)
TEXTS = [
    "",
    "a",
    "Île-de-FRANCE  straße",
    " -12.345 x7, 08 Sept. ",
    "e\u0301te\u0301 e 🇫🇷🇩🇪 👍🏽 👩‍🔬",
]
TEXTS += ["a-b--c-", "ΟΔΟΣ İi ǅ ŉ\u00a0漢字 9.995", '"\\ ??/ */ $x {0}\t%s']
CONSTANTS = {
    "t": ["", " ", "-", "e", "--", "é", "ae1", '"\\', "*/ $$ ??/", "\u202e\n"],
    "i": [0, 1, 2, 3, 5, -1, -2, -7, 12],
    "b": [True, False],
    "k": [{"kind": kind} for kind in ["digits", "letters", "capitals", "spaces", "punctuation"]],
    "e": [{"empty": "table"}],
    "f": [{"empty": "table of numbers"}],
    "T": [["split", {"variable": 0}, " "]],
    "I": [["digits", {"variable": 1}]],
}
TYPE_NAMES = {
    "t": "string",
    "i": "integer",
    "b": "boolean",
    "T": "list of string",
    "I": "list of integer",
}
C_FLAGS = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=address,undefined"]


def call_of(block, choice, depth, scope, a, c):
    """A random call of a block and its type, where its `a` and `c` stand for those types."""
    name, result, arguments, body_start, variables = block
    types = dict(zip("xsojnaAcC", f"tttii{a}{a.upper()}{c}{c.upper()}", strict=True))
    call = [name]
    for place, letter in enumerate(arguments):
        if body_start == str(place):
            scope += "".join(types.get(variable, variable) for variable in variables)
        call.append(expression(types.get(letter, letter), choice, depth - 1, scope))
    # One output without an answer would leave the whole row without one.
    if name in ["divide", "modulo"]:
        call[2] = choice.choice([-3, -1, 2, 7])
    if name in ["rounded", "repeat", "pad_left", "pad_right", "padded", "interval"]:
        call[2] = choice.randrange(-1 * (name != "rounded"), 6)
    if name == "interval":
        call[1] = ["modulo", call[1], -3]
    if name == "iterate":
        call[2], call[4] = 3, ["subtract", {"variable": len(scope) - 1}, 1]
    return call, types.get(result, result)


def expression(wanted, choice, depth, scope):
    while depth > 0 and wanted != "k" and choice.random() < 0.995:
        block, a, c = choice.choice(BLOCKS), choice.choice("ti"), choice.choice("ti")
        if call_of(block, random.Random(0), 0, scope, a, c)[1] == wanted:
            return call_of(block, choice, depth, scope, a, c)[0]
    variables = [{"variable": place} for place, own in enumerate(scope) if own == wanted]
    return choice.choice(variables if variables and choice.random() < 0.6 else CONSTANTS[wanted])


def write_model(path, calls):
    texts = {
        "ratoon_crc32": "00000000",
        "format": "ratoon-model",
        "format_version": "2",
        "kind": "function",
        "settings": "{}",
        "inputs": '["string", "integer"]',
        "outputs": json.dumps([TYPE_NAMES[result] for _, result in calls]),
        "expressions": json.dumps([[call] for call, _ in calls]),
        "examples": '{"shapes": [null, null], "finds_all": false}',
    }
    header = json.dumps({"__metadata__": texts}, separators=(",", ":")).encode()
    before, _, after = header.partition(b"00000000")
    path.write_bytes(struct.pack("<Q", len(header)) + before + b"%08x" % zlib.crc32(after) + after)


def c_caller(types):
    """Prints each output's items, with a zero after each item and a one after each output."""
    declared, given, shown = "", "", ""
    for i, letter in enumerate(types):
        own = f"char o{i}[9999];" if letter in "tT" else f"int64_t o{i}[999];"
        declared += f"static {own} size_t n{i} = 1;"
        given += f", o{i}" + ", 999" * (letter in "tTI") + f", &n{i}" * (letter in "TI")
        item = f'at += printf("%s", o{i} + at) + 1' if letter in "tT" else f'printf("%ld", o{i}[j])'
        shown += f"for (j = at = 0; j < n{i}; ++j) {item}, putchar(0);\nputchar(1);\n"
    return f"""#include <stdio.h>\n#include <stdlib.h>\n#include "f.h"
        int main(int count, char **words) {{ size_t j, at; {declared}
        if (count != 3 || ratoon_transform(words[1], atoi(words[2]){given})) return 3;
        {shown} return 0; }}\n"""


@pytest.mark.parametrize("seed", range(2))
def test_every_block_means_the_same_everywhere(tmp_path, seed):
    choice, model = random.Random(seed), tmp_path / "m"
    calls = [call_of(b, choice, 2, "ti", *choice.choices("ti", k=2)) for b in BLOCKS[seed % 2 :: 2]]
    calls += [call_of(b, choice, 1, "ti", "t", "t") for b in BLOCKS[seed::4]]
    calls = [call for call in calls if call[1] in TYPE_NAMES][:64]
    write_model(model, calls)
    inputs = [[text, choice.choice([0, 3, -2, 233, -1405])] for text in TEXTS]
    lines = "\n".join(json.dumps({"in": values}) for values in inputs).encode()
    output = ratoon("predict", model, "-", "--verbatim", stdin=lines).stdout.decode()
    _, *rows = csv.reader(io.StringIO(output, newline=""))

    ratoon("export", model, "--format", "python", "-o", tmp_path / "f.py")
    ratoon("export", model, "--format", "c", "-o", tmp_path / "f.c")
    exec((tmp_path / "f.py").read_text(), python := {"__name__": "f"})
    (tmp_path / "main.c").write_text(c_caller([result for _, result in calls]))
    subprocess.run(["cc", *C_FLAGS, "main.c", "f.c"], cwd=tmp_path, check=True)
    for (text, number), row in zip(inputs, rows, strict=True):
        in_c = subprocess.check_output([tmp_path / "a.out", text, str(number)]).decode()
        answers = python["transform"](text, number), in_c.split("\1")[:-1]
        for (call, result), cell, by_python, by_c in zip(calls, row, *answers, strict=True):
            value = cell if result == "t" else json.loads(cell)
            assert by_python == value, (call, text, number)
            items = value if result in "TI" else [int(value) if result == "b" else value]
            assert by_c.split("\0")[:-1] == list(map(str, items)), (call, text, number)


def test_an_export_is_short_and_filters_lines(tmp_path):
    model, script = tmp_path / "m", tmp_path / "dates.py"
    ratoon("synth", ROOT / "programs/dates.jsonl", "-o", model, "--generations", 100)
    for _ in ["new", "again"]:
        ratoon("export", model, "--format", "python", "-o", script)
    assert ratoon("decompile", model).stdout.decode() in script.read_text()
    assert script.read_text().count("\n") < 120
    assert (
        subprocess.check_output([sys.executable, script], input=b"1969-07-20\n") == b"20/07/1969\n"
    )
    assert "has no bytecode" in refusal("export", model, "-o", tmp_path / "b")
    assert "prefix" in refusal(
        "export", model, "--format", "c", "--prefix", "a b", "-o", tmp_path / "f.c"
    )
    assert "python or c" in refusal("export", model, "--format", "onnx", "-o", tmp_path / "b")


def test_other_models_have_no_python(model, tmp_path):
    assert "decompile" in refusal("export", model, "--format", "python", "-o", tmp_path / "f.py")
    released = ROOT / "tests/stored/function"
    assert "run synth again" in refusal("export", released, "--format", "c", "-o", tmp_path / "f.c")
    ratoon("export", released, "-o", tmp_path / "b")
