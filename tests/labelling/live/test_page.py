"""The labelling page, in a real browser."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from albench import Campaign
from tests.browsing import Page
from tests.labelling.live.clients import Person, eventually, served

pytestmark = pytest.mark.slow

HOSTILE = "<img src=x onerror=alert(1)></script><b>&amp; {style}"


class Labelling(Page):
    def type(self, *keys):
        """Presses keys one by one, and waits each time until the server has replied."""
        for key in keys:
            self.press(key)
            self.wait()

    def wait(self):
        eventually(
            lambda: self.run(
                "return !isBusy && (row || !/^Choosing|^$/.test($('notice-title').textContent))"
            )
        )

    def text(self, selector):
        return " ".join(self.texts(selector))

    def shown(self):
        return self.text("#content")

    def history(self):
        return self.texts("#history b")


@pytest.fixture
def visit(browser, cli):
    """Serves a campaign, and opens its page under the name ann."""

    def visit(campaign, **options):
        page = Labelling(browser, address := stack.enter_context(served(campaign, **options)))
        page.address, page.stop = address, stack.close
        page.type("ann\n")
        return page

    with ExitStack() as stack:
        yield visit
        browser.execute_script("localStorage.clear(); sessionStorage.clear()")
        browser.get("about:blank")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert [one for one in browser.get_log("browser") if one["source"] != "network"] == []


def texts(n=30, **options):
    pool = [f"this is the message number {at} of the pool" for at in range(n)]
    return Campaign.new("run", pool, **{"strategy": "random"} | options)


def labels(campaign):
    return campaign.export().set_index("text").label.dropna().to_dict()


def test_keys_label_skip_undo_note_and_mend(visit):
    page = visit(campaign := texts(classes="spam,ham"))
    first = page.shown()
    page.type("n", "so so\n", "1")
    second = page.shown()
    assert page.text("#status") == "Last row saved as spam"
    page.type("s")
    third = page.shown()
    page.type("2")
    assert (page.history(), labels(campaign)) == (
        ["ham", "skipped", "✎ spam"],
        {first: "spam", third: "ham"},
    )
    page.type("z", "z")
    assert (page.shown(), labels(campaign)) == (second, {first: "spam"})
    page.type("2")
    assert page.shown() == third
    page.type("h", "DOWN", "ENTER")
    assert page.shown() == first
    assert "You labelled this row “spam”" in page.text("#banner")
    page.type("2")
    assert (page.shown(), labels(campaign)) == (third, {first: "ham", second: "ham"})
    assert campaign.export().note.dropna().tolist() == ["ann: so so"]


def test_a_newcomer_types_the_first_classes_and_then_has_keys(visit):
    page = visit(campaign := texts())
    page.type("spam\n", "ham\n", "SPAM\n", "sp\n", "ESCAPE", "2", "/", "odd\n")
    assert campaign.status()["classes"] == {"ham": 2, "odd": 1, "spam": 3}


def test_typing_finds_one_of_many_classes_and_a_slip_makes_no_new_one(visit):
    from selenium.webdriver import ActionChains, Keys

    classes = [f"{thing}_{state}" for thing in ("card", "café", "pin") for state in "abcd"]
    page = visit(campaign := texts(classes=classes))
    page.type("cafe")
    assert page.texts("#classes button") == [*classes[4:8], "Add the class “cafe”"]
    page.type("DOWN", "ENTER", "c pin\n", "lost\n")
    assert (page.history(), page.text("#status")[:13]) == (["pin_c", "café_b"], "No class fits")
    page.type("DOWN", "ENTER")
    ActionChains(page.browser).key_down(Keys.ALT).send_keys("s").key_up(Keys.ALT).perform()
    page.wait()
    assert sorted(labels(campaign).values()) == ["café_b", "lost", "pin_c"]
    assert campaign.status()["skipped"] == 1


def test_numbers_are_typed_until_every_row_has_one(visit):
    page = visit(
        campaign := Campaign.new("run", pd.DataFrame({"rooms": [2, 5]}), task="regression")
    )
    assert page.texts("#content dt") == ["rooms"]
    page.type("1,5\n")
    assert page.text("#status").startswith("Not saved: '1,5' is not a number")
    page.type(*["BACKSPACE"] * 2, ".5\n", "-20\n")
    assert sorted(campaign.export().label) == [-20, 1.5]
    assert page.text("#notice-title") == "Done: every row has a label"


def test_a_double_click_or_a_held_key_gives_one_label(visit):
    page = visit(campaign := texts(classes="spam,ham"))
    place = page.one("#classes button").rect
    for count in (1, 2):
        for kind in ("mousePressed", "mouseReleased"):
            click = {
                "x": place["x"] + 9,
                "y": place["y"] + 9,
                "button": "left",
                "clickCount": count,
            }
            page.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, **click})
        page.wait()
    for is_held in (False, True, True):
        key = {"type": "keyDown", "key": "2", "autoRepeat": is_held}
        page.browser.execute_cdp_cmd("Input.dispatchKeyEvent", key)
        page.wait()
    assert campaign.status()["classes"] == {"ham": 1, "spam": 1}


def test_an_answer_outlasts_a_lost_reply_and_a_restart(visit, browser):
    page = visit(campaign := texts(classes="spam,ham"))
    first = page.shown()
    page.run(
        "const real = fetch; window.fetch = async (address, options) => {"
        "const response = await real(address, options); if (!address.includes('answer')) "
        "return response; window.fetch = real; throw new TypeError('lost'); }"
    )
    page.type("1")
    second = page.shown()
    assert (labels(campaign), page.history()) == ({first: "spam"}, ["spam"])
    page.stop()
    page.press("2")
    eventually(lambda: page.text("#status").startswith("Not saved yet"))
    assert page.shown() == second
    with served(campaign, port=int(page.address.split(":")[2].split("/")[0])) as address:
        eventually(lambda: "Open the new address" in page.text("#status"))
        page = Labelling(browser, address)
        eventually(lambda: page.history() == ["ham", "spam"])
    assert labels(campaign) == {first: "spam", second: "ham"}


def test_two_windows_keep_their_names_and_their_unsaved_answers(visit, browser):
    page = visit(campaign := texts(classes="spam,ham"))
    anns, rows = browser.current_window_handle, {"ann": page.shown()}
    browser.switch_to.new_window("window")
    bobs = browser.current_window_handle
    try:
        assert Labelling(browser, page.address).one("#name").get_property("value") == "ann"
        page.type("bob\n")
        rows["bob"] = page.shown()
        page.stop()
        for window, key in ((anns, "1"), (bobs, "2")):
            browser.switch_to.window(window)
            page.press(key)
            eventually(lambda: page.text("#status").startswith("Not saved yet"))
        with served(campaign, port=int(page.address.split(":")[2].split("/")[0])) as address:
            for window, name, label in ((bobs, "bob", "ham"), (anns, "ann", "spam")):
                browser.switch_to.window(window)
                Labelling(browser, address).wait()
                assert (page.text("#who"), page.history()) == (name, [label])
    finally:
        browser.switch_to.window(bobs)
        browser.close()
        browser.switch_to.window(anns)
    assert labels(campaign) == {rows["ann"]: "spam", rows["bob"]: "ham"}


def test_disputes_are_settled_one_after_another(visit):
    page = visit(campaign := texts(classes="spam,ham"))
    page.type("1", "1")
    for entry in Person(page.address, "ann").ask("state")["history"]:
        Person(page.address, "bob").ask(
            "answer", item=entry["item"], label="ham", key=entry["text"]
        )
    eventually(lambda: page.text("#disputed") == "Disputed: 2 rows")
    page.type("d")
    assert page.texts("#answers li") == ["ann: spam", "bob: ham"]
    page.type("2", "2")
    assert page.all("#banner, #disputed") == []
    assert list(labels(campaign).values()) == ["ham", "ham"]


def test_text_stays_text_and_all_of_it_fits_a_phone(visit, browser):
    Image.fromarray(np.eye(300, 900, dtype=np.uint8) * 255).save("wide.png")
    cells = {"title": HOSTILE, "picture": "wide.png", HOSTILE: "w" * 300}
    pool = pd.DataFrame({"abstract": [f"{HOSTILE} and some words {at}" for at in range(4)]} | cells)
    pool.to_csv("pool.csv", index=False)
    phone = {"width": 390, "height": 760, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    page = visit(Campaign.new("run", "pool.csv", classes=[HOSTILE, "v" * 200], strategy="random"))
    page.type("n", HOSTILE + "\n", "1", "2", "h", "DOWN", "ENTER")
    assert page.texts("#content h2, #content dt") == [HOSTILE] * 2
    assert page.one("#note").get_property("value") == HOSTILE
    markup = "img[src=x], #card b:not(#suggestion), #dock b"
    assert page.run("return document.querySelectorAll(arguments[0]).length", markup) == 0
    eventually(lambda: page.one("#content img").get_property("naturalWidth") == 900)
    for node in page.all("html, #stage, #classes"):
        assert node.get_property("scrollWidth") <= node.get_property("clientWidth") <= 390
    loaded = page.run("return performance.getEntriesByType('resource').map((one) => one.name)")
    assert {address.split("/")[2] for address in loaded} == {page.address.split("/")[2]}


def test_a_search_shows_its_progress_and_says_when_it_is_done(visit):
    pool = pd.DataFrame({"size": np.append(np.linspace(0, 1, 70), np.linspace(5, 6, 10))})
    campaign = Campaign.new("run", pool, classes="big,small", relevant="big", recall=0.7)
    page = visit(campaign)
    assert page.text("#goal").startswith("The goal is that at least 70% of the rows")
    while size := page.text("#content dd"):
        page.type("1" if float(size) > 3 else "2")
    eventually(lambda: page.text("#notice-title") == "Done: the goal is met")
    status = campaign.status()
    assert (status["done"], status["classes"]["big"]) == (True, 10)
    assert status["labeled"] < 70


def test_keys_tick_tags_and_enter_saves_them(visit):
    page = visit(campaign := texts(task="multilabel", classes="ui,bug,docs"))
    first = page.shown()
    page.type("1", "3", "2", "3")
    assert page.texts("#classes .chosen") == ["ui1", "bug2"]
    page.type("ENTER")
    second = page.shown()
    page.type("ENTER")
    third = page.shown()
    page.type("/", "api", "ARROW_DOWN", "ENTER", "do", "ENTER", "ENTER", "ESCAPE")
    assert page.history() == ["api, docs", "no tags", "bug, ui"]
    page.type("z")
    assert (page.shown(), page.text("#ticked")) == (third, "Save: api, docs")
    page.type("3", "ENTER")
    assert labels(campaign) == {first: ["bug", "ui"], second: [], third: ["api"]}
