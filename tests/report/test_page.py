import base64
import shutil
import subprocess
from itertools import combinations

import pytest

import albench
from albench.report.page import as_page
from albench.report.style import FAINT, OWN_COLOUR
from tests.browsing import Page
from tests.report.conftest import CROWD, HOSTILE, SETS
from tests.samples import run

pytestmark = pytest.mark.slow


@pytest.fixture
def page(browser, folder):
    yield Page(browser, (folder / "report.html").as_uri())
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert browser.get_log("browser") == []


@pytest.fixture(scope="module")
def crowded_file(crowd, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    path.write_text(as_page(crowd._study), encoding="utf-8")
    return path


@pytest.fixture
def crowded(browser, crowded_file):
    yield Page(browser, crowded_file.as_uri())
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert browser.get_log("browser") == []


def test_it_fetches_nothing_and_names_stay_text(page):
    assert page.run("return performance.getEntriesByType('resource').length") == 0
    assert page.run("return [document.scripts.length, document.images.length]") == [2, 0]
    page.one("summary").click()
    assert page.texts("#strategies label") == ["random", *HOSTILE]
    assert page.run("return [...byId('dataset').options].map((one) => one.text)") == HOSTILE
    assert "<img src=x" in page.texts("main")[0]
    assert page.texts("pre")[-1].startswith("albench compare")


def test_every_column_is_explained_under_its_table(page):
    unexplained = page.run("""
        return [...document.querySelectorAll(".sheet")].flatMap((sheet) => {
          const terms = [...sheet.querySelectorAll("dt")].map((term) => term.textContent);
          if (terms.some((term) => term.startsWith("Each "))) return [];
          const headings = [...sheet.querySelectorAll("thead th")].map((th) => th.textContent);
          return headings.filter((heading) => !terms.includes(heading));
        })""")
    assert unexplained == []
    terms = set(page.texts("dt"))
    assert terms > {"Rank", "Final", "Log area", "Saved", "Percentile", "Stops at"}
    assert page.all("#envelope-key")


def test_the_keyboard_alone_sorts_a_table(page):
    def areas():
        cells = page.texts("[data-table=answer1] tbody td:nth-child(2)")
        return [float(cell) for cell in cells if cell != "–"]

    for _ in range(20):
        page.press("TAB")
        if page.run("return document.activeElement.textContent") == "AULC":
            break
    page.press("ENTER")
    assert areas() == sorted(areas())
    page.press("SPACE")
    assert areas() == sorted(areas(), reverse=True) != sorted(areas())
    assert page.texts("[aria-sort=descending]") == ["AULC"]


def test_back_and_a_link_restore_the_controls_and_the_numbers(page, folder):
    def view():
        controls = page.run("return [byId('board').value, byId('dataset').value]")
        shapes = [line.get_dom_attribute("points") for line in page.all("#curves .curve")]
        return controls, shapes, page.texts("[data-table=dataset] td"), page.texts("h3")

    first = view()
    page.one("#board option:nth-child(2)").click()
    second = view()
    page.one("#dataset option:nth-child(4)").click()
    third, link = view(), page.browser.current_url
    assert third[0] == [f"accuracy with {HOSTILE[0]}", HOSTILE[3]]
    assert first[3] != second[3]
    assert second[1] != third[1]
    table = albench.load(folder).per_dataset.query("metric == 'accuracy'")
    assert {f"{area:.4f}" for area in table[table.dataset == HOSTILE[3]].aulc.dropna()} < set(
        third[2]
    )
    page.browser.get("about:blank")
    for expected in (third, second, first):
        page.browser.back()
        assert view() == expected
    Page(page.browser, link)
    assert view() == third


def test_every_chart_and_table_follows_the_switches(page):
    def counts():
        parts = ["#curves .curve", "#gain .curve", "[data-chart=overview] .curve", "canvas"]
        parts += ["[data-chart=gains] .mark", "[data-chart=ranks] .mark", "#time .mark"]
        parts += ["[data-table=answer1] tbody tr", "[data-table=pairs1] thead th"]
        return [len(page.all(part)) for part in parts]

    first = counts()
    page.one("summary").click()
    page.all("#strategies input")[2].click()
    assert counts() == [count - 1 for count in first]
    assert HOSTILE[1] not in page.texts("tbody th, .legend span, .chart text")[:20]
    page.one("#none").click()
    assert page.all(".curve, .mark") == []
    page.one("#all").click()
    assert counts() == first


def test_pointer_and_arrow_keys_show_a_curves_values(page, folder):
    from selenium.webdriver import ActionChains

    chart = page.one("#curves .chart")
    page.run("arguments[0].scrollIntoView({block: 'center'})", chart)
    ActionChains(page.browser).move_to_element(chart).perform()
    heading, *lines = page.texts("#values div")
    curves = albench.load(folder).curves.query("metric == 'balanced_accuracy'")
    at = curves[(curves.dataset == HOSTILE[0]) & (curves.n_labeled == int(heading.split()[-1]))]
    shown = next(line for line in lines if line.startswith("random: ")).split()[1]
    assert float(shown) == pytest.approx(at[at.strategy == "random"].value.mean(), abs=1e-4)
    page.run("arguments[0].focus()", chart)
    page.press("RIGHT", "RIGHT")
    assert page.texts("#values div")[0] == "labels: 11"
    page.press("ESCAPE")
    assert page.all("#values") == []


def test_a_crowd_is_grey_but_for_a_few(crowded, crowded_file):
    assert crowded_file.stat().st_size < 1e6
    assert len(crowded.all("#curves .curve")) == len(CROWD)
    legend = crowded.texts("#curves .legend > span")
    assert {"strategy_24", "random", "full (reference)"} < set(legend)
    assert legend[0] == "mine"
    assert legend[-1] == f"{len(CROWD) - len(legend) + 1} more"


def curve_colours(page):
    entries = page.all("#curves .legend > span")
    script = "return arguments[0].querySelector('line').getAttribute('stroke')"
    return {one.get_attribute("textContent"): page.run(script, one) for one in entries}


def test_ticking_strategies_keeps_their_colours_and_the_readers_place(crowded):
    def place():
        return crowded.run("return byId('dataset').getBoundingClientRect().top")

    crowded.one("summary").click()
    crowded.run("scrollBy(0, byId('dataset').getBoundingClientRect().top - 260)")
    before = place()
    crowded.one("#none").click()
    assert place() == pytest.approx(before, abs=2)
    boxes, earlier = crowded.all("#strategies input"), {}
    for entrant in [CROWD.index("mine"), *range(1, 9)]:
        boxes[entrant].click()
        colours = curve_colours(crowded)
        assert colours.items() > earlier.items()
        earlier = colours
    assert place() == pytest.approx(before, abs=2)
    assert earlier.pop("mine") == OWN_COLOUR
    assert len(earlier) == 8
    assert not {OWN_COLOUR, FAINT.colour} & set(earlier.values())


def is_uncovered(page, element):
    script = """const { left, right, top, bottom } = arguments[0].getBoundingClientRect();
        return [left + 1, right - 1].every((x) =>
          arguments[0].contains(document.elementFromPoint(x, (top + bottom) / 2)))"""
    return page.run(script, element)


def test_a_matrix_keeps_its_names_in_view_and_its_means_below(crowded):
    headings = crowded.all("[data-table=pairs3] thead button")
    names = crowded.texts("[data-table=pairs3] tbody th")
    assert crowded.texts("[data-table=pairs3] thead button")[1:] == [n.strip("► ") for n in names]
    crowded.run("arguments[0].closest('.scroll').scrollIntoView({block: 'end'})", headings[0])
    crowded.run("arguments[0].closest('.scroll').scrollTop = 1e4", headings[0])
    assert crowded.run("return arguments[0].closest('.scroll').scrollTop", headings[0]) > 0
    assert is_uncovered(crowded, headings[5])
    for _ in range(2):
        headings[5].click()
        rows = crowded.texts("[data-table=pairs3] th[scope=row]")
        assert rows[-1] == "Column mean"
        assert rows[:-1] != names


def test_the_pages_bars_join_the_pairs_that_the_tests_do_not_tell_apart(crowded, crowd):
    charts = crowded.run("""
        return [...document.querySelectorAll("[data-chart=ranks]")].map((chart) => {
          const names = all("text", chart).map((one) => one.textContent.split(" ")[0]);
          const xs = all(".mark", chart).map((line) => line.points[1].x.toFixed(1));
          const nameOf = (dot) => names[xs.indexOf(dot.cx.baseVal.value.toFixed(1))];
          return all(".bar", chart).map((bar) => all("circle", bar).map(nameOf));
        })""")
    for bars, column in zip(charts, ("finding", "similar_finding"), strict=True):
        pairs = crowd.pairwise[crowd.pairwise[column].isin(["equal", "inconclusive"])]
        joined = {frozenset(pair) for bar in bars for pair in combinations(bar, 2)}
        assert joined == set(map(frozenset, zip(pairs.strategy, pairs.other, strict=True)))


def on_a_phone(page):
    size = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    page.browser.refresh()


def test_the_focus_never_hides_behind_the_pinned_column(crowded):
    from selenium.webdriver import ActionChains, Keys

    on_a_phone(crowded)
    crowded.run("arguments[0].focus()", crowded.all("[data-table=gains] thead button")[-1])
    for _ in range(8):
        keys = ActionChains(crowded.browser).key_down(Keys.SHIFT).send_keys(Keys.TAB)
        keys.key_up(Keys.SHIFT).perform()
        assert is_uncovered(crowded, crowded.browser.switch_to.active_element)


def test_on_a_phone_values_go_away_and_a_row_keeps_its_model_in_view(page):
    on_a_phone(page)
    touch = "arguments[0].dispatchEvent(new PointerEvent('pointerdown', {pointerType: 'touch'}))"
    for leave in (touch, "dispatchEvent(new Event('scroll'))"):
        page.run(touch, page.one("#curves .chart"))
        assert page.all("#values")
        page.run(leave, page.one("h1"))
        assert page.all("#values") == []
    name = page.one("[aria-label^=Stopping] tbody .pinned span")
    shown = page.run("return getComputedStyle(arguments[0], '::after').content", name)
    assert shown == f'"{HOSTILE[0]}, confidence"'


def test_a_note_shows_with_its_own_model_and_a_print_names_it(browser, tmp_path):
    results = run("iris", "margin", models=["logistic", "parzen"], seeds=2, budget=12)
    for one, record in results._comparison.records.items():
        record.notes = ["Something odd."] * (one.condition == "parzen")
    (tmp_path / "two.html").write_text(as_page(results._study), encoding="utf-8")
    page = Page(browser, (tmp_path / "two.html").as_uri())
    assert page.texts(".note") == []
    page.one("#board option:nth-child(3)").click()
    page.run("dispatchEvent(new Event('beforeprint'))")
    assert "margin with parzen, 2 runs: Something odd." in page.texts(".note")
    assert page.texts("h2")[0].endswith("with parzen")


def test_on_a_phone_nothing_is_cut_and_names_stay_in_view(crowded):
    on_a_phone(crowded)
    assert crowded.run("return [innerWidth, document.documentElement.scrollWidth]") == [390, 390]
    for box in crowded.all(".scroll"):
        crowded.run("arguments[0].scrollLeft = 1e4", box)
    outside = crowded.run(
        """return arguments[0].filter((node) => {
          const { left, right } = node.getBoundingClientRect();
          return left < 0 || right > 390;
        }).map((node) => node.textContent)""",
        crowded.all("h3, tbody th, .chart text, .legend > span"),
    )
    assert outside == []


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not installed")
def test_a4_paper_holds_whole_tables(crowded, crowd, tmp_path):
    printed = crowded.browser.execute_cdp_cmd(
        "Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69}
    )
    (tmp_path / "page.pdf").write_bytes(base64.b64decode(printed["data"]))
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "page.pdf", "-"], text=True)
    words = set(text.split())
    assert words > {*SETS, "W/T/L", "Finding", "Group", "Failed"}
    gains = crowd.per_dataset.query("strategy == 'strategy_24'").gain
    assert words > {f"{gain:+.3f}" for gain in gains}
    assert crowded.all(".printed") == []
