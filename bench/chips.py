"""Measures what each function of an export takes on each chip, or checks the sums of those prices.

    python bench/chips.py measure    writes src/ratoon/export/chip_prices.csv; then build again
    python bench/chips.py check      sets `export --chip` beside the compilers and the emulators

Run both after any change to exported C. A new function or count first needs a row of zeros.
"""

import argparse
import collections
import json
import re
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from boards import CHIPS, ROOT, emulate, output, tool
from chip_models import Sample, Samples
from common import THREADS, print_table, ratoon
from scipy.optimize import nnls

HARNESS = ["main", "start_counting", "stop_counting"]
PUSH = r"(?:push\S*\s+|stmdb\s+sp!, ){(.*)}"
CALLER_INSTRUCTIONS = 4  # To load the arguments of a call.


def plain(symbol: str) -> str:
    return symbol.replace("ratoon_", "$_")


def functions_in(chip: str, path: Path) -> dict[str, tuple[int, int]]:
    """The address and the size of each."""
    rows = re.findall(r"^(\w+) (\w+) [tTW] (\S+)$", output(*tool(chip, "nm"), "-S", path), re.M)
    return {plain(name): (int(start, 16), int(size, 16)) for start, size, name in rows}


def blocks_run(chip: str, folder: Path) -> Iterable[tuple[str, int]]:
    """The function and the length of each stretch of instructions that was counted."""
    if chip == "avr":
        starts = sorted(
            (at, name) for name, (at, _) in functions_in(chip, folder / "image").items()
        )
        addresses = 2 * np.fromfile(folder / "profile", np.uint16).astype(int)
        owners = np.searchsorted([at for at, _ in starts], addresses, "right") - 1
        edges = np.flatnonzero(np.diff(owners, prepend=-1))
        for owner, length in zip(owners[edges], np.diff(edges, append=len(owners)), strict=True):
            yield starts[owner][1], length
        return
    log = (folder / "profile").read_text()
    lengths = {block[:8]: block.count("\n") for block in re.findall(r"IN: .*\n0x((?:.+\n)+)", log)}
    for counted in log.split("] start_counting\n")[1:]:
        blocks = re.findall(r"\[\w+/\w*(\w{8})/.*\] (.*)", counted.partition("] stop_counting")[0])
        for start, name in blocks:
            yield plain(name), lengths[start]


@dataclass
class Measured:
    """One model on one chip."""

    counts: dict[str, float]
    sizes: dict[str, int] = field(default_factory=dict)
    frames: dict[str, int] = field(default_factory=dict)
    helpers: dict[str, set[str]] = field(default_factory=dict)
    # GCC also names helpers that it then does without, and the linker brings them.
    unused_helpers: set[str] = field(default_factory=set)
    instructions: dict[str, float] = field(default_factory=lambda: collections.defaultdict(float))


def measure(sample: Sample, chip: str) -> Measured | None:
    folder = sample.model.with_name(chip)
    folder.mkdir()
    source = folder / "m.c"
    try:
        summary = ratoon(
            "export", sample.model, "--format", "c", "--chip", chip, "--json", "-o", source
        )
    except subprocess.CalledProcessError as error:
        if b"avr" not in error.stderr:
            raise
        return None
    figures = emulate(chip, source, sample.inputs, KEEP_IN=str(folder), PROFILE=f"{folder}/profile")
    found = Measured(json.loads(summary)["counts"])
    found.sizes = {name: size for name, (_, size) in functions_in(chip, folder / "model.o").items()}
    for name, size in re.findall(r":(\w+)\s(\d+)", (folder / "model.su").read_text()):
        found.frames[plain(name)] = int(size)
    for text in output(*tool(chip, "objdump"), "-dr", folder / "model.o").split("\n\n"):
        if named := re.match(r"\w+ <(\w+)>:", text):
            found.helpers[plain(named[1])] = set(re.findall(r"R_\w+\s+(__\w+)", text))
    named_helpers = re.findall(r"U (__aeabi\w+)", output(*tool(chip, "nm"), folder / "model.o"))
    found.unused_helpers = set(named_helpers).difference(*found.helpers.values())
    caller = ""
    for name, length in blocks_run(chip, folder):
        caller = name if name in found.sizes else "" if name in HARNESS else caller
        found.instructions[caller] += length / figures["periods"]
    (folder / "profile").unlink()
    return found


class Library:
    """The compiler's helpers, which are linked a member of an archive at a time."""

    def __init__(self, chip: str, scratch: Path) -> None:
        self.chip, self.image = chip, scratch / "helper"
        self.members: dict[str, int] = {}
        self.known: dict[str, tuple[set[str], int]] = {}

    def needs(self, helper: str) -> tuple[set[str], int]:
        """Its members, and a bound on its stack."""
        if helper not in self.known:
            libraries = [
                "-Wl,--start-group",
                *["-lm"] * (self.chip == "avr"),
                "-lgcc",
                "-Wl,--end-group",
            ]
            flags = ["-nostdlib", f"-Wl,-u,{helper},-e,{helper},-M", "-o", self.image]
            linked = output(*tool(self.chip, "gcc"), *flags, *libraries)
            pattern = r"^ \.(?:text|rodata|progmem|ARM\.ex)\S*\s+0x\w+\s+0x(\w+) \S+\((\S+)\)"
            sizes: dict[str, int] = collections.Counter()
            for size, member in re.findall(pattern, linked[linked.index("memory map") :], re.M):
                sizes[member] += int(size, 16)
            self.members |= sizes
            self.known[helper] = set(sizes), self._stack()
        return self.known[helper]

    def _stack(self) -> int:
        code = output(*tool(self.chip, "objdump"), "-d", self.image)
        texts = dict(re.findall(r"^\w+ <(\w+)>:\n((?:.+\n)+)", code, re.M))
        if self.chip == "avr":  # Its helpers fall through into each other, and call two deep.
            return 2 + min(2 * code.count("call"), 4) + min(code.count("push"), 4)

        def depth(name: str, callers: set[str]) -> int:
            text = texts[name]
            pushes = [4 * len(listed.split(",")) for listed in re.findall(PUSH, text)]
            # An M0 saves its high registers in a second push. Other chips' pushes are alternatives.
            frame = sum(pushes[:2]) if self.chip == "cortex-m0" else max([0, *pushes])
            callees = set(re.findall(r"\tbl\S*\s+\w+ <(\w+)>", text)) - callers
            below = max([0, *(depth(callee, callers | {callee}) for callee in callees)])
            frame += max([0, *map(int, re.findall(r"(?:sub\s+sp, #|\[sp, #-)(\d+)", text))])
            return frame + below

        return max(depth(name, {name}) for name in texts)


def fit(rows: list[dict[str, float]], totals: list[float], wholes: list[float]) -> dict[str, float]:
    """Prices that put each row's counts near its total, and not below it where that matters: where
    it is a hundredth of the whole."""
    names = sorted({name for row in rows for name in row})
    if not names:
        return {}
    weights = 1 / np.maximum(totals, 1)
    counts = np.array([[row.get(name, 0) for name in names] for row in rows])
    prices, _ = nnls(counts * weights[:, None], totals * weights, maxiter=1000)
    matters = (100 * np.array(totals) >= wholes) & (counts @ prices > 0)
    prices *= max([1, *(np.array(totals)[matters] / (counts @ prices)[matters])])
    return dict(zip(names, prices, strict=True))


def prices_on(chip: str, models: list[Measured], scratch: Path) -> dict[str, float]:
    word, library = 2 if chip == "avr" else 4, Library(chip, scratch)
    prices: dict[str, float] = {"table flash:bytes": 1, "table flash": word - 2}
    for key in sorted({name.split()[0] for model in models for name in model.counts} - {"table"}):
        name = key.split("/")[0]
        users = [model for model in models if f"{key} flash" in model.counts]
        own = [{n: c for n, c in m.counts.items() if n.split()[0] == key} for m in users]
        arrays = [row.pop(f"{key} stack") for row in own]
        sizes = [{n: c for n, c in row.items() if " flash" in n} for row in own]
        prices |= fit(sizes, [model.sizes[name] for model in users], [0] * len(users))
        work = [{n: c for n, c in row.items() if " flash" not in n} for row in own]
        wholes = [sum(model.instructions.values()) for model in users]
        prices |= fit(work, [model.instructions[name] for model in users], wholes)
        needs = [library.needs(helper) for model in users for helper in model.helpers[name]]
        unused = set.intersection(*(model.unused_helpers for model in users))
        members = {m for found, _ in [*needs, *map(library.needs, unused)] for m in found}
        prices[f"{key} library"] = sum(1 << list(library.members).index(m) for m in members)
        frames = [m.frames[name] - np.dot(a, [1, word]) for m, a in zip(users, arrays, strict=True)]
        prices[f"{key} stack"] = max(frames)
        prices[f"{key} library_stack"] = max([0, *(stack for _, stack in needs)])
    prices["$_push calls"] += CALLER_INSTRUCTIONS
    assert len(library.members) <= 53, "a mask must fit a double"
    return prices | {f"library flash:{i}": size for i, size in enumerate(library.members.values())}


def write_prices(samples: list[Sample], scratch: Path) -> None:
    columns = []
    for chip in CHIPS:
        with ThreadPoolExecutor(THREADS) as pool:
            models = list(filter(None, pool.map(measure, samples, [chip] * len(samples))))
        columns.append(prices_on(chip, models, scratch))
    lines = [",".join(["what", *CHIPS])]
    for key in sorted({key for column in columns for key in column}):
        cells = [f"{column.get(key, 0):.1f}".removesuffix(".0") for column in columns]
        if "library" not in key or cells != ["0"] * len(CHIPS):
            lines.append(",".join([key, *cells]))
    (ROOT / "src/ratoon/export/chip_prices.csv").write_text("\n".join(lines) + "\n")


def excess(sample: Sample, chip: str) -> str:
    """By how much the stated flash, RAM and instructions lie above the real ones."""
    source = sample.model.with_name(f"{chip}.c")
    try:
        summary = ratoon(
            "export", sample.model, "--format", "c", "--chip", chip, "--json", "-o", source
        )
    except subprocess.CalledProcessError as error:
        return error.stderr.decode().split(": ")[-1].strip()
    stated, real = json.loads(summary), emulate(chip, source, sample.inputs)
    real["instructions"] = real["most_instructions"]
    shares = [f"{stated[part] / real[part] - 1:+.0%}" for part in ["flash", "ram", "instructions"]]
    return " ".join(shares) + " self-test FAILED" * (real["self_test"] != 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["measure", "check"])
    job = parser.parse_args().job
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(THREADS) as pool:
        # The check is on other models than those that were measured.
        samples = Samples(Path(scratch), seed=int(job == "check"))
        if job == "measure":
            write_prices(list(samples), Path(scratch))
        else:
            rows = ([sample.name, *pool.map(excess, [sample] * 4, CHIPS)] for sample in samples)
            print_table(["flash, RAM and instructions", *CHIPS], rows)


if __name__ == "__main__":
    main()
