"""Campaign.sync, against a real server's recorded answers and against a mock that fails."""

import json
import multiprocessing
import os
import re
import shutil
import sys
import time
from itertools import count
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from albench import Campaign, InputError
from tests.labelling.killing import forks, killed
from tests.labelling.live.studio_servers import LEGACY_TOKEN, PERSONAL_TOKEN, MockStudio, serving
from tests.labelling.live.studio_stories import CLASSES, STORIES, new

TOKEN = "LABEL_STUDIO_API_KEY"


class Clock:
    """Sleeping takes no time, but moves the clock and lets something happen ``meanwhile``."""

    def __init__(self):
        self.slept, self.meanwhile, self._time = [], lambda: None, time.time

    def time(self):
        return self._time() + sum(self.slept)

    def sleep(self, seconds):
        assert len(self.slept) < 500, "it never ends"
        self.slept.append(seconds)
        self.meanwhile()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "time", clock.time)
    monkeypatch.setattr(time, "sleep", clock.sleep)
    monkeypatch.setenv(TOKEN, LEGACY_TOKEN)
    return clock


@pytest.fixture
def studio(cli):
    with serving(studio := MockStudio()) as studio.address:
        yield studio


def truth(task):
    return "up" if float(task["data"]["a"]) > 0 else "down"


def label_all(studio):
    for task in studio.open:
        studio.annotate(task, truth(task))


def labels(campaign):
    return campaign.export().dropna(subset="label").set_index("id").label.to_dict()


def ids(tasks):
    return [task["data"]["id"] for task in tasks]


def export(studio):
    Path("export.json").write_text(json.dumps(list(studio.tasks.values())))
    return "export.json"


class RecordedPeople:
    def __init__(self, seen):
        self._seen = seen

    def open(self, address):
        return self._seen["rows"]

    def make_project(self, batch, classes):
        return self._seen["rows"]

    def export(self, name):
        file, text = self._seen["exports"][name]
        Path(file).write_bytes(text.encode())
        return file

    def __getattr__(self, action):
        return lambda *args, **options: None


@pytest.mark.parametrize("story", STORIES)
def test_the_answers_of_a_real_server_give_the_right_labels(story, cli, monkeypatch):
    recording = json.loads(
        (Path(__file__).parent / f"label_studio/{story.__name__}.json").read_text()
    )
    exchanges, requests = recording["exchanges"], []
    if any(path == "/api/token/refresh/" for _, path, *_ in exchanges):
        monkeypatch.setenv(TOKEN, PERSONAL_TOKEN)
    marks = ["", ""]  # The project's mark is random: the recorded one, and today's.

    def replay(request):
        requests.append([request.method, request.path, request.json])
        *_, sent, status, answer = exchanges[len(requests) - 1]
        if request.creates_project:
            marks[:] = (
                re.search("the mark [0-9a-f]+", one["description"])[0]
                for one in (sent, request.json)
            )
        return status, json.dumps(answer).replace(marks[0], marks[-1]).encode()

    with serving(replay) as address:
        story(address, RecordedPeople(recording["people"]))
    # Where this fails, the server has not been shown what albench now sends. Record it again.
    sent = json.loads(json.dumps(requests).replace(marks[-1], marks[0]))
    assert [one for one in sent if "refresh" not in one[1]] == [
        one[:3] for one in exchanges if "refresh" not in one[1]
    ]


def test_the_command_fills_the_queue_and_tops_it_up(campaign, studio, cli):
    result = cli("campaign", "sync", "run", "--label-studio", studio.address)
    assert f"{studio.address}/projects/1/data" in result.output
    assert len(studio.open) == campaign.status()["pending"] == 10
    done = studio.open[:3]
    for task in done:
        studio.annotate(task, truth(task))
    result = cli("campaign", "sync", "run", "--label-studio", studio.address + "/")
    assert "Took 3 labels. Sent 3 tasks, and 10 are open." in result.output
    assert labels(campaign) == dict(zip(ids(done), map(truth, done), strict=True))
    assert len(set(ids(studio.tasks.values()))) == 13


@pytest.mark.parametrize("goal", [{"relevant": "up", "recall": 0.7}, {"max_error": 0.2}])
def test_watching_goes_on_until_the_goal_is_met(cli, studio, clock, goal):
    pool = pd.DataFrame({"a": np.r_[np.linspace(-9, -5, 270), np.linspace(5, 9, 30)]})
    campaign = Campaign.new("run", pool, classes="up,down", model="logistic", **goal)
    clock.meanwhile = lambda: label_all(studio)
    result = campaign.sync(studio.address, watch=True, queue=25)
    status = campaign.status()
    assert result["done"]
    assert status["done"]
    assert result["answered"] == status["labeled"] == len(studio.tasks) < 300
    assert campaign.sync(studio.address)["sent"] == 0


def test_watching_outlasts_an_outage_and_ends_with_the_pool(cli, studio, clock, caplog):
    campaign = new(pd.DataFrame({"a": np.linspace(-1, 1, 12)}), classes="up,down")
    studio.fault = lambda request, handle: None if 1 < len(clock.slept) < 40 else handle(request)
    clock.meanwhile = lambda: label_all(studio)
    result = campaign.sync(studio.address, watch=True, queue=5)
    assert (result["answered"], result["done"], len(studio.tasks)) == (12, False, 12)
    assert caplog.text.count("Trying again") == 1
    assert "every row is labelled" in caplog.text


def test_edits_cancellations_and_deletions_come_back(campaign, studio):
    campaign.sync(studio.address, queue=5)
    edited, cancelled, deleted, changed_back, cleared = tasks = studio.open
    for task in tasks:
        studio.annotate(task, "up")
    campaign.sync(studio.address, queue=1)
    studio.annotate(edited, "down")
    studio.annotate(cancelled)
    studio.delete_annotation(deleted)
    studio.annotate(changed_back, "down")
    del studio.tasks[cleared["id"]]
    campaign.sync(studio.address, queue=1)
    studio.annotate(changed_back, "up")
    assert campaign.sync(studio.address, queue=1)["sent"] == 0
    expected = zip(ids([edited, changed_back, cleared]), ["down", "up", "up"], strict=True)
    assert labels(campaign) == dict(expected)
    assert [campaign.status()[name] for name in ("skipped", "pending")] == [1, 2]


def test_a_correction_outranks_a_later_edit(campaign, studio):
    campaign.sync(studio.address, queue=1)
    studio.annotate(task := studio.open[0], "up")
    campaign.sync(studio.address, queue=1)
    campaign.add(pd.DataFrame({"id": ids([task]), "label": "down"}), correct=True)
    studio.annotate(task, "up")
    campaign.sync(studio.address, queue=1)
    assert labels(campaign) == {task["data"]["id"]: "down"}


def test_a_skipped_row_that_is_released_gets_one_new_task(cli, studio):
    campaign = new(pd.DataFrame({"a": [-1.5, 1.5, 2.5]}), classes="up,down")
    campaign.sync(studio.address)
    studio.annotate(studio.open[0])
    label_all(studio)
    assert campaign.sync(studio.address)["sent"] == 0
    campaign.release(skipped=True)
    assert campaign.sync(studio.address)["sent"] == 1
    label_all(studio)
    assert [campaign.sync(studio.address)["answered"] for _ in range(2)] == [1, 0]
    status = campaign.status()
    assert (status["labeled"], status["pending"], len(studio.tasks)) == (3, 0, 4)


def test_an_unknown_class_waits_until_it_is_allowed(campaign, studio, clock, caplog):
    campaign.sync(studio.address, queue=3)
    unknown, several, usual = studio.open
    studio.annotate(unknown, "level")
    studio.annotate(several, "up", "down")
    studio.annotate(usual, "up")
    for _ in range(3):
        campaign.sync(studio.address, queue=3)
        clock.sleep(60)
    assert "'level' is not one of the classes" in caplog.text
    assert "several labels" in caplog.text
    campaign.add(new_classes="level")
    campaign.sync(studio.address, queue=3)
    assert labels(campaign) == dict(zip(ids([unknown, usual]), ["level", "up"], strict=True))
    assert 'value="level"' in studio.projects[1]["label_config"]
    assert len(set(ids(studio.tasks.values()))) == len(studio.tasks)


def test_other_projects_and_tasks_are_left_alone(campaign, studio):
    for _ in range(20):
        studio.add_project(title="albench: run")
    shutil.copytree("run", "fresh")
    campaign.sync(studio.address, queue=1)
    (own,) = studio.open
    for data in ({"text": "mine"}, {"albench_task": "0:other"}, {"albench_task": "9" * 5000 + ":"}):
        studio.annotate(
            studio.tasks[studio.add_task(21, own["data"] | {"albench_task": None} | data)], "up"
        )
    Path("run/label-studio.json").write_text("{damaged")
    studio.projects[21]["label_config"] += "<!-- -->"
    campaign.sync(studio.address, queue=1)
    studio.projects[21]["label_config"] = "<View>mine</View>"
    campaign.sync(studio.address, queue=1)
    assert (len(studio.projects), len(studio.tasks), labels(campaign)) == (21, 4, {})
    assert studio.projects[21]["label_config"] == "<View>mine</View>"
    assert "DELETE" not in {request.method for request in studio.requests}
    assert Campaign("fresh").sync(studio.address)["project"].endswith("/22/data")


@pytest.mark.parametrize("n_projects", [0, 1])
def test_another_server_is_not_taken_for_the_first(campaign, studio, n_projects):
    campaign.sync(studio.address, queue=2)
    with serving(other := MockStudio()) as address:
        for _ in range(n_projects):
            other.add_project()
        with pytest.raises(InputError, match=r"does not show this .* delete .*label-studio.json"):
            campaign.sync(address)
        assert {request.method for request in other.requests} == {"GET"}
        Path("run/label-studio.json").unlink()
        campaign.sync(address, queue=2)
    assert ids(other.open) == ids(studio.open)


def test_a_poll_reads_only_what_is_open_or_has_changed(campaign, studio, clock):
    campaign.sync(studio.address, queue=40)
    label_all(studio)
    assert campaign.sync(studio.address, queue=2)["answered"] == 40
    for _ in range(4):
        clock.sleep(60)
        campaign.sync(studio.address, queue=2)
    studio.tasks_served, first = 0, next(iter(studio.tasks.values()))
    studio.annotate(first, "down" if truth(first) == "up" else "up")
    assert campaign.sync(studio.address, queue=2)["answered"] == 1
    assert studio.tasks_served == 3


def test_an_edit_that_shows_after_a_later_one_is_not_missed(campaign, studio):
    campaign.sync(studio.address, queue=2)
    slow, quick = studio.open
    studio.annotate(slow, "up")
    before = dict(slow)
    campaign.sync(studio.address, queue=1)
    studio.annotate(slow, "down")
    studio.annotate(quick, "up")
    studio.tasks[slow["id"]] = before
    for _ in range(3):
        campaign.sync(studio.address, queue=1)
    studio.tasks[slow["id"]] = slow
    campaign.sync(studio.address, queue=1)
    assert labels(campaign)[slow["data"]["id"]] == "down"


def test_a_task_that_is_deleted_between_two_pages_hides_no_other(campaign, studio):
    campaign.sync(studio.address, queue=20)
    label_all(studio)

    def delete_the_first(request, handle):
        answer = handle(request)
        if request.path == "/api/tasks/":
            del studio.tasks[min(studio.tasks)]
        return answer

    studio.fault = delete_the_first
    assert campaign.sync(studio.address, queue=1)["answered"] == 20


def test_a_restored_log_gets_its_annotations_again(campaign, studio, clock):
    campaign.sync(studio.address, queue=4)
    shutil.copy("run/campaign.sqlite", "backup")
    label_all(studio)
    for _ in range(3):
        campaign.sync(studio.address, queue=1)
        clock.sleep(60)
    shutil.copy("backup", "run/campaign.sqlite")
    assert campaign.sync(studio.address, queue=1)["answered"] == 4


def test_tasks_that_a_restored_log_lacks_label_no_other_row(campaign, studio):
    campaign.sync(studio.address, queue=1)
    shutil.copy("run/campaign.sqlite", "backup")
    campaign.sync(studio.address, queue=3)
    shutil.copy("backup", "run/campaign.sqlite")
    campaign.change(strategy="random", holdout=1 / 2)
    campaign.next(1)
    for _ in range(2):
        campaign.sync(studio.address, queue=3)
        label_all(studio)
    truths = dict(zip(ids(studio.tasks.values()), map(truth, studio.tasks.values()), strict=True))
    assert len(labels(campaign)) == 3
    assert labels(campaign).items() <= truths.items()


@pytest.mark.parametrize("export_first", [False, True])
def test_an_export_doubles_no_vote(campaign, studio, export_first):
    campaign.sync(studio.address, queue=3)
    first, second, third = studio.open
    studio.annotate(first, "up", user=1)
    campaign.sync(studio.address, queue=1)
    studio.annotate(second, "up", user=1)
    studio.annotate(third, "down", user=2)
    steps = [lambda: campaign.sync(studio.address, queue=1), lambda: campaign.add(export(studio))]
    for step in steps[:: -1 if export_first else 1] * 2:
        step()
    votes = {one["name"]: one["labels"] for one in campaign.status()["annotators"]}
    assert votes == {"user1@example.com": 2, "2" if export_first else "user2@example.com": 1}
    with pytest.raises(InputError, match="Leave out --annotator"):
        campaign.add("export.json", annotator="me")


def test_failed_readings_are_tried_again_when_the_server_says(campaign, studio, clock):
    faults = [(500, {}), None, (429, {}, {"Retry-After": "7"}), (502, b"<html>")]
    studio.fault = lambda request, handle: (
        faults.pop(0) if faults and request.path == "/api/tasks/" else handle(request)
    )
    assert campaign.sync(studio.address)["sent"] == 10
    assert clock.slept == [0.5, 1, 7, 4]


@pytest.mark.parametrize("what", ["creates_project", "creates_tasks"])
@pytest.mark.parametrize(
    ("carried_out", "status"),
    [("never", None), ("never", 500), ("at once", 500), ("at once", None), ("later", 504)],
)
def test_a_request_that_creates_is_not_repeated_on_a_guess(
    campaign, studio, clock, what, carried_out, status
):
    held = []

    def fail_once(request, handle):
        if not getattr(request, what):
            return handle(request)
        studio.fault = None
        if carried_out == "at once":
            handle(request)
        held.extend([request] * (carried_out == "later"))
        return status and (status, b"")

    studio.fault = fail_once
    clock.meanwhile = lambda: held and sum(clock.slept) > 8 and studio.handle(held.pop())
    assert campaign.sync(studio.address)["open"] == 10
    assert not held
    assert status != 500 or sum(clock.slept) == 2
    assert (len(studio.projects), len(studio.tasks), campaign.status()["pending"]) == (1, 10, 10)


def test_an_image_whose_answer_is_lost_is_uploaded_once(cli, studio):
    Path("images").mkdir()
    for shade in range(4):
        Image.new("L", (8, 8), 60 * shade).save(f"images/{shade}.png")

    def lose_the_second(request, handle):
        answer = handle(request)
        if len(studio.uploads) < 2:
            return answer
        studio.fault = None
        return None

    studio.fault = lose_the_second
    new("images", classes="dark,light").sync(studio.address)
    shown = sorted(task["data"]["albench_shown_images"] for task in studio.open)
    assert shown == sorted("/data/" + one["file"] for one in studio.uploads.values())
    assert len(shown) == 4


@forks
def test_a_kill_at_any_moment_repeats_no_task_and_loses_no_annotation(cli, studio, clock):
    pool = pd.DataFrame({"a": np.linspace(-1, 1, 10), "id": [f"r{row}" for row in range(10)]})
    campaign = new(pool, id="id", classes="up,down")
    campaign.sync(studio.address, queue=2)
    studio.annotate(task := studio.open[0], "up")
    shutil.copytree("run", "before")
    tasks = dict(studio.tasks)

    def step():
        campaign.sync(studio.address, queue=2)
        Path("finished").touch()

    def check():
        result = campaign.sync(studio.address, queue=2)
        assert (result["open"], len(studio.tasks), len(set(ids(studio.tasks.values())))) == (
            2,
            3,
            3,
        )
        assert labels(campaign) == {task["data"]["id"]: "up"}
        shutil.rmtree("run")
        shutil.copytree("before", "run")
        studio.tasks = dict(tasks)

    # A transaction is whole or nothing, so there is no need to stop at each of its statements.
    for call in count(0, 5):
        killed(step, call)
        check()
        if Path("finished").exists():
            break
    assert call > 20

    def kill_on_creation(request, handle):
        answer = handle(request)
        if request.creates_tasks:
            os.kill(multiprocessing.active_children()[0].pid, 9)
            studio.fault = None
        return answer

    studio.fault = kill_on_creation
    (child := multiprocessing.get_context("fork").Process(target=step)).start()
    child.join()
    assert studio.fault is None
    check()


def test_a_personal_token_is_renewed_and_never_kept(campaign, studio, clock, monkeypatch, cli):
    monkeypatch.setenv(TOKEN, PERSONAL_TOKEN)

    def expire(request, handle):
        if request.creates_tasks:
            studio.access = "second-access"
        is_down = studio.access == "second-access" and len(clock.slept) < 5
        return (503, b"") if is_down and "refresh" in request.path else handle(request)

    studio.fault = expire
    result = cli("campaign", "sync", "run", "--label-studio", studio.address)
    assert len(studio.tasks) == 10
    files = filter(Path.is_file, Path("run").rglob("*"))
    kept = result.output.encode() + b"".join(map(Path.read_bytes, files))
    assert not re.search(rb"personal\.access|(first|second)-access", kept)


@pytest.mark.parametrize(
    ("token", "words"),
    [
        ("", f"set {TOKEN}"),
        ("wrong-secret", "refuses the token"),
        ("wrong.secret.token", "refuses the token"),
        ("secret\nsecond line", "characters that no token has"),
    ],
)
def test_a_wrong_token_is_named_but_not_shown(campaign, studio, cli, monkeypatch, token, words):
    monkeypatch.setenv(TOKEN, token)
    result = cli("campaign", "sync", "run", "--label-studio", studio.address, "--watch")
    assert result.exit_code == 2
    assert words in result.output
    assert "secret" not in result.output
    assert campaign.status()["pending"] == 0


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (None, "does not answer"),
        ((200, b"<html>"), "API is not at"),
        ((200, {"another": "program"}), "API is not at"),
        ((404, {"detail": "?"}), "API is not at"),
    ],
)
def test_a_wrong_server_is_named_and_gets_no_token(campaign, studio, answer, words):
    studio.fault = lambda *_: answer
    with pytest.raises(InputError, match=words):
        campaign.sync(studio.address, watch=True)
    assert {request.headers["Authorization"] for request in studio.requests} == {None}


@pytest.mark.parametrize(
    "address", ["127.0.0.1:1", "ftp://127.0.0.1:1", "http://me:secret@127.0.0.1:1", "http://", ""]
)
def test_a_malformed_address_is_refused(campaign, address):
    with pytest.raises(InputError, match="must be like http://localhost:8080") as caught:
        campaign.sync(address)
    assert "secret" not in str(caught.value)


def test_the_token_goes_to_no_proxy_and_follows_no_redirect(campaign, studio, monkeypatch):
    with serving(other := MockStudio()) as address:
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("no_proxy", "")
        studio.fault = lambda request, handle: (
            (307, b"", {"Location": address}) if request.creates_tasks else handle(request)
        )
        with pytest.raises(InputError, match=f"redirects to {address}"):
            campaign.sync(studio.address)
    assert other.requests == []


def test_names_stay_text_in_the_interface(cli, studio):
    texts = [f"some words about the row number {row}" for row in range(9)]
    names = ['"/><Image name="x" value="$a', "$b\x07", "<td>"]
    pool = pd.DataFrame(dict(zip(names, [texts, texts[::-1], ["<br>", "&", "c"] * 3], strict=True)))
    new(pool, classes=CLASSES).sync(studio.address)
    view = ElementTree.fromstring(studio.projects[1]["label_config"])
    assert [one.get("alias", one.get("value")) for one in view.iter("Choice")] == CLASSES
    values = [one.get("value", "") for one in view.iter()]
    variables = {name for value in values for name in re.findall(r"\$([\w.{}\[\]]+)", value)}
    assert variables == {"albench_shown_0", "albench_shown_1", "albench_shown_cells"}
    tables = [ElementTree.fromstring(task["data"]["albench_shown_cells"]) for task in studio.open]
    assert {tuple(one.itertext()) for one in tables} == {
        ("<td>", cell) for cell in ("<br>", "&", "c")
    }


def test_the_rows_of_a_matrix_come_back_by_sync_and_by_export(cli, studio):
    campaign = new(np.random.default_rng(0).normal(size=(20, 3)), classes="up,down")
    shutil.copytree("run", "copy")
    campaign.sync(studio.address, queue=2)
    studio.annotate(task := studio.open[1], "up")
    campaign.sync(studio.address, queue=2)
    Campaign("copy").add(export(studio))
    for one in (campaign, Campaign("copy")):
        assert one.export().label.dropna().to_dict() == {task["data"]["albench_row"]: "up"}


def test_what_is_lacking_is_said_before_anything_is_sent(campaign, studio, monkeypatch):
    with pytest.raises(InputError, match="--classes"):
        new("pool.csv", "open").sync(studio.address)
    with pytest.raises(InputError, match="queue"):
        campaign.sync(studio.address, queue=0)
    monkeypatch.setitem(sys.modules, "httpx2", None)
    with pytest.raises(InputError, match=r"albench\[labelstudio\]"):
        campaign.sync(studio.address)
    assert studio.requests == []


def test_tags_are_several_choices_and_an_empty_answer_means_no_tags(studio):
    texts = [f"this is the ticket number {n}" for n in range(9)]
    campaign = Campaign.new("run", texts, task="multilabel", classes="a,b", strategy="random")
    campaign.sync(studio.address, queue=3)
    choices = ElementTree.fromstring(studio.projects[1]["label_config"]).find("Choices")
    assert (choices.get("choice"), choices.get("required")) == ("multiple", "false")
    assert studio.projects[1]["enable_empty_annotation"]
    both, empty, cancelled = studio.open
    studio.annotate(both, "b", "a")
    studio.annotate(cancelled)
    studio.annotate(empty)
    empty["annotations"][0]["was_cancelled"] = False
    assert campaign.sync(studio.address, queue=3)["skipped"] == 1
    found = campaign.export().set_index("text").label.dropna().to_dict()
    assert found == {both["data"]["text"]: ["a", "b"], empty["data"]["text"]: []}
