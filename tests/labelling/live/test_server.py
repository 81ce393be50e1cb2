"""The page's server, over real connections on this machine."""

import io
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from albench import Campaign
from albench.labelling.live import dispatcher
from albench.labelling.live.campaign import LiveCampaign
from tests.labelling.live.clients import Person, eventually, fetch, served


def labels(campaign):
    return campaign.export().set_index("id").label.dropna().to_dict()


def test_five_people_label_the_whole_pool_and_no_two_get_one_row(cli):
    Path("pool.csv").write_text("id,a\n" + "".join(f"r{at},{np.sin(at)}\n" for at in range(60)))
    campaign = Campaign.new("run", "pool.csv", id="id", classes="up,down", strategy="margin")

    def work(name):
        person, seen = Person(address, name), []
        while True:
            eventually(lambda: person.ask("next")["row"] or person.state["labelled"] == 60)
            if person.row is None:
                return seen
            seen.append(person.cell("id"))
            person.answer(person.truth())

    with served(campaign) as address, ThreadPoolExecutor(5) as threads:
        seen = [one for some in threads.map(work, "ABCDE") for one in some]
    assert len(seen) == 60
    assert labels(campaign) == {f"r{at}": "up" if np.sin(at) > 0 else "down" for at in range(60)}


def test_a_row_stays_with_its_holder_until_they_walk_away(campaign, monkeypatch):
    with served(campaign) as address:
        ann, bob, carl = (Person(address, name) for name in ("ann", "bob", "carl"))
        first = ann.take()
        assert bob.take() != first == Person(address, " ANN").take()
        monkeypatch.setattr(dispatcher, "CLOSED", 0)
        ann.ask("leave", item=first)
        assert carl.take() == first
        monkeypatch.setattr(dispatcher, "ABSENCE", 0)
        carl.ask("stay", item=first)
        assert Person(address, "dora").take() == first
        ann.answer("up")
        assert campaign.status()["labeled"] == 1
    assert campaign.status()["pending"] == 0


@pytest.mark.parametrize("absence", [300, 0])
def test_rows_that_a_killed_server_left_come_last_for_a_while(cli, monkeypatch, absence):
    monkeypatch.setattr(dispatcher, "ABSENCE", absence)
    campaign = Campaign.new("run", np.eye(9), classes="up,down", strategy="random")
    left = (killed := LiveCampaign(campaign.folder, "page")).draw(2)
    killed.close()
    with served(campaign) as address:
        bob, taken = Person(address, "bob"), []
        for _ in range(9):
            taken.append(bob.take())
            bob.answer(None)
    assert set(taken[-2:] if absence else taken[:2]) == set(left)


@pytest.mark.parametrize("declared", [None, "up,down"])
def test_a_mistyped_class_goes_when_its_row_is_mended_and_can_come_back(cli, declared):
    campaign = Campaign.new("run", np.eye(9), classes=declared, strategy="random")
    with served(campaign) as address:
        item = (ann := Person(address, "ann")).take()
        assert "pu" in ann.answer("pu", is_new_class=True)["classes"]
        assert ann.answer("up", item=item)["classes"] == (declared or "up").split(",")
        assert "pu" in ann.answer("PU", item=item, is_new_class=True)["classes"]


def test_overlap_is_blind_and_a_dispute_is_settled_by_a_correction(campaign):
    with served(campaign, overlap=1) as address:
        ann, bob = Person(address, "ann"), Person(address, "bob")
        first = ann.take()
        ann.answer("up", note="close to zero")

        def gets_it():
            if bob.take() != first:
                bob.answer(None)
            return bob.row and bob.row["item"] == first

        eventually(gets_it)
        assert (bob.row["answers"], bob.row["note"]) == (None, "")
        row_id = bob.cell("id")
        bob.answer("down")
        assert eventually(lambda: ann.ask("state")["disputes"])[0]["item"] == first
        assert ann.ask("open", item=first, in_dispute=True)["row"]["answers"] == [
            {"name": "ann", "label": "up", "note": "close to zero"},
            {"name": "bob", "label": "down", "note": None},
        ]
        assert ann.answer("down", corrects=True)["disputed"] == 0
    assert labels(campaign) == {row_id: "down"}


def test_skipped_rows_can_be_offered_again_at_the_end(cli):
    campaign = Campaign.new("run", np.eye(3), classes="up,down", strategy="random")
    with served(campaign) as address:
        ann = Person(address, "ann")
        skipped = ann.take()
        for label in (None, "up", "down"):
            ann.take()
            ann.answer(label)
        assert "skipped" in eventually(lambda: ann.ask("next")["problem"])
        ann.ask("release-skipped")
        assert ann.take() == skipped


def test_everything_needs_the_token_and_the_servers_own_name(campaign):
    with served(campaign) as address:
        base, token = address.split("/?")
        item = Person(address, "ann").take()
        body = json.dumps({"name": "ann", "item": item, "label": "up", "key": "k"}).encode()
        for path in ("/", "/image/0/0", "/api/answer", "/nothing"):
            for query in ("", "token=", token[:-1], "token=%C3%A9"):
                assert fetch(f"{base}{path}?{query}", body if "api" in path else None)[0] == 403
        others = [{"Host": "pages.example"}, {"Host": "127.0.0.1.pages.example:80"}]
        others += [
            {"Origin": one} for one in ("http://pages.example", "null", "http://127.0.0.1:1")
        ]
        for headers in others:
            assert fetch(f"{base}/api/answer?{token}", body, headers)[0] == 403
        assert campaign.status()["labeled"] == 0
        assert fetch(f"{base}/api/answer?{token}", body, {"Origin": base})[0] == 200
        status, headers, _ = fetch(address, headers={"Host": "localhost:9"})
        assert (status, base[:17]) == (200, "http://127.0.0.1:")
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert not {"set-cookie", "access-control-allow-origin"} & set(map(str.lower, headers))


def test_a_bad_request_is_refused_and_changes_nothing(campaign):
    with served(campaign) as address:
        good = {"name": "ann", "item": Person(address, "ann").take(), "label": "up", "key": "k"}
        faults = [{"item": "0"}, {"item": -1}, {"item": 10**30}, {"label": 1}, {"label": "left"}]
        faults += [{"name": "\ud800"}, {"name": ""}, {"note": "x" * 10_001}, {"key": ""}, {"x": 1}]
        faults += [{"label": " ", "is_new_class": True}, {"label": "UP", "is_new_class": True}]
        bodies = [b"", b"[]", b"\xff", *(json.dumps(good | one).encode() for one in faults)]
        for body in bodies:
            assert fetch(address.replace("/?", "/api/answer?"), body)[0] == 400, body
    assert campaign.status()["classes"] == {"up": 0, "down": 0}


@pytest.mark.parametrize("form", ["files", "tiff", "bytes", "array"])
def test_the_pools_images_are_served_and_nothing_else(cli, form):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, 8), np.uint8)
    paths = [Path(f"{at}.{'tif' if form == 'tiff' else 'png'}") for at in range(6)]
    for path, image in zip(paths, pixels, strict=True):
        Image.fromarray(image).save(path)
    cells = [path.read_bytes() if form == "bytes" else str(path) for path in paths]
    pd.DataFrame({"picture": cells, "origin": "pool.parquet"}).to_parquet("pool.parquet")
    np.save("pool.npy", pixels)
    pool = "pool.npy" if form == "array" else "pool.parquet"
    with served(Campaign.new("run", pool, strategy="random")) as address:
        item = (ann := Person(address, "ann")).take()
        status, headers, content = fetch(address.replace("/?", f"/image/{item}/0?"))
        assert (status, headers["Content-Type"]) == (200, "image/png")
        row = int(ann.row["name"].split()[-1])
        assert (np.asarray(Image.open(io.BytesIO(content))) == pixels[row]).all()
        for path in (f"image/{item}/1", "image/99/0", "0.png", "image/../0.png", "page.js"):
            assert fetch(address.replace("/?", f"/{path}?"))[0] in (400, 404)


def test_the_command_refuses_what_it_cannot_do(campaign, cli):
    assert "from 0 to 65535" in cli("campaign", "serve", "run", "--port", 70000).output
    assert "a share from 0 to 1" in cli("campaign", "serve", "run", "--overlap", 2).output
    Campaign.new("other", "pool.csv")
    with served(campaign) as address:
        assert "by another program" in cli("campaign", "serve", "run", "--port", 0).output
        port = address.split(":")[2].split("/")[0]
        assert "Choose another --port" in cli("campaign", "serve", "other", "--port", port).output


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it sends signals")
def test_two_commands_lead_to_the_page_and_a_kill_loses_nothing(campaign, cli):
    printed = cli("campaign", "new", "raw", "--pool", "pool.csv").output
    assert "albench campaign serve raw\n" in printed

    def start():
        words = [sys.executable, "-m", "albench", "campaign", "serve", "raw", "--port", "0"]
        process = subprocess.Popen(words, stdout=subprocess.PIPE, text=True)
        return process, Person(process.stdout.readline().split()[-1], "ann")

    process, ann = start()
    with process:
        try:
            first = ann.take()
            following = ann.answer("up", key="once")["row"]["item"]
        finally:
            process.kill()
    process, ann = start()
    with process:
        try:
            reply = ann.ask("answer", item=first, label="up", key="once")
        finally:
            process.send_signal(signal.SIGTERM)
    assert reply["row"]["item"] not in (first, following)
    assert (reply["own"], process.returncode) == (1, 0)
    status = Campaign("raw").status()
    assert (status["labeled"], status["pending"]) == (1, 0)


def test_a_suggestion_is_shown_only_on_request_and_never_for_a_held_out_row(campaign, cli):
    campaign.add(pd.read_csv("pool.csv").assign(label="up"), machine="gpt")
    done = cli("campaign", "serve", "run", "--port", 0, "--suggestions", "x")
    assert "no machine is called" in done.output

    def suggested(holdout, machine):
        campaign.change(holdout=holdout, strategy="random")
        with served(campaign, machine=machine) as address:
            ann, shown = Person(address, "ann"), set()
            for _ in range(6):
                ann.take()
                shown.add(ann.row["suggestion"])
                ann.answer(ann.truth())
        return shown

    assert (suggested(0, "GPT"), suggested(0, None), suggested(1, "gpt")) == (
        {"up"},
        {None},
        {None},
    )


def test_labelling_ends_when_the_goal_is_met_though_the_server_is_restarted(cli):
    sides = np.random.default_rng(0).normal([[-4], [4]] * 150)
    pool = pd.DataFrame({"a": sides[:, 0]})
    campaign = Campaign.new("run", pool, classes="up,down", max_error=0.1, model="logistic")
    given, is_done = 0, False
    while not is_done:
        with served(campaign) as address:
            ann = Person(address, "ann")
            for _ in range(20):
                if eventually(lambda ann=ann: ann.ask("next")["row"] or ann.state["done"]) is True:
                    is_done = True
                    break
                ann.answer(ann.truth())
                given += 1
    status, export = campaign.status(), campaign.export()
    assert (status["done"], status["labeled"], status["pending"]) == (True, given, 0)
    assert given < 150
    assert (
        export.label.fillna(export.predicted) == np.where(pool.a > 0, "up", "down")
    ).mean() > 0.9
