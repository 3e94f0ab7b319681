"""publish.py FOLDER: writes what bench/run-all has kept there into the docs and the README."""

import re
import shutil
import sys
from pathlib import Path

from common import DOCS, HEADLINE, hardware, publish

PAGE = DOCS / "benchmarks.md"


def main(kept: Path) -> None:
    headlines = ["| task | Ratoon | beside it |", "| --- | --- | --- |"]
    # A mark names the parts that share its table, each of which has printed the same header.
    for mark in re.findall(r"^<!-- (\w+\.\w+.*) -->$", PAGE.read_text(), re.M):
        table: list[str] = []
        for part in mark.split():
            lines = (kept / part).read_text().splitlines()
            headlines += [
                each.removeprefix(HEADLINE) for each in lines if each.startswith(HEADLINE)
            ]
            table += [each for each in lines if each.startswith("|")][2 if table else 0 :]
        publish(PAGE, mark, "\n".join(table))
    publish(PAGE, "hardware", hardware())
    publish(DOCS.parent / "README.md", "headlines", "\n".join(headlines))
    shutil.copy(kept / "accuracy.svg", DOCS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
