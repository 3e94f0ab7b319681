"""Exported C on the emulated boards of examples/."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CHIPS = ["cortex-m0", "cortex-m3", "cortex-m4", "avr"]


def output(*command: object, **environment: str) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, env=os.environ | environment)


def tool(chip: str, name: str) -> list[str]:
    flags = ["-mmcu=atmega1284p"] if chip == "avr" else [f"-mcpu={chip}", "-mthumb"]
    return [("avr-" if chip == "avr" else "arm-none-eabi-") + name, *flags * (name == "gcc")]


def emulate(chip: str, source: Path, inputs: Path, **environment: str) -> dict[str, int]:
    """The board's figures, and the RAM in all."""
    board = ROOT / "examples" / ("avr" if chip == "avr" else "cortex_m") / "run"
    printed = output(board, source, inputs, chip, **environment)
    figures = {name: int(number) for name, number in re.findall(r"^(\w+) (\d+)$", printed, re.M)}
    return figures | {"ram": figures["stack"] + figures["state"] + figures["variables"]}


def flash_of(function: str, chip: str, source: Path, *flags: object) -> int:
    """Of one function and all that it needs, on a Cortex-M."""
    image = source.with_suffix(".elf")
    lean = ["-Os", "-ffunction-sections", "-fdata-sections", "-nostdlib", "-Wl,--gc-sections"]
    output(*tool(chip, "gcc"), *lean, *flags, f"-Wl,-e,{function}", source, "-lgcc", "-o", image)
    return sum(map(int, output(*tool(chip, "size"), image).splitlines()[1].split()[:2]))
