"""A campaign that stays open, and takes one answer at a time."""

import shutil
from uuid import uuid4

import pandas as pd
import pytest

import albench
from albench import Campaign, InputError
from albench.labelling.live.campaign import LiveCampaign
from albench.labelling.live.rows import RowViewer
from tests.labelling.killing import forks, killed


@pytest.fixture
def live(campaign):
    yield (live := LiveCampaign(campaign.folder, "page"))
    live.close()


def cells(live, item):
    with live.reading() as opened:
        return {one.name: text for one, text in RowViewer(opened.pool).cells(opened.rows[item])}


def truth(live, item):
    return "up" if float(cells(live, item)["a"]) > 0 else "down"


def label(live, items):
    for item in items:
        live.answer(item, "ann", truth(live, item), uuid4().hex)


def labels(campaign):
    return campaign.export().set_index("id").label.dropna().to_dict()


def test_it_chooses_holds_out_and_scores_as_next_and_add_do(campaign, live):
    files = Campaign(shutil.copytree("run", "files"))
    for _ in range(4):
        batch, drawn = files.next(10), live.draw(10)
        assert [cells(live, item)["id"] for item in drawn] == batch.id.tolist()
        assert live.queue() == drawn
        files.add(batch.assign(label=[truth(live, item) for item in drawn]), annotator="ann")
        label(live, drawn)
    ours, theirs = campaign.status(), files.status()
    for key in ("labeled", "held_out", "estimate", "low", "high", "classes", "annotators"):
        assert ours[key] == theirs[key]
    assert live.progress().estimate.low == theirs["low"]


def test_many_small_draws_leave_the_status_short_and_the_files_numbered(campaign, live):
    for _ in range(30):
        label(live, live.draw(2))
    campaign.next(3)
    status = campaign.status()
    assert [point["labeled"] for point in status["curve"]] == [26, 52, 60]
    assert [one["batch"] for one in status["batches"]] == [1]
    assert (campaign.folder / "batch-1.csv").exists()
    label(live, live.draw(1))
    assert campaign.undo().startswith("Took back batch 1")
    with pytest.raises(InputError, match="given live"):
        campaign.undo()


def test_a_repeated_request_changes_nothing_even_after_later_ones(campaign, live):
    (item,) = live.draw(1)
    live.answer(item, "ann", "up", "first", note="odd")
    live.answer(item, "Ann", "DOWN", "second")
    live.answer(item, "ann", "up", "first", note="odd")
    assert list(labels(campaign).values()) == ["down"]
    assert campaign.export().note.dropna().tolist() == ["ann: odd"]
    live.retract(item, "ann", "third")
    live.retract(item, "ann", "third")
    assert list(labels(campaign).values()) == ["up"]


def test_a_retracted_row_is_in_the_queue_again_and_still_held_out(campaign, live):
    campaign.change(holdout=1)
    first, second = live.draw(2)
    live.answer(first, "ann", "up", "1")
    live.answer(first, "ann", None, "2")
    assert (campaign.status()["skipped"], live.queue()) == (1, [second])
    live.retract(first, "ann", "3")
    assert (campaign.status()["skipped"], live.queue()) == (0, [first, second])
    live.answer(first, "bob", "down", "4")
    assert campaign.status()["held_out"] == 1


def test_it_follows_the_command_line_and_the_pool(campaign, live):
    queued = live.draw(5)
    ids = [cells(live, item)["id"] for item in queued]
    batch = campaign.next(280)
    assert not set(batch.id) & set(ids)
    assert not {cells(live, item)["id"] for item in live.draw(5)} & {*batch.id, *ids}
    campaign.undo()
    campaign.add(new_classes="flat")
    pd.read_csv("pool.csv").sort_values("a").to_csv("pool.csv", index=False)
    live.answer(queued[0], "ann", "flat", "1")
    assert labels(campaign) == {ids[0]: "flat"}
    assert len(live.draw(100)) == 100
    campaign.release()
    live.refresh()
    assert live.queue() == []


def test_answers_and_batches_may_come_while_rows_are_drawn(campaign, live, tmp_path, monkeypatch):
    (tmp_path / "meddling.py").write_text(
        "import albench\n"
        "class Meddling(albench.Strategy):\n"
        "    def query(self, state, n):\n"
        "        albench.meanwhile and albench.meanwhile.pop()()\n"
        "        return state.unlabeled[:n]\n"
        "@albench.hookimpl\n"
        "def albench_strategies():\n"
        "    return {'meddling': Meddling}\n"
    )
    monkeypatch.setattr(albench, "meanwhile", acts := [], raising=False)
    options = {"id": "id", "strategy": "meddling", "plugins": "meddling.py", "holdout": 0}
    other = Campaign.new("other", "pool.csv", **options)
    live, taken = LiveCampaign(other.folder, "page"), []
    first = live.draw(2)
    acts.append(lambda: label(live, first))
    assert live.draw(2) == live.queue()
    acts.append(lambda: taken.extend(other.next(3).id))
    assert not {cells(live, item)["id"] for item in live.draw(3)} & set(taken)
    assert (other.status()["labeled"], other.status()["pending"]) == (2, 8)


def test_bad_answers_are_refused_and_new_classes_are_taken(campaign, live):
    (item,) = live.draw(1)
    with pytest.raises(InputError, match=r"not one of the classes.*down"):
        live.answer(item, "ann", "dwon", "1")
    with pytest.raises(InputError, match="not in the pool"):
        live.answer(99, "ann", "up", "2")
    with pytest.raises(InputError, match="name cannot be empty"):
        live.answer(item, " ", "up", "3")
    live.add_class("flat, or nearly")
    live.answer(item, "ann", "flat, or nearly", "4")
    assert campaign.status()["classes"] == {"up": 0, "down": 0, "flat, or nearly": 1}


@pytest.mark.parametrize("text", ["nan", "1e999", "twelve", ""])
def test_a_number_must_be_finite(campaign, text):
    prices = Campaign.new("prices", "pool.csv", id="id", task="regression", strategy="random")
    live = LiveCampaign(prices.folder, "page")
    (item,) = live.draw(1)
    with pytest.raises(InputError, match="is not a number"):
        live.answer(item, "ann", text, "1")
    live.answer(item, "ann", "-1.5e2", "2")
    assert list(labels(prices).values()) == [-150]


def test_one_program_at_a_time_has_a_channel(campaign, live):
    with pytest.raises(InputError, match="by another program"):
        LiveCampaign(campaign.folder, "page")
    other = LiveCampaign(campaign.folder, "tool")
    ours, theirs = live.draw(3), other.draw(3)
    live.refresh()
    assert (live.queue(), other.queue()) == (ours, theirs)
    assert not set(ours) & set(theirs)


@forks
def test_a_kill_at_any_moment_neither_loses_nor_doubles_an_answer(campaign, live):
    for call, item in enumerate(live.draw(14)):
        killed(lambda item=item: live.answer(item, "ann", "up", f"key {item}"), call)
        live.answer(item, "ann", "up", f"key {item}")
        with live.reading() as opened:
            assert len(opened.history.annotations.of(item)) == 1
    assert campaign.status()["labeled"] == 14
