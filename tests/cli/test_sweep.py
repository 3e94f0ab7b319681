import csv
import re
import shutil
import statistics

import pytest
from conftest import ROOT, ratoon, ratoon_json, refusal, write_folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    return write_folder(tmp_path_factory.mktemp("noisy"), labels=range(4), train=900, noise=255)


def test_a_grid_is_ranked_on_validation_and_survives_a_failed_cell(noisy, tmp_path):
    plan, folder = tmp_path / "s.toml", tmp_path / "out"
    text = f'data = "{noisy}"\ntest = "DATA"\nkind = "network"\nreplicates = 3\n[grid]\n'
    plan.write_text(text + "generations = [1, 40]\npopulation = [4, 5]\n")
    assert "(3 failed)" in ratoon("sweep", plan, "-o", folder).stdout.decode()
    results, (best, *others) = rows(folder / "results.csv"), rows(folder / "summary.csv")
    assert len(results) == 12 and sum("must be even" in row["failure"] for row in results) == 6
    assert (best["generations"], best["population"], others[-1]["failed"]) == ("40", "4", "3")

    own = [row for row in results if (row["generations"], row["failure"]) == ("40", "")]
    scores = [float(row["validation"]) for row in own]
    assert float(best["validation_mean"]) == pytest.approx(statistics.mean(scores))
    margin = 4.303 * statistics.stdev(scores) / 3**0.5
    assert float(best["validation_margin"]) == pytest.approx(margin)
    options = ["--kind", "network", "--generations", 40, "--population", 4, "--seed", 2]
    ratoon("train", noisy, "-o", tmp_path / "m", *options)
    assert (tmp_path / "m").read_bytes() == (folder / own[2]["model"]).read_bytes()

    stamps = {path: path.stat().st_mtime_ns for path in folder.glob("runs/*.model")}
    shutil.rmtree(folder / f"{own[0]['model']}.run")
    plan.write_text(text + "generations = [1, 40]\npopulation = [4, 6]\n")
    assert len(ratoon_json("sweep", plan, "-o", folder)["cells"]) == 4
    assert [p for p in stamps if p.stat().st_mtime_ns != stamps[p]] == [folder / own[0]["model"]]


def test_a_random_search_draws_within_its_ranges(noisy, tmp_path):
    plan = tmp_path / "s.toml"
    head = 'kind = "network"\ngenerations = 2\nreplicates = 1\nsamples = 12\n[random]\n'
    ranges = "sigma = {low = 0.01, high = 1, log = true}\nbatch = {low = 3, high = 5}\n"
    plan.write_text(head + ranges + "hidden = [[4], [4, 3]]\n")
    sweep = ["sweep", plan, "-o", tmp_path / "out", "--data", noisy]
    drawn = [cell["settings"] for cell in ratoon_json(*sweep)["cells"]]
    assert {cell["batch"] for cell in drawn} == set("345")
    assert {cell["hidden"] for cell in drawn} == {"4", "4,3"}
    assert len({cell["sigma"] for cell in drawn if 0.01 <= float(cell["sigma"]) <= 1}) == 12
    plan.write_text(head + "sigmas = [1]\n")
    assert "s.toml:6:1: there is no option 'sigmas'" in refusal(*sweep)


@pytest.mark.parametrize("path", sorted((ROOT / "sweeps").glob("*.toml")), ids=lambda p: p.stem)
def test_every_shipped_sweep_runs(path, tmp_path):
    data = write_folder(tmp_path / "d", 8, range(4), train=1200, test=40)
    text = re.sub(r"(?m)^(generations|replicates|pairs) = .*", "", path.read_text())
    small = "generations = 1\nreplicates = 1\n" + "pairs = 5\n" * ("zyme" in text)
    (tmp_path / "s.toml").write_text(small + re.sub(r"\b(20_?000|5_?000)\b", "900", text))
    sweep = ratoon_json("sweep", tmp_path / "s.toml", "-o", tmp_path / "out", "--data", data)
    assert all(cell["models"] and not cell["failures"] for cell in sweep["cells"])
