import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import emlearn
import numpy as np
from boards import emulate, flash_of
from common import THREADS, Benchmark, print_table, ratoon, train
from novelty import statistics
from recordings import spoken_digits
from signals import windows
from sklearn.ensemble import RandomForestClassifier

BY_PERSON = ["--window", "2.56s", "--group-by", r"person\d+"]
SMALL_CORTEX = "--chip cortex-m0 --max-flash 16k --max-ram 8k --max-instructions 1M"
HEADER = ["accuracy", "range", "flash", "RAM", "instructions"]


def accuracies(scores: list[float]) -> list[str]:
    return [f"{median(scores):.1%}", f"{min(scores):.1%} to {max(scores):.1%}"]


class Firmware(Benchmark):
    """Models of recordings within a chip's limits, on new people."""

    def _ours(self, data: Path, samples: np.ndarray, options: str, *common: str) -> list[str]:
        """The sizes are the emulator's, for the last seed."""
        scores = [
            train(data, self.model, "--test", data, "--seed", seed, *common, *options.split())[
                "test"
            ]["accuracy"]
            for seed in self.seeds
        ]
        source, inputs = self.scratch / "model.c", self.scratch / "inputs"
        chip = json.loads(ratoon("export", self.model, "--format", "c", "--json", "-o", source))[
            "chip"
        ]
        inputs.write_bytes(samples.tobytes())
        real = emulate(chip, source, inputs)
        sizes = [f"{real[key]:,}" for key in ["flash", "ram", "most_instructions"]]
        return [f"`{options}`", *accuracies(scores), *sizes]

    def _forest_flash(self, forest: RandomForestClassifier) -> int:
        """Of its trees alone, in the smaller of emlearn's forms."""
        source, sizes = self.scratch / "forest.c", []
        calls = {"inline": "forest_predict(x, n)", "loadable": "eml_trees_predict(&forest, x, n)"}
        for method, call in calls.items():
            code = emlearn.convert(forest, method=method, dtype="int16_t").save(name="forest")
            source.write_text(
                f"{code}\nint classify(const int16_t *x, int n) {{ return {call}; }}\n"
            )
            flags = ["-w", "-I", emlearn.includedir, "-Wl,--unresolved-symbols=ignore-all"]
            sizes.append(flash_of("classify", "cortex-m0", source, *flags))
        return min(sizes)

    def activities(self) -> None:
        """Each of emlearn's forests is followed by Ratoon in half its flash."""
        data = self.data / "activities"
        (x, y), (x_test, y_test) = (windows(data / part) for part in ["train", "test"])
        largest = abs(statistics(x)).max(0)
        known, new = ((statistics(w) / largest).clip(-1, 1) * 32767 // 1 for w in [x, x_test])
        samples = np.concatenate(x_test[::400])

        def rows() -> Iterator[list[str]]:
            for options in [SMALL_CORTEX, "--chip avr"]:
                yield self._ours(data, samples, options, *BY_PERSON)
            for trees, leaves in [(10, 32), (10, None), (30, None)]:
                settings = {"max_leaf_nodes": leaves, "n_jobs": THREADS}
                forests = [
                    RandomForestClassifier(trees, random_state=seed, **settings).fit(known, y)
                    for seed in self.seeds
                ]
                scores = [forest.score(new, y_test) for forest in forests]
                flash = self._forest_flash(forests[-1])
                name = f"emlearn, {trees} trees" + f" of {leaves} leaves" * bool(leaves)
                yield [name, *accuracies(scores), f"{flash:,}", "", ""]
                options = f"--chip cortex-m0 --max-flash {flash // 2}"
                try:
                    yield self._ours(data, samples, options, *BY_PERSON)
                except subprocess.CalledProcessError as error:
                    if b"--max-flash is" not in error.stderr:
                        raise
                    yield [f"`{options}`", "does not fit", "", "", "", ""]

        print_table(["activities", *HEADER], rows())

    def digits(self) -> None:
        """The instructions are for one clip's length of sound."""
        data = spoken_digits(self.data, self.scratch)
        samples = np.random.default_rng(0).normal(0, 3000, 20_000).astype("i2")
        row = self._ours(data, samples, "--chip cortex-m4 --max-flash 32k")
        print_table(["spoken digits", *HEADER], [row])


if __name__ == "__main__":
    Firmware.main()
