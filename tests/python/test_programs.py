import pickle

import numpy as np
import pytest

import ratoon


def test_source_assembles_runs_and_comes_back():
    program = ratoon.Program.assemble("output\ncopy\ninput 1\nreverse\ncopy")
    assert program(b"ab", np.array([99, 100], np.uint8)) == b"abdc"
    assert ratoon.Program.assemble(program.disassemble()) == program
    assert "reverse" in program.decompile()
    with pytest.raises(ratoon.InputError, match="source:2:1"):
        ratoon.Program.assemble("nop\nfly")


def test_a_function_is_synthesised_saved_and_pickled(tmp_path):
    cases = [((a, b), max(a, b)) for a in range(-9, 30, 7) for b in range(-5, 30, 6)]
    function = ratoon.synthesize(cases, generations=2000)
    function.save(tmp_path / "m")
    assert function.failures == []
    for same in [function, ratoon.load(tmp_path / "m"), pickle.loads(pickle.dumps(function))]:
        assert (same(100, 7), same(-40, np.int64(-30))) == (100, -30)
    with pytest.raises(ValueError, match="its type is string"):
        function("a", 1)


def test_a_function_warns_of_an_input_unlike_its_cases():
    cases = [("ab-12", "12"), ("c-305", "305"), ("def-7", "7")]
    function = ratoon.synthesize(cases, unlabelled=["gh 48", "i:9"], generations=40)
    assert function.source.startswith("def transform") and function.doubt("xy-31") is None
    with pytest.warns(UserWarning, match="has a space"):
        assert function("gh 48") == "48"


def test_a_program_evolves_against_a_python_fitness():
    def errors(program):
        outputs = [program(word) for word in [b"abc", b"xy", b"m"]]
        wanted = [b"bcd", b"yz", b"n"]
        return [
            300 * abs(len(ours) - len(right)) + sum(abs(a - b) for a, b in zip(ours, right))  # noqa: B905
            for ours, right in zip(outputs, wanted, strict=True)
        ]

    program, error = ratoon.evolve_program(errors, target=0, generations=1000)
    assert error == 0 == sum(errors(program))
