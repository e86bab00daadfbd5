"""The sample sheets, and the report that shows them, in a real browser."""

import os
import shutil

import pandas as pd
import pytest

from tests.project import Project

ODD_NAME = 'Q <b>"1"</b> $x$ `id` {a}'
SYSTEMS = """My systems

Name;A;B;Method;Range low;Range high
"Q <b>""1""</b> $x$ `id` {a}";my data/a.csv;my data/b.csv;;;
=1+1;absent.evt;my data/b.csv;;;
;;;;;
one file;my data/a.csv;;;;
reversed;my data/b.csv;my data/a.csv;KRE;-50,5;50,5
"""
LENSES = """name,image,noise,psf
example,lens/image.fits,lens/noise.fits,lens/psf.fits
not an image,my data/a.csv,,
"""


@pytest.fixture(scope="module")
def sampled(finished, tmp_path_factory):
    project = Project(shutil.copytree(finished.folder, tmp_path_factory.mktemp("sheets") / "project"))
    for example in (["photons", "my data", "--delay", "25"], ["lens", "lens", "--einstein-radius", "1.2"]):
        project.lenslab("simulate", *example).check_returncode()
    (project.folder / "config").mkdir()
    (project.folder / "config/systems.csv").write_text(SYSTEMS, encoding="utf-8-sig", newline="\r\n")
    (project.folder / "config/lenses.csv").write_text(LENSES)
    assert project.run() == {"system": 4, "lens": 2, "sheet_table": 2, "redraw": 2, "report": 1}
    return project


def test_one_bad_system_does_not_stop_the_others(sampled):
    table = sampled.table("systems").set_index("name")
    assert table.delay[[ODD_NAME, "reversed"]].tolist() == pytest.approx([25, -25], rel=0.1)
    assert "absent.evt" in table.failure["=1+1"]
    assert pd.read_csv(sampled.results / "systems.csv").name.tolist() == [
        ODD_NAME,
        "'=1+1",
        "one file",
        "reversed",
    ]
    assert (table.method["one file"], table.detected["one file"]) == ("echo", False)


@pytest.mark.lowest
def test_one_bad_lens_does_not_stop_the_others(sampled):
    table = sampled.table("survey").set_index("name")
    assert table.einstein_radius["example"] == pytest.approx(1.2, rel=0.02)
    assert (sampled.results / "survey/example/source.fits").exists()
    assert "a.csv" in table.failure["not an image"]


def test_a_data_file_that_appears_reruns_its_system_alone_however_old_it_is(sampled, tmp_path):
    project = Project(shutil.copytree(sampled.folder, tmp_path / "project"))
    os.utime(shutil.copy(project.folder / "my data/a.csv", project.folder / "absent.evt"), (1000, 1000))
    assert project.planned() == {"system": 1, "sheet_table": 1, "redraw": 1, "report": 1}


@pytest.mark.parametrize("width", [1280, 375])
def test_the_report_is_whole_offline_and_fits_the_window(sampled, tmp_path, width):
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")
    address = shutil.copy(sampled.results / "report.html", tmp_path / "alone.html").as_uri()
    requests = []
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": width, "height": 800}
        )
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        shown = ("figures", "systems", "survey", "h0")
        assert len(widths) == sum(len(list((sampled.results / part).rglob("*.png"))) for part in shown)
        assert min(widths) > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator(".claims tbody tr").count() == len(sampled.table("claims"))
        assert ODD_NAME in page.locator("td").all_inner_texts()
        assert "not the default" in page.locator("h1 + p").inner_text()
        (lens,) = sampled.table("h0").itertuples()
        assert f"H0 = {lens.h0:.1f} ± " in page.locator("#h0 + p").inner_text()
    assert [url for url in requests if not url.startswith("data:")] == [address]
