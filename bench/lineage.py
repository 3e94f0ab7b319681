#!/usr/bin/env python3
"""Prints the steps by which a run of zyme-mnist4 climbed, as decompiled code.

Bytes never move, so a saved model is the founder with some bytes changed, and most of those only
rode along. Each is put back in turn, and stays so unless that costs accuracy on training images.
The rest are dated by the first generation whose saved model had them.
"""

import argparse
import difflib
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import Images, ratoon, train

GENERATIONS = 50
CLASSES = 4
# Enough images to tell a cost of TOLERANCE, since two close kin differ on few of them.
IMAGES = 2000
TOLERANCE = 0.003

Changes = dict[int, int]  # The new byte at each place.


class Lineage:
    def __init__(self, mnist: Path, scratch: Path, seed: int) -> None:
        self.scratch = scratch
        images = Images.read(mnist)
        for name, pictures, labels, count in [
            ("train", images.train, images.train_labels, IMAGES),
            ("test", images.test, images.test_labels, None),
        ]:
            rows = np.flatnonzero(labels < CLASSES)[:count]
            np.savez(scratch / f"{name}.npz", x=pictures[rows], y=labels[rows])
        self.saved = [self.go_on(mnist, seed, number) for number in range(GENERATIONS + 1)]

    def go_on(self, mnist: Path, seed: int, generation: int) -> bytes:
        model, listing, code = (self.scratch / name for name in ["model", "m.rasm", "m.bin"])
        options = ["--recipe", "zyme-mnist4", "--seed", seed, "--generations", generation]
        train(mnist, model, *options, *["--resume"] * (generation > 0))
        listing.write_bytes(ratoon("disasm", model))
        code.unlink(missing_ok=True)
        ratoon("asm", listing, "-o", code)
        return code.read_bytes()

    def changes_by(self, generation: int) -> Changes:
        pairs = zip(self.saved[0], self.saved[generation], strict=True)
        return {place: new for place, (old, new) in enumerate(pairs) if old != new}

    def founder_with(self, changes: Changes) -> Path:
        path = self.scratch / "changed.bin"
        path.write_bytes(bytes(changes.get(place, old) for place, old in enumerate(self.saved[0])))
        return path

    def accuracy(self, changes: Changes, part: str) -> float:
        """0 for a program that is dead."""
        start = ["--evolve", "whole", "--edits", "bytes", "--population", 2, "--generations", 0]
        start += ["--start-from", self.founder_with(changes), "--validation-share", 0]
        try:
            run = train(self.scratch / f"{part}.npz", self.scratch / "scored", *start)
        except subprocess.CalledProcessError as error:
            if b"is dead" not in error.stderr:
                raise
            return 0
        return float(run["training"]["accuracy"])

    def essential_changes(self) -> Changes:
        kept, before = self.changes_by(GENERATIONS), None
        accuracy = self.accuracy(kept, "train")
        while kept != before:  # One change may be needed only to make up for another.
            before = kept
            for place in before:
                fewer = {other: byte for other, byte in kept.items() if other != place}
                if (score := self.accuracy(fewer, "train")) > accuracy - TOLERANCE:
                    kept, accuracy = fewer, score
        return kept

    def decompiled(self, changes: Changes) -> list[str]:
        text = ratoon("decompile", self.founder_with(changes), "--shape", "28,28").decode()
        return [line for line in text.splitlines() if not line.startswith("#")]

    def print_steps(self) -> None:
        essential = self.essential_changes()
        print(f"{len(essential)} of {len(self.changes_by(GENERATIONS))} changed bytes matter.")
        known: Changes = {}
        for generation in range(GENERATIONS + 1):
            saved = self.changes_by(generation)
            more = known | dict(saved.items() & essential.items())
            if more == known and generation > 0:
                continue
            whole, alone = (self.accuracy(changes, "test") for changes in [saved, more])
            print(f"\nGeneration {generation}: the saved model has {whole:.1%}.")
            fate = f"has {alone:.1%}" if alone else "is dead"
            print(f"The founder with {len(more)} of its changes {fate}.")
            lines = difflib.unified_diff(self.decompiled(known), self.decompiled(more), n=1)
            print(*(line for line in lines if not line.startswith(("---", "+++", "@@"))), sep="\n")
            known = more


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="see docs/benchmarks.md")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Lineage(arguments.data / "mnist", Path(scratch), arguments.seed).print_steps()


if __name__ == "__main__":
    main()
