"""Exported C on the emulated boards of examples/."""

import os
import re
import subprocess
from pathlib import Path
from statistics import median

from common import print_group, spread

ROOT = Path(__file__).resolve().parents[1]
CHIPS = ["cortex-m0", "cortex-m3", "cortex-m4", "avr"]


# A model's accuracy, flash, RAM and instructions, or the first of them.
OnChip = list[float]


def print_on_chip(data: str, models: dict[str, list[OnChip]]) -> None:
    """Rows of the table that several scripts share, from each model's figures by seed."""

    def row(name: str) -> list[str]:
        if not models[name]:
            return [name, "does not fit", "", "", ""]
        accuracies, *sizes = zip(*models[name], strict=True)
        cells = [f"{median(size):,.0f}" for size in sizes]
        return [name, spread(accuracies, ".1%"), *[*cells, "", ""][:3]]

    header = ["data", "model", "test accuracy", "flash", "RAM", "instructions"]
    print_group(header, data, map(row, models))


def briefly_on_chip(runs: list[OnChip]) -> str:
    accuracy, flash, *rest = map(median, zip(*runs, strict=True))
    instructions = f" and {rest[1] / 1000:,.0f}k instructions" if rest else ""
    return f"{accuracy:.1%} in {flash / 1000:.1f} kB of flash{instructions}"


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
