import os
import shutil

import pytest

import albench
from tests.report.conftest import HOSTILE


@pytest.fixture(scope="module")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1280,2400"]
    # Chromium's sandbox refuses to start as root.
    for flag in flags + ["no-sandbox"] * (os.name == "posix" and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


@pytest.fixture
def page(browser, folder):
    browser.get((folder / "report.html").as_uri())
    yield lambda selector: browser.find_elements("css selector", selector)
    assert browser.get_log("browser") == []


def test_it_fetches_nothing_and_names_stay_text(browser, page):
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert len(page("script")) == 2
    assert [label.text for label in page("#strategies label")] == ["random", *HOSTILE]
    assert [option.text for option in page("#dataset option")] == HOSTILE
    assert all(image.get_property("naturalWidth") > 300 for image in page("img"))
    assert "<img src=x" in page("main")[0].text
    assert page("pre")[-1].text.startswith("albench compare")


def test_the_leaderboard_sorts(page):
    def column():
        cells = page("section[data-board='0'] table")[0].find_elements(
            "css selector", "td:nth-child(3)"
        )
        return [float(cell.text) for cell in cells if cell.text != "–"]

    page("th")[2].click()
    assert column() == sorted(column())
    page("th")[2].click()
    assert column() == sorted(column(), reverse=True) != sorted(column())


def test_strategies_switch_off_and_the_selectors_redraw(page):
    def shapes():
        return [line.get_dom_attribute("points") for line in page("#curves .curve")]

    first = shapes()
    assert (len(first), len(page("#gain .curve")), len(page("canvas"))) == (4, 4, 5)
    page("#strategies input")[1].click()
    assert (len(shapes()), len(page("canvas"))) == (3, 4)
    page("#none")[0].click()
    assert shapes() == []
    page("#all")[0].click()
    assert shapes() == first
    page("#dataset option")[1].click()
    assert shapes() != first
    page("#board option")[1].click()
    assert [one.is_displayed() for one in page(".verdict")] == [False, True]


def test_30_data_sets_by_20_strategies_stay_small_and_fit_the_window(browser, tmp_path):
    from albench.report.page import as_page

    datasets = [f"gaussians(rows=240, features=2, seed={seed})" for seed in range(30)]
    strategies = [f"symmetric(c={c})" for c in range(1, 20)]
    results = albench.compare(datasets, strategies, "parzen", seeds=2, batch_size=10, jobs=1)
    (tmp_path / "report.html").write_text(as_page(results._study), encoding="utf-8")
    browser.get((tmp_path / "report.html").as_uri())
    assert (tmp_path / "report.html").stat().st_size < 3e6
    assert len(browser.find_elements("css selector", "#curves .curve")) == 20
    assert browser.execute_script("return document.body.scrollWidth <= window.innerWidth")
    assert browser.get_log("browser") == []
