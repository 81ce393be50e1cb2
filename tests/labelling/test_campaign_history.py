"""Old files, corrections and undo: the labels follow from what was said, in whatever order."""

import copy
import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from albench import Campaign, InputError
from tests.labelling.killing import forks, killed

CLASSES = ["a", "b", "c"]


def start(size=12, **options):
    x = np.random.default_rng(0).normal(size=size).round(4)
    pool = pd.DataFrame({"id": [f"r{row}" for row in range(size)], "x": x})
    pool.to_csv("pool.csv", index=False)
    options = {"id": "id", "classes": CLASSES, "strategy": "random", "holdout": 0} | options
    options.setdefault("model", "logistic")  # The quickest to fit.
    return Campaign.new("run", "pool.csv", **options)


def write(name, labels):
    pd.DataFrame({"id": list(labels), "label": list(labels.values())}).to_csv(name, index=False)
    return name


def labels_of(campaign):
    return campaign.export().set_index("id").label.dropna().to_dict()


class Expected:
    """What a campaign should hold, written as plainly as can be."""

    def __init__(self):
        self.answers, self.corrections, self.pending, self.said = {}, {}, set(), set()
        self.last_file = None

    @property
    def labels(self):
        return self.answers | self.corrections

    def add(self, labels, correct, is_new):
        only_changes = all(self.labels.get(row) != label for row, label in labels.items())
        for row, label in labels.items():
            if (row, label) in self.said and not (correct and is_new and only_changes):
                continue
            self.said.add((row, label))
            self.pending.discard(row)
            corrects = correct and self.labels.get(row, label) != label
            (self.corrections if corrects else self.answers)[row] = label


ACTS = st.tuples(
    st.sampled_from(["next", "add", "add", "re-add", "correct", "undo"]),
    st.integers(0, 2**16),
    st.one_of(st.none(), st.none(), st.none(), st.integers(0, 16)),
)


@forks
@settings(max_examples=12)
@given(st.lists(ACTS, min_size=6, max_size=12))
def test_any_sequence_of_steps_and_kills_agrees_with_a_plain_model(acts):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        campaign, states, files = start(), [Expected()], {}
        for turn, (act, seed, kill) in enumerate(acts):
            rng, old, new = np.random.default_rng(seed), states[-1], copy.deepcopy(states[-1])
            if act == "undo" and len(states) > 1:
                step, after = campaign.undo, states[:-1]
            elif act == "next" and len(old.labels) + len(old.pending) <= 9:
                step, after = (lambda turn=turn: campaign.next(3, f"{turn}.csv")), [*states, new]
            else:
                name, correct = f"{turn}.csv", act == "correct"
                if act == "re-add" and files:
                    name = str(rng.choice(list(files)))
                    # At once adding a file again with the flag has a meaning, and its own test.
                    correct = bool(rng.integers(2)) and name != old.last_file
                else:
                    rows = [*sorted(old.pending)[:2], *(f"r{n}" for n in rng.choice(6, 2))]
                    files[name] = {row: str(rng.choice(CLASSES)) for row in rows}
                    write(name, files[name])
                new.add(files[name], correct, is_new=name == f"{turn}.csv")
                new.last_file = old.last_file if vars(new) == vars(old) else name
                step = lambda name=name, correct=correct: campaign.add(name, correct=correct)  # noqa: E731
                after = states if vars(new) == vars(old) else [*states, new]
            before = steps_in_log()
            step() if kill is None else killed(step, kill)
            if kill is None or steps_in_log() > before:
                states = after
            status = campaign.add(new_classes=["a"])
            if states[-1] is new and name_of_last_step() == "next":
                new.pending |= set(pd.read_csv(f"{turn}.csv").id)
                assert len(new.pending) == len(old.pending) + 3
                assert not new.pending & new.labels.keys()
            assert labels_of(campaign) == states[-1].labels
            assert status["pending"] == len(states[-1].pending)


def steps_in_log():
    with closing(sqlite3.connect("run/campaign.sqlite")) as log:
        return log.execute("SELECT count(*) FROM steps").fetchone()[0]


def name_of_last_step():
    with closing(sqlite3.connect("run/campaign.sqlite")) as log:
        return log.execute("SELECT command FROM steps ORDER BY step DESC").fetchone()[0]


@pytest.mark.parametrize("correct", [False, True])
@pytest.mark.parametrize("again", ["first.csv", "copy.csv"])
def test_an_old_file_undoes_no_correction_and_the_account_is_by_row(cli, caplog, correct, again):
    campaign = start()
    campaign.add(write("first.csv", {"r0": "a", "r1": "a", "r2": "a", "r3": "?"}))
    campaign.add(write("fix.csv", {"r0": "b", "r1": "?", "r3": "c"}), correct=True)
    shutil.copy("first.csv", "copy.csv")
    caplog.clear()
    counts = campaign.add(again, correct=correct)
    assert (counts["known"], counts["outdated"], counts["corrected"]) == (1, 3, 0)
    assert labels_of(campaign) == {"r0": "b", "r2": "a", "r3": "c"}
    assert f"id r0 stays 'b' (fix.csv, line 2). 'a' ({again}, line 2) is outdated" in caplog.text


def test_a_replaced_label_comes_back_only_from_a_new_correction(cli):
    campaign = start()
    campaign.add(write("one.csv", {"r0": "a"}))
    campaign.add(write("two.csv", {"r0": "b"}), correct=True)
    assert campaign.add("one.csv", correct=True)["outdated"] == 1
    assert campaign.add(write("three.csv", {"r0": "a"}), correct=True)["corrected"] == 1
    assert campaign.add("two.csv", correct=True)["outdated"] == 1
    assert labels_of(campaign) == {"r0": "a"}


def test_a_later_answer_replaces_an_earlier_one_but_not_a_correction(cli, caplog):
    campaign = start()
    campaign.add(write("one.csv", {"r0": "a", "r1": "a"}))
    campaign.add(write("fix.csv", {"r1": "b"}), correct=True)
    counts = campaign.add(write("two.csv", {"r0": "c", "r1": "c"}))
    assert (counts["corrected"], counts["outdated"]) == (1, 1)
    assert labels_of(campaign) == {"r0": "c", "r1": "b"}
    assert "id r0 was 'a' (one.csv, line 2), and is now 'c' (two.csv, line 2)" in caplog.text


def test_two_labels_for_one_row_in_one_file_are_refused(cli):
    campaign = start()
    Path("one.csv").write_text("id,label\nr0,a\nr1,a\nr0,b\n")
    with pytest.raises(InputError, match=r"'a' \(one.csv, line 2\) and 'b' \(one.csv, line 4\)"):
        campaign.add("one.csv")
    assert labels_of(campaign) == {}


def studio_export(name, answers):
    """``answers`` has each row's label, or None for a skip, and the minute when it was given."""
    tasks = []
    for row, (label, minute) in answers.items():
        result = {"from_name": "label", "type": "choices", "value": {"choices": [label]}}
        annotation = {
            "completed_by": 1,
            "was_cancelled": label is None,
            "updated_at": f"2020-01-01T10:{minute:02}:00Z",
            "result": [result] if label else [],
        }
        tasks.append({"data": {"id": row}, "annotations": [annotation]})
    Path(name).write_text(json.dumps(tasks))
    return name


@pytest.mark.parametrize("correct", [False, True])
def test_a_tools_growing_export_keeps_corrections_and_follows_its_own_edits(cli, correct):
    campaign, first = start(), {"r0": ("a", 1), "r1": (None, 2), "r2": ("a", 3)}
    campaign.add(studio_export("1.json", first))
    campaign.add(write("fix.csv", {"r0": "b", "r1": "b"}), correct=True)
    campaign.add(studio_export("2.json", first | {"r2": ("c", 4), "r3": ("a", 5)}), correct=correct)
    assert labels_of(campaign) == {"r0": "b", "r1": "b", "r2": "c", "r3": "a"}
    campaign.add(studio_export("3.json", first | {"r3": ("b", 6)}))
    campaign.add(studio_export("4.json", first | {"r3": ("a", 7)}))
    campaign.add(studio_export("late.json", first | {"r3": ("c", 0)}), "1.json", correct=correct)
    assert labels_of(campaign) == {"r0": "b", "r1": "b", "r2": "c", "r3": "a"}


def test_a_withdrawn_label_can_be_given_again_but_not_by_the_old_file(cli):
    campaign = start(size=3)
    campaign.add(write("one.csv", {"r0": "a", "r1": "a", "r2": "b"}))
    campaign.add(write("fix.csv", {"r0": "?"}), correct=True)
    campaign.release(skipped=True)
    batch = campaign.next(1)
    assert campaign.add("one.csv")["pending"] == 1
    assert campaign.add(write("one.csv", {"r0": "a", "r1": "c"}))["pending"] == 1
    assert campaign.add(batch.assign(label="a"))["answered"] == 1
    assert labels_of(campaign)["r0"] == "a"


def test_a_class_that_was_read_as_a_gap_goes_in_once_it_is_named(cli):
    campaign = start(classes=None)
    assert campaign.add(write("one.csv", {"r0": "NA", "r1": "EU"}))["answered"] == 1
    campaign.change(classes="NA,EU")
    assert campaign.add("one.csv")["answered"] == 1
    assert labels_of(campaign) == {"r0": "NA", "r1": "EU"}


def test_a_dry_run_tells_what_would_change_and_writes_nothing(cli):
    campaign = start()
    campaign.add(write("one.csv", {"r0": "a"}))
    before = Path("run/campaign.sqlite").read_bytes()
    write("two.csv", {"r0": "d", "r1": "a"})
    done = cli("campaign", "add", "run", "two.csv", "--new-class", "d", "--dry-run")
    assert "Would add 1 label; 1 changed" in done.stdout
    assert "id r0 was 'a' (one.csv, line 2), and is now 'd'" in done.stderr
    assert Path("run/campaign.sqlite").read_bytes() == before


def test_undo_goes_back_step_by_step_and_loses_no_answer(cli):
    campaign = start()
    first = campaign.next(4, "batch.csv")
    first.assign(label=["a", "d", "?", None]).to_csv("batch.csv", index=False)
    campaign.add("batch.csv", new_classes=["d"])
    expected = labels_of(campaign)
    campaign.release()
    campaign.change(holdout=0.5)
    campaign.next(2, "batch.csv")
    campaign.export("all.csv")
    told = [cli("campaign", "undo", "run").stdout for _ in range(4)]
    for line, words in zip(told, ["batch 2", "of holdout", "1 row", "batch.csv"], strict=True):
        assert words in line
    status = campaign.status()
    assert (status["pending"], status["holdout"], list(status["classes"])) == (4, 0, CLASSES)
    campaign.add(told[-1].split()[-1].removesuffix("."), new_classes=["d"])
    assert (labels_of(campaign), campaign.status()["skipped"]) == (expected, 1)
    campaign.undo(), campaign.undo()
    assert "no step to take back" in cli("campaign", "undo", "run").stderr
    assert campaign.next(4).id.tolist() == first.id.tolist()


def test_notes_are_kept_before_their_file_is_replaced_and_are_exported(cli):
    campaign = start()
    batch = campaign.next(2, "batch.csv").assign(label="a")
    batch.to_csv("batch.csv", index=False)
    campaign.add("batch.csv")
    batch.assign(remark=["unsure", None]).to_csv("batch.csv", index=False)
    with pytest.raises(InputError, match="has not been added"):
        campaign.next(2, "batch.csv")
    campaign.add("batch.csv")
    campaign.next(2, "batch.csv")
    assert campaign.export().set_index("id").remark.dropna().to_dict() == {batch.id[0]: "unsure"}


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("pool_stays", [False, True])
def test_a_moved_campaign_never_takes_another_projects_pool(cli, labelled, pool_stays):
    campaign = start()
    if labelled or not pool_stays:
        campaign.add(write("one.csv", {"r0": "a", "r1": "b"}))
    own = pd.read_csv("pool.csv")
    Path("other").mkdir()
    own.assign(x=own.x + 7).to_csv("other/pool.csv", index=False)
    shutil.move("run", "other/run")
    if not pool_stays:
        Path("pool.csv").unlink()
    if labelled and pool_stays:
        assert Campaign("other/run").export().x.astype(float).tolist() == own.x.tolist()
    else:
        with pytest.raises(InputError, match="--pool FILE"):
            Campaign("other/run").export()


def test_a_copy_of_a_whole_project_takes_its_own_pool(cli):
    start().add(write("one.csv", {"r0": "a", "r1": "b"}))
    shutil.copytree("run", "copy/run")
    pd.read_csv("pool.csv")[:5].to_csv("copy/pool.csv", index=False)
    assert len(Campaign("copy/run").export()) == 5


def test_no_changed_byte_gives_another_result(cli):
    campaign = start()
    campaign.add(campaign.next(6).assign(label=CLASSES * 2))
    expected, path = campaign.export(), Path("run/campaign.sqlite")
    sound, refused = path.read_bytes(), 0
    for at in np.random.default_rng(0).choice(np.flatnonzero(np.frombuffer(sound, "u1")), 120):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :])
        try:
            assert campaign.export().equals(expected)
        except InputError as error:
            refused += "is damaged" in str(error)
    assert refused > 60


def test_a_read_only_campaign_gives_its_status_and_its_export(cli, monkeypatch):
    campaign = start()
    campaign.add(campaign.next(12).assign(label=CLASSES * 4))
    before = {path: path.read_bytes() for path in Path("run").glob("*.*") if path.is_file()}
    # Root may write anywhere, so the modes of files would show nothing.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    assert "12 labelled" in cli("campaign", "status", "run").stdout
    assert campaign.export("all.csv").label.count() == 12
    assert {path: path.read_bytes() for path in Path("run").glob("*.*") if path.is_file()} == before


@forks
def test_a_killed_export_can_be_repeated(cli):
    campaign = start()
    for call in range(14, 24):
        Path("all.csv").unlink(missing_ok=True)
        killed(lambda: campaign.export("all.csv"), call)
        assert len(campaign.export("all.csv")) == 12


@pytest.mark.parametrize(("label", "expected"), [("?", {}), ("c", {"r0": "c"})])
def test_the_advice_to_add_a_file_with_correct_works_and_so_does_its_undoing(cli, label, expected):
    campaign = start()
    campaign.add(write("one.csv", {"r0": "a"}))
    campaign.add(write("fix.csv", {"r0": "b"}), correct=True)
    done = cli("campaign", "add", "run", write("two.csv", {"r0": label}))
    assert "add the file now with --correct" in done.stderr
    campaign.add("two.csv", correct=True)
    assert labels_of(campaign) == expected
    *_, file, _, flag = campaign.undo().removesuffix(".").split()
    cli("campaign", "add", "run", file, flag)
    assert labels_of(campaign) == expected


def test_an_old_file_replaces_no_newer_note_and_undo_keeps_notes(cli):
    campaign = start()
    Path("one.csv").write_text("id,label,note\nr0,a,first\n")
    Path("two.csv").write_text("id,label,note\nr0,a,second\nr1,b,\nr2,,later\n")
    campaign.add("one.csv"), campaign.add("two.csv")
    campaign.add(campaign.undo().removesuffix(".").split()[-1])
    campaign.add("one.csv")
    assert campaign.export().note.dropna().tolist() == ["second", "later"]
    assert labels_of(campaign) == {"r0": "a", "r1": "b"}
