import json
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

    def _forest(self, trees: int, leaves: int | None) -> tuple[list[float], int]:
        """Its accuracies on int16 statistics, and the flash of its trees in their smaller form."""
        (x, y), (x_test, y_test) = self._statistics
        scores, sizes = [], []
        for seed in self.seeds:
            forest = RandomForestClassifier(
                trees, max_leaf_nodes=leaves, random_state=seed, n_jobs=THREADS
            ).fit(x, y)
            scores.append(forest.score(x_test, y_test))
            forms = []
            for method in ["inline", "loadable"]:
                code = emlearn.convert(forest, method=method, dtype="int16_t").save(name="forest")
                call = (
                    "forest_predict(x, n)"
                    if method == "inline"
                    else "eml_trees_predict(&forest, x, n)"
                )
                source = self.scratch / "forest.c"
                source.write_text(
                    f"{code}\nint classify(const int16_t *x, int n) {{ return {call}; }}\n"
                )
                forms.append(
                    flash_of(
                        "classify",
                        "cortex-m0",
                        source,
                        "-w",
                        "-I",
                        emlearn.includedir,
                        "-Wl,--unresolved-symbols=ignore-all",
                    )
                )
            sizes.append(min(forms))
        return scores, int(median(sizes))

    def activities(self) -> None:
        """Each of emlearn's forests is followed by Ratoon in half its flash."""
        data = self.data / "activities"
        parts = [windows(data / part) for part in ["train", "test"]]
        largest = abs(statistics(parts[0][0])).max(0)
        self._statistics = [
            ((statistics(x) / largest * 32000).clip(-32767, 32767).astype("i2"), y)
            for x, y in parts
        ]
        samples = np.concatenate(parts[1][0][::400])

        def rows() -> Iterator[list[str]]:
            for options in [
                "--chip cortex-m0 --max-flash 16k --max-ram 8k --max-instructions 1M",
                "--chip avr",
            ]:
                yield self._ours(data, samples, options, *BY_PERSON)
            for trees, leaves in [(20, 64), (100, None)]:
                scores, flash = self._forest(trees, leaves)
                name = f"emlearn, {trees} trees" + f" of {leaves} leaves" * bool(leaves)
                yield [name, *accuracies(scores), f"{flash:,}", "", ""]
                yield self._ours(
                    data, samples, f"--chip cortex-m0 --max-flash {flash // 2}", *BY_PERSON
                )

        print_table(["activities", *HEADER], rows())

    def digits(self) -> None:
        """The instructions are for one clip's length of sound."""
        data = spoken_digits(self.data, self.scratch)
        samples = np.random.default_rng(0).normal(0, 3000, 20_000).astype("i2")
        row = self._ours(data, samples, "--chip cortex-m4 --max-flash 32k")
        print_table(["spoken digits", *HEADER], [row])


if __name__ == "__main__":
    Firmware.main()
