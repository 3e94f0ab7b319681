import csv
from pathlib import Path
from statistics import mean, median

from common import DOCS, Benchmark, print_table, train

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
POPULATION = 50
FATES = ["dead", "neutral", "worse", "better"]


class Bytecode(Benchmark):
    """The bytecode article's experiment, and what single changes of a byte do."""

    page = DOCS / "articles.md"

    def _last_rows(self, name: str, count: int) -> list[dict[str, str]]:
        lines = Path(f"{self.model}.run", name).read_text().splitlines()
        return list(csv.DictReader(lines))[-count:]

    def _replicate(self, recipe: str, seed: int) -> list[float]:
        options = ["--recipe", recipe, "--seed", seed, "--test", self.mnist]
        run = train(self.mnist, self.model, *options)
        last = self._last_rows("members.csv", POPULATION)
        return [
            *(100 * mean(float(m[f"{on}_accuracy"]) for m in last) for on in ["batch", "test"]),
            *(100 * run[on]["accuracy"] for on in ["member_test", "test"]),
            run["seconds"],
        ]

    def _replicates(self, recipe: str) -> None:
        runs = {str(seed): self._replicate(recipe, seed) for seed in self.seeds}
        runs["median"] = [median(column) for column in zip(*runs.values(), strict=True)]
        print_table(
            ["seed", "population, batch", "population, 80", "model, 80", "model, all", "seconds"],
            ([name, *(f"{figure:.1f}" for figure in run)] for name, run in runs.items()),
        )

    def article(self) -> None:
        self._replicates("zyme-mnist4")

    def long(self) -> None:
        self._replicates("zyme-mnist4-long")

    def voters(self) -> None:
        self._replicates("zyme-mnist4-voters")

    def _mutants(self, start: Path) -> list[str]:
        """One generation without crossover, on all 520 images, of which only the best survive."""
        options = ["--recipe", "zyme-mnist4", "--start-from", start, "--test", self.mnist]
        before = train(self.mnist, self.model, *options, "--generations", 0)
        once = ["--generations", 1, "--crossover", 0, "--mutations", 1, "--batch", 520]
        best = ["--selection", "truncation", "--truncation-share", 0.001]
        after = train(self.mnist, self.model, *options, *once, *best)
        [history] = self._last_rows("history.csv", 1)
        shares = [float(history[fate]) for fate in FATES]
        shares += [run["test"]["accuracy"] for run in [before, after]]
        return [f"{100 * share:.1f}" for share in shares]

    def _evolve(self) -> Path:
        train(self.mnist, self.scratch / "evolved", "--recipe", "zyme-mnist4")
        return self.scratch / "evolved"

    def changes(self) -> None:
        """15,000 mutants of each program, with one random byte each."""
        starts = {f"`{name}`": PROGRAMS / name for name in ["row_hash.rasm", "row_checksum.rasm"]}
        starts["the model of seed 0"] = self._evolve()
        print_table(
            ["program", "fatal", *FATES[1:], "its accuracy", "its best mutant's"],
            ([name, *self._mutants(start)] for name, start in starts.items()),
        )


if __name__ == "__main__":
    Bytecode.main(seeds=4)
