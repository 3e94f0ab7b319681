import csv
import html
import json
import re
import shutil
import statistics
import subprocess

import pytest
from conftest import ROOT, ratoon, ratoon_json, refusal, write_folder
from tables import HEADER, make_rows, write_table

MARKUP = '</script><img src=x onerror="document.title=1">'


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


def rendered(page, width=1200):
    """The page's text once Chromium has run it, with a last line of facts about its layout."""
    probe = """<script>
    const drawn = (c) =>
      c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some(Boolean);
    const canvases = [...document.querySelectorAll("canvas")];
    parent.postMessage(JSON.stringify({
      text: document.querySelector("main").innerText, images: document.images.length,
      canvases: canvases.length, blank: canvases.filter((c) => !drawn(c)).length,
      overflow: document.documentElement.scrollWidth - innerWidth }), "*");</script>"""
    inner, outer = page.with_name("inner.html"), page.with_name("outer.html")
    inner.write_text(page.read_text() + probe)
    outer.write_text(
        "<pre id=facts></pre><script>onmessage = (e) => facts.textContent = e.data</script>"
        f'<iframe src="inner.html" width={width} height=900></iframe>'
    )
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += [f"--user-data-dir={page.parent}/profile", "--virtual-time-budget=5000", "--dump-dom"]
    dom = subprocess.run(["chromium", *flags, outer], capture_output=True, text=True, timeout=120)
    facts = json.loads(html.unescape(re.search(r'id="facts">(.*?)</pre>', dom.stdout, re.S)[1]))
    assert (facts["images"], facts["blank"]) == (0, 0) and facts["overflow"] <= 0
    assert facts["canvases"] >= 4
    return facts["text"]


VIEWS = {
    "--generations 8": ["Confusion", ", not ", "Loop strides", "def strand_", "What mutations"],
    "--evolve whole --generations 4 --pairs 20 --subset 200 --member-test 40": ["against test"],
    "--kind network --optimizer ga --generations 20": ["principal components", "vote of all"],
}


@pytest.mark.slow
@pytest.mark.parametrize("options", VIEWS)
def test_a_report_shows_its_views_at_any_width(noisy, tmp_path, options):
    # The model has something to learn, and the report has mistakes to show.
    learnable = write_folder(tmp_path / "other", labels=range(4), test=60, noise=200)
    ratoon("train", learnable, "-o", tmp_path / "m", *options.split())
    ratoon("report", tmp_path / "m", "-o", page := tmp_path / "r.html", "--data", noisy)
    assert not re.search(r'(src|href)="?http', page.read_text())
    for width in [1200, 360]:
        text = rendered(page, width)
        assert all(view in text for view in VIEWS[options]), text
    ratoon("report", tmp_path, "-o", page)
    assert "Runs compared" in rendered(page)


@pytest.mark.slow
def test_markup_in_labels_and_names_stays_text(tmp_path):
    marked = [[*row[:-1], row[-1] + MARKUP] for row in make_rows(300, 1)]
    table = write_table(tmp_path / "t", marked, [name + MARKUP for name in HEADER])
    ratoon("train", table, "-o", tmp_path / "m", "--generations", 3)
    ratoon("report", tmp_path / "m", "-o", tmp_path / "r.html", "--data", table)
    text = rendered(tmp_path / "r.html", 360)
    assert "tame" + MARKUP in text and "Body mass" + MARKUP in text


@pytest.mark.slow
def test_a_million_generations_give_a_small_page(tmp_path):
    ratoon("generate", "-o", tmp_path / "d", "--points", 20)
    options = "--kind network --hidden none --population 2 --batch 1 --generations 1e6 --threads 1"
    ratoon("train", tmp_path / "d", "-o", tmp_path / "m", *options.split())
    ratoon("report", tmp_path / "m", "-o", tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 1e6
    assert "1,000,000 generations" in rendered(tmp_path / "r.html")
