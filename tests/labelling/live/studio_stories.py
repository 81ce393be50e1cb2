"""What people do in Label Studio, and what a campaign must then hold.

`record_label_studio` plays these stories against a real server, and the tests replay its answers.
Each takes the ``address`` to sync with, and ``people`` who act on the server. They name a task by
its place in the project. In a replay they do nothing, and give the recorded exports.
"""

import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from albench import Campaign

FORMATS = ("JSON", "JSON_MIN", "CSV", "TSV")
ANN, BOB = "ann@example.com", "bob@example.com"
#: Label Studio or XML would take each of these for something else.
CLASSES = ["true", 'costs $5 & <b>"more"</b>', "$id", "007"]


def new(pool, folder="run", **options):
    model = "ridge" if "task" in options else "logistic"
    return Campaign.new(folder, pool, strategy="random", holdout=0, model=model, **options)


def labels(campaign, rows):
    found = campaign.export().label.iloc[rows]
    return [None if pd.isna(label) else label for label in found]


def check_exports(campaign, people, pool, rows, expected, formats=FORMATS, **options):
    """An export is no news to its campaign, and gives a new campaign the same labels."""
    before = campaign.status()
    for name in formats:
        counts = campaign.add(path := people.export(name))
        assert [counts[kind] for kind in ("answered", "corrected", "skipped")] == [0] * 3, name
        assert campaign.status()["annotators"] == before["annotators"], name
        (other := new(pool, name, **options)).add(path)
        assert labels(other, rows) == expected, name
        assert list(other.export()) == list(campaign.export()), name


def texts(address, people):
    words = ["the", "parcel", "came", "late", "and", "its", "box", "was", "wet", "but", "fine"]
    rng = np.random.default_rng(0)
    bodies = [" ".join(rng.choice(words, 14)) for _ in range(20)]
    pool = {
        "id": [f"m{row}" for row in range(20)],
        "title": [f"Order {row} is <i>late</i>" for row in range(20)],
        'the $text, "as sent"': [f'Größe: {body}.\n<img src="x">\tIt cost $id.' for body in bodies],
    }
    pd.DataFrame(pool).to_csv("pool.csv", index=False)
    options = {"id": "id", "classes": CLASSES}
    campaign = new("pool.csv", **options)
    first = campaign.sync(address, queue=6)
    assert (first["sent"], first["open"]) == (6, 6)
    rows = people.open(first["project"])

    people.label_in_browser("texts", ["<i>late</i>", 'the $text, "as sent"', *CLASSES], choice=1)
    people.label(1, ANN, "true")
    people.label(1, BOB, "true")
    people.label(2, BOB, "007")
    people.label(3, ANN, "$id")
    people.skip(4, BOB)
    second = campaign.sync(address, queue=6)
    assert (second["answered"], second["skipped"], second["sent"]) == (5, 1, 5)
    expected = [CLASSES[1], "true", "007", "$id", None, None]
    assert labels(campaign, rows) == expected
    assert {one["name"] for one in campaign.status()["annotators"]} == {ANN, BOB}
    check_exports(campaign, people, "pool.csv", rows, expected, **options)
    old_export = people.export("JSON")

    time.sleep(16)  # From now on, sync asks only for the tasks that are open or have changed.
    assert campaign.sync(address, queue=6)["answered"] == 0
    people.edit(2, BOB, "true")
    people.delete_annotation(3, ANN)
    people.delete_task(5)
    campaign.add(new_classes=["other"])
    third = campaign.sync(address, queue=6)
    assert (third["answered"], third["deleted"], third["sent"], third["open"]) == (1, 1, 1, 7)
    campaign.add(old_export)
    assert labels(campaign, rows) == [CLASSES[1], "true", "true", None, None, None]

    Path("run/label-studio.json").unlink()
    again = campaign.sync(address, queue=6)
    assert again == third | {"answered": 0, "deleted": 0, "sent": 0}


def table(address, people):
    rng = np.random.default_rng(0)
    pool = pd.DataFrame(rng.normal(size=(20, 11)).round(2)).add_prefix("sensor ")
    pool = pool.assign(**{"<b>zone</b>": rng.choice(["a & b", "<north>"], 20), "price": None})
    pool.to_csv("pool.csv", index=False)
    options = {"task": "regression", "target": "price"}
    campaign = new("pool.csv", **options)
    rows = people.open(campaign.sync(address, queue=3)["project"])
    people.label_in_browser("table", ["sensor 10", "<b>zone</b>"], number="-12.5")
    people.label(1, BOB, 0)
    assert campaign.sync(address, queue=3)["answered"] == 2
    assert campaign.export().label.iloc[rows[:2]].astype(float).tolist() == [-12.5, 0]
    for name in FORMATS:
        path = people.export(name)
        assert campaign.add(path)["known"] == 2, name
        (other := new("pool.csv", name, **options)).add(path)
        assert other.export().label.equals(campaign.export().label), name


def images(address, people):
    Path("photos").mkdir()
    for row in range(12):
        shade = np.linspace([20 * row, 40, 200], [240, 20 * row, 30], 160).astype(np.uint8)
        suffix = "png" if row % 2 else "tiff"  # No browser shows a TIFF file.
        Image.fromarray(np.tile(shade, (100, 1, 1))).save(f"photos/photo {row}.{suffix}")
    options = {"classes": [f"kind {letter}" for letter in "abcdefghijkl"]}
    campaign = new("photos", **options)
    rows = people.open(campaign.sync(address, queue=2)["project"])
    people.label_in_browser("images", ["kind l"], choice=10)
    assert campaign.sync(address, queue=2)["answered"] == 1
    assert labels(campaign, rows) == ["kind k", None]
    check_exports(campaign, people, "photos", rows, ["kind k", None], **options)


def pairs(address, people):
    Path("photos").mkdir()
    for row, side in np.ndindex(6, 2):
        Image.new("RGB", (160, 60), (40 * row, 200 * side, 90)).save(f"photos/{row}-{side}.jpg")
    pool = {side: [f"photos/{row}-{at}.jpg" for row in range(6)] for at, side in enumerate("ab")}
    pd.DataFrame(pool | {"place": ["<b>$5</b>"] * 6, "hour": [3.5, 1] * 3}).to_csv(
        "pool.csv", index=False
    )
    campaign = new("pool.csv", classes="same,other")
    rows = people.open(campaign.sync(address, queue=1)["project"])
    people.label_in_browser("pairs", ["place: <b>$5</b>", "1 of 2"], choice=1)
    campaign.sync(address, queue=1)
    check_exports(campaign, people, "pool.csv", rows, ["other"], ["CSV"], classes="same,other")


def batch(address, people):
    """No sync: a batch is imported into a project that has a second question, and is exported."""
    pool = {
        "id": range(100, 112),
        "text": [f'Zeile {row} ist "schön", oder\tnicht?\nC:\\neu' for row in range(12)],
        "created_at": [f"2020-01-{day:02}" for day in range(1, 13)],
        "score": [None, 0.1, 1e-7] * 4,
    }
    pd.DataFrame(pool).to_csv("pool.csv", index=False)
    options = {"id": "id", "classes": ["yes", "no, never"]}
    new("pool.csv", **options).next(4, "batch.json")
    rows = people.make_project("batch.json", options["classes"])
    people.label(0, ANN, "yes", remark="sure")
    people.label(0, BOB, "yes")
    people.label(1, BOB, "no, never")
    people.skip(2, ANN)
    for name in FORMATS:
        shutil.copytree("run", name)
        counts = Campaign(name).add(people.export(name))
        assert labels(Campaign(name), rows) == ["yes", "no, never", None, None], name
        assert (counts["answered"], counts["skipped"]) == (3, name == "JSON"), name


STORIES = (texts, table, images, pairs, batch)
