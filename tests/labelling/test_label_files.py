"""Which column holds the labels, what its cells mean, and what the tools' exports bring back."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

import albench
from albench.data.formats.options import ReadOptions
from albench.labelling.files.pools import Pool
from albench.labelling.files.vocabulary import SKIP

TEXTS = [f"the {word} one" for word in ("red", "green", "blue", "black", "white", "grey")]
POOL = pd.DataFrame({"text": TEXTS, "size": [1.5, 2.5, 0.5, 4.5, 3.5, 9.5]})
STUDIO = {"annotation_id": 1, "lead_time": 2.0, "created_at": "2025-03-01T10:00:00Z"}


@pytest.fixture(autouse=True)
def pool(cli):
    POOL.to_csv("pool.csv", index=False)


def labels_of(name, classes=None, own=None, path="pool.csv", **options):
    pool = Pool(Path(path), [Path(name)], ReadOptions(**options), None, classes, label_options=own)
    found = list(map(pool.answers_in, pool.files))
    return found if len(found) > 1 else found[0]


def entries(found):
    return list(zip(found.rows.tolist(), found.labels, found.annotators, strict=True))


def record(row, **further):
    return {"text": TEXTS[row], "size": POOL["size"][row], **further}


def save(name, records):
    Path(name).write_text(json.dumps(records))
    return name


def offered(cli, *words, pool="pool.csv"):
    done = cli("select", pool, "-n", 99, "--out", "next.csv", "--force", *words)
    assert done.exit_code == 0, done.stderr
    return sorted(pd.read_csv("next.csv").albench_row), done.stderr


def test_a_file_tells_who_labelled_and_what_they_noted():
    rows = POOL[:3].assign(label=["a", None, "b"], Annotator=["ann", "bo", None])
    rows.assign(comment=["hard", "no idea", None]).to_csv("round.csv", index=False)
    found = labels_of("round.csv")
    assert entries(found) == [(0, "a", "ann"), (2, "b", None)]
    assert found.notes == [(0, "ann", {"comment": "hard"}), (1, "bo", {"comment": "no idea"})]


def test_label_studios_full_export_has_an_entry_for_each_annotation():
    def annotation(user, label, day):
        results = [
            {"from_name": "mood", "type": "choices", "value": {"choices": [label]}},
            {"from_name": "flags", "type": "choices", "value": {"choices": ["long", "rude"]}},
            {"from_name": "why", "type": "textarea", "value": {"text": ["a hunch"]}},
        ]
        return {"completed_by": user, "updated_at": f"2025-03-0{day}T10:00:00Z", "result": results}

    given = [annotation(7, "a", 1), annotation({"id": 8, "email": "bo@example.org"}, "b", 2)]
    save("full.json", [{"id": 1, "data": record(4, label=None), "annotations": given}])
    for found in (labels_of("full.json", ["a", "b"]), labels_of("full.json", target="mood")):
        assert entries(found) == [(4, "a", "7"), (4, "b", "bo@example.org")]
        assert [time[:19] for time in found.times] == ["2025-03-01T10:00:00", "2025-03-02T10:00:00"]
        assert found.notes[0].cells["why (note)"] == "a hunch"


@pytest.mark.parametrize("in_pool", [False, True])
def test_a_tools_answers_stand_beside_the_batchs_empty_column_and_its_own_stamps(in_pool):
    pool = POOL.assign(created_at=[f"2020-01-0{day}" for day in range(1, 7)])
    (pool.assign(label=None) if in_pool else pool).to_csv("pool.csv", index=False)
    export = pool.iloc[[5, 2]].assign(label=None, mood=["a", "b"], annotator=3, id=[1, 2], **STUDIO)
    export.to_csv("export.csv", index=False)
    assert entries(labels_of("export.csv")) == [(5, "a", "3"), (2, "b", "3")]


def test_doccanos_archive_names_its_users():
    with zipfile.ZipFile("export.zip", "w") as archive:
        for row, user in enumerate(["ann", "bo"]):
            said = {"id": 9, "topic": None, "label": ["a"], "Comments": [{"comment": f"by {user}"}]}
            archive.writestr(f"{user}.jsonl", json.dumps(record(row, **said)))
    ann, bo = labels_of("export.zip", target="topic")
    assert entries(ann) + entries(bo) == [(0, "a", "ann"), (1, "a", "bo")]
    assert bo.notes == [(1, "bo", {"Comments": "by bo"})]


def test_only_what_was_accepted_in_prodigy_is_a_label():
    def task(row, answer, **asked):
        own = {"_task_hash": row, "_annotator_id": "ann", "_timestamp": 86400, "answer": answer}
        return record(row, **own, **asked)

    answers = list(enumerate(["accept", "reject", "ignore"]))
    save("binary.json", [task(*one, label="a") for one in answers])
    found = labels_of("binary.json")
    assert entries(found) == [(0, "a", "ann"), (1, SKIP, "ann"), (2, SKIP, "ann")]
    assert found.times[0].startswith("1970-01-02T00:00:00")
    assert labels_of("binary.json", target="answer").labels == ["accept", "reject", SKIP]
    choices = {"options": [{"id": "a"}, {"id": "b"}], "accept": ["b"], "label": None}
    assert labels_of(save("choice.json", [task(*one, **choices) for one in answers])).labels == [
        *("b", SKIP, SKIP)
    ]


@pytest.mark.parametrize("form", ["nested", "flat", "parquet"])
def test_argillas_responses_are_an_annotation_each(form):
    responses = {
        3: [("a", "ann", "submitted"), ("b", "bo", "submitted")],
        1: [("a", "bo", "draft")],
    }
    records = []
    for row, given in responses.items():
        values, users, states = map(list, zip(*given, strict=True))
        flat = {"mood.responses": values, "mood.responses.users": users, "mood.suggestion": "b"}
        listed = [{"value": value, "user_id": user, "status": s} for value, user, s in given]
        nested = {"fields": record(row), "responses": {"mood": listed}}
        own = (
            nested if form == "nested" else record(row, **flat) | {"mood.responses.status": states}
        )
        records.append({"id": f"u{row}", "_server_id": f"s{row}", "status": "completed"} | own)
    pd.DataFrame(records).to_parquet("export.parquet")
    found = labels_of("export.parquet" if form == "parquet" else save("export.json", records))
    assert entries(found) == [(3, "a", "ann"), (3, "b", "bo")]


def test_images_are_known_by_the_addresses_that_tools_give_them():
    paths = ["a/my cat (1).png", "a/same.png", "b/dog.png", "b/eel.png", "b/same.png", "fox.png"]
    for shade, path in enumerate([*paths, "../pilot/fox.png"]):
        Path("photos", path).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 4), shade).save(Path("photos", path))
    addresses = [
        "/data/upload/3/0a1b2c3d-my_cat_1.png",
        "/data/local-files/?d=photos%2Fa%2Fsame.png",
        "dog.png",
        "C:\\photos\\b\\eel.png",
        str(Path("pilot/fox.png").resolve()),
    ]
    pd.DataFrame({"image": addresses, "mood": "a"}).to_csv("export.csv", index=False)
    assert labels_of("export.csv", path="photos", drop="label").rows.tolist() == [0, 1, 2, 3, 6]
    pd.DataFrame({"image": ["same.png"], "mood": "a"}).to_csv("export.csv", index=False)
    with pytest.raises(albench.InputError, match=r"a/same\.png or b/same\.png"):
        labels_of("export.csv", path="photos", drop="label")


def test_a_file_is_read_by_options_of_its_own():
    POOL.assign(day="2024-05-06").to_csv("pool.csv", index=False)
    lines = ["a|b|c|d|e", "text|size|day|weight|height", "the red one|1,5|06/05/2024|1,250|9"]
    lines += ["the blue one|0,5|06/05/2024|later|9", "a new one|1.000,5|01/02/2024|2,500|9"]
    Path("round.csv").write_text("\n".join(lines))
    own = {"skip_rows": 1, "decimal": ",", "missing": "later", "date_order": "dmy"}
    options = ReadOptions(task="regression", target="label")
    pool = Pool(
        Path("pool.csv"), [Path("round.csv")], options, label_options=own | {"target": "weight"}
    )
    assert entries(pool.answers_in(pool.files[0])) == [(0, "1.25", None), (6, "2.5", None)]
    assert [cells[6].as_py() for cells in pool.whole.columns[1:]] == ["1000.5", "2024-02-01"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_batch_that_windows_saved_goes_back_into_its_campaign(encoding):
    POOL.replace("the", "thé", regex=True).to_csv("pool.csv", index=False, encoding="cp1252")
    campaign = albench.Campaign.new("c", "pool.csv", holdout=0, encoding="cp1252")
    batch = campaign.next(6).sort_values("albench_row").assign(label=["früh", "spät"] * 3)
    batch.to_csv("back.csv", sep=";", decimal=",", encoding=encoding, index=False)
    campaign.add("back.csv")
    assert campaign.export().label.tolist() == ["früh", "spät"] * 3


def test_a_class_that_lost_its_zero_in_one_file_is_no_further_class(cli):
    POOL.assign(label=["01", "02", *[None] * 4]).to_csv("pool.csv", index=False)
    POOL[2:4].assign(label=[1, 2]).to_csv("round.csv", index=False)
    assert "dropped a zero" in cli("select", "pool.csv", "-n", 1, "--labeled", "round.csv").stderr
    assert "2 classes" in offered(cli, "--labeled", "round.csv", "--label-case", "fold")[1]


def test_a_sparse_last_column_is_no_label_until_a_file_fills_it(cli):
    POOL.assign(code=["X1", "X2", *[None] * 4]).to_csv("pool.csv", index=False)
    rows, told = offered(cli)
    assert rows == list(range(6))
    assert "--target code" in told
    POOL[4:].assign(code=["X1", "X2"]).to_csv("round.csv", index=False)
    assert offered(cli, "--labeled", "round.csv")[0] == [2, 3]


@pytest.mark.parametrize(
    "further",
    [
        {"label": list("ababab")},
        {"label": ["a", "b", *[None] * 4], "predicted": list("ababab"), "confidence": 0.9},
    ],
)
def test_other_labels_and_predictions_are_no_features(cli, further):
    POOL[["size"]].assign(**further).to_csv("pool.csv", index=False)
    assert "6 rows, 1 feature" in offered(cli)[1]
    assert "6 rows, 1 feature" not in offered(cli, "--keep", list(further)[-1])[1]


@pytest.mark.parametrize(
    "labels",
    [
        ["True", "False", "1", "0"],
        ["true", "false", "TRUE", "0.0"],
        ["don't know", "a-b", "don’t know", "a–b"],
        ["spam", "ham", "spam\u200b", "h\u00adam"],
    ],
)
def test_what_programs_respell_is_one_class(cli, labels):
    POOL.assign(label=[*labels, None, None]).to_csv("pool.csv", index=False)
    assert f"2 classes ({labels[0]}: 2, {labels[1]}: 2)" in offered(cli)[1].replace(
        f"({labels[1]}: 2, {labels[0]}: 2)", f"({labels[0]}: 2, {labels[1]}: 2)"
    )


@pytest.mark.parametrize(
    "labels",
    [["yes", "no", "1"], ["not_spam", "not spam", "spam"], ["x+y", "y+x", "z"]],
)
def test_spellings_that_may_be_one_class_are_refused_until_kept_apart(cli, labels):
    POOL.assign(label=labels + [None] * 3).to_csv("pool.csv", index=False)
    assert "--label-case keep" in cli("select", "pool.csv", "-n", 1).stderr
    assert "3 classes" in offered(cli, "--label-case", "keep")[1]


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_minus_one_for_no_label_gets_advice_that_works(cli, task):
    POOL.assign(label=[0.0, 1.0, *[-1.0] * 4]).to_csv("pool.csv", index=False)
    for command in (
        ["select", "pool.csv", "-n", 1],
        ["campaign", "new", "c", "--pool", "pool.csv"],
    ):
        assert "--missing=-1" in cli(*command, "--task", task, "--target", "label").stderr
    assert offered(cli, "--task", task, "--missing=-1")[0] == [2, 3, 4, 5]


def test_a_value_beyond_a_limit_is_not_asked_for_again(cli):
    POOL.assign(label=["<0.3", "1.2", "≥ 9", "n.d.", "2.5", None]).to_csv("pool.csv", index=False)
    rows, told = offered(cli, "--task", "regression")
    assert rows == [5]
    assert "numbers from 1.2 to 2.5" in told
    assert albench.Campaign.new("c", "pool.csv", task="regression").next(
        9
    ).albench_row.tolist() == [5]


def test_a_campaigns_advice_names_the_command_that_has_the_option(cli):
    albench.Campaign.new("c", "pool.csv")
    POOL[:2].assign(label=["Spam", "spam"]).to_csv("round.csv", index=False)
    told = cli("campaign", "add", "c", "round.csv").stderr
    assert "--label-case keep to keep two. That option goes to `albench campaign change`." in told
    cli("campaign", "change", "c", "--label-case", "fold")
    assert cli("campaign", "add", "c", "round.csv").exit_code == 0
