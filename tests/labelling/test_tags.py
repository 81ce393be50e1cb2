"""Labelling rows that take several tags."""

import json
import pickle
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import albench
from albench import Campaign, InputError

TAGS = ["ui", "bug", "docs"]


def tags_of(rows):
    """Each tag follows one feature, so about one row in four has none."""
    present = np.asarray(rows[["x", "y", "z"]], float) > 0.3
    return [sorted(np.compress(row, TAGS).tolist()) for row in present]


@pytest.fixture
def pool(cli):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 3)).round(3), columns=[*"xyz"])
    frame = frame.assign(id=[f"r{row}" for row in frame.index])
    frame.to_csv("pool.csv", index=False)
    return frame


def start(pool="pool.csv", **options):
    usual = {"id": "id", "classes": TAGS, "strategy": "random", "model": "logistic"}
    return Campaign.new("run", pool, task="multilabel", **usual | options)


def label(campaign, n, **options):
    batch = campaign.next(n, **options)
    campaign.add(batch.assign(label=tags_of(batch)))
    return batch


def labels(campaign):
    return campaign.export().set_index("id").label.dropna().to_dict()


def test_a_learner_takes_rows_of_an_indicator_or_lists_and_its_model_stands_alone(pool):
    X, models = pool[["x", "y", "z"]].to_numpy(), []
    for truth in ((X > 0.3).astype(int), np.array(tags_of(pool), object)):
        learner = albench.Learner(X, model="logistic", classes=TAGS, task="multilabel")
        for _ in range(3):
            learner.tell(rows := learner.ask(20), truth[rows])
        assert learner.labels == {row: tuple(tags_of(pool)[row]) for row in learner.labels}
        models.append(pickle.loads(pickle.dumps(learner.model())))
    for model in models:
        assert model.classes_.tolist() == TAGS
        assert model.predict([[3, -3, -3], [-3, -3, -3]]).tolist() == [[1, 0, 0], [0, 0, 0]]
        assert model.predict_proba([[-3, -3, 3]]).round().tolist() == [[0, 0, 1]]
        assert model.score(X, X > 0.3) > 0.7


def test_a_models_score_takes_the_labels_in_any_form_and_order(pool):
    X, lists = pool[["x", "y", "z"]], tags_of(pool)
    frame = (X > 0.3).set_axis(TAGS, axis=1)
    for told, forms in [(frame, [lists, frame[TAGS[::-1]]]), (frame.to_numpy(), [frame])]:
        learner = albench.Learner(X, model="logistic", task="multilabel")
        learner.tell(range(30), told[:30])
        model = learner.model()
        right = (model.predict(X) == frame.to_numpy()).all(axis=1).mean()
        assert [model.score(X, y) for y in forms] == [right] * len(forms)
    with pytest.raises(InputError, match="not labelled"):
        model.score(X[:2], [[0], None])


@pytest.mark.parametrize("cell", ["bug;ui", "bug, ui", '["bug"]', "[]", "none"])
def test_a_files_cell_does_not_become_one_tag_in_python(pool, cell):
    learner = albench.Learner(pool[["x", "y"]], "random", task="multilabel")
    with pytest.raises(InputError, match="Give a list of tags"):
        learner.tell([0, 1], pd.Series(["bug", cell]))
    learner.tell([0, 1], ["bug", [cell]])
    assert learner.labels == {0: ("bug",), 1: (cell,)}


def test_one_answer_for_every_row_is_not_scored_by_no_tags_alone(pool):
    campaign = start(holdout=0.5)
    batch = campaign.next(60)
    has_tag = batch.x.astype(float) > 0.5
    campaign.add(batch.assign(label=[["ui"] if one else [] for one in has_tag]))
    share = has_tag.mean()  # The held-out half has about the same.
    assert 0.2 < share < 0.4
    assert campaign.status()["no_model"] == pytest.approx(2 * share / (1 + share), abs=0.15)


@pytest.mark.parametrize(
    ("options", "advice"),
    [({}, "start anew with --task multilabel"), ({"task": "multilabel"}, "Put ';' between tags")],
)
def test_known_names_in_one_cell_are_not_offered_as_a_new_class(pool, options, advice):
    separator = {"tag_separator": ";"} if options else {}
    campaign = Campaign.new("run", "pool.csv", id="id", classes=TAGS, **options, **separator)
    with pytest.raises(InputError, match=advice):
        campaign.add(campaign.next(1).assign(label="bug, ui"))


def test_a_learner_tells_no_tags_from_a_skip_and_takes_new_tags(pool):
    learner = albench.Learner(pool[["x", "y"]], "random", task="multilabel")
    learner.tell([0, 1, 2], [[], None, {"b", "a"}])
    learner.tell(3, ["c", "a"])
    assert learner.labels == {0: (), 2: ("a", "b"), 3: ("a", "c")}
    for name, tags in {"ann": ["a", "b"], "bo": ["a", "c"], "cy": ["b", "c"]}.items():
        learner.tell(4, tags, annotator=name)
    assert learner.labels[4] == ("a", "b", "c")


def test_select_takes_the_same_rows_from_a_matrix_lists_and_both_kinds_of_file(pool, cli):
    known, options = pool.index < 40, {"task": "multilabel", "model": "logistic"}
    X = pool[["x", "y", "z"]]
    matrix = np.where(known[:, None], X > 0.3, np.nan)
    lists = [tags[::-1] if row < 40 else None for row, tags in enumerate(tags_of(pool))]
    rows = albench.select(X, 5, "margin", lists, **options).tolist()
    assert min(rows) >= 40
    assert albench.select(X, 5, "margin", matrix, classes=TAGS, **options).tolist() == rows
    X.assign(**dict(zip(TAGS, matrix.T, strict=True))).to_csv("columns.csv", index=False)
    cells = [None if tags is None else "|".join(tags) or "[]" for tags in lists]
    X.assign(label=cells).to_csv("cell.csv", index=False)
    words = "-n", 5, "-s", "margin", "-m", "logistic", "--task", "multilabel"
    cli("select", "columns.csv", *words, *(f"--target={tag}" for tag in TAGS))
    cli("select", "cell.csv", *words, "--tag-separator", "|")
    for name in ("columns", "cell"):
        assert pd.read_csv(f"{name}.next.csv").albench_row.tolist() == rows
    assert "--task multilabel" in cli("select", "cell.csv", "-n", 5).output


READERS = {
    "csv": (pd.read_csv, lambda frame, path: frame.to_csv(path, index=False)),
    "xlsx": (pd.read_excel, lambda frame, path: frame.to_excel(path, index=False)),
    "parquet": (pd.read_parquet, pd.DataFrame.to_parquet),
    "jsonl": (
        lambda path: pd.read_json(path, lines=True),
        lambda frame, path: frame.to_json(path, orient="records", lines=True),
    ),
}


@pytest.mark.parametrize("suffix", READERS)
def test_no_tags_is_a_label_in_every_format_and_an_export_reads_back(pool, suffix):
    campaign, (read, write) = start(tag_separator=";"), READERS[suffix]
    first, second, *_ = campaign.next(4, path := f"batch.{suffix}").id
    typed = ["UI; bug", "none", None, "?"]
    cells = [["ui", "bug"], [], None, ["?"]] if suffix in ("parquet", "jsonl") else typed
    write(read(path).assign(label=cells), path)
    counts = campaign.add(path)
    assert (counts["answered"], counts["skipped"], counts["pending"]) == (2, 1, 1)
    assert labels(campaign) == {first: ["bug", "ui"], second: []}
    campaign.export(out := f"all.{suffix}")
    counts = campaign.add(out)
    assert (counts["known"], counts["answered"], counts["corrected"]) == (2, 0, 0)


@pytest.mark.parametrize("in_pool", [True, False])
def test_a_column_for_each_tag(pool, in_pool):
    own = {"ui": [0] + [None] * 149, "bug": [1] + [None] * 149, "docs": [0] + [None] * 149}
    pool.assign(**own if in_pool else {}).to_csv("pool.csv", index=False)
    campaign = start(target=TAGS, classes=None, id=None, drop="id")
    ids = campaign.next(4, "batch.csv").id
    batch = pd.read_csv("batch.csv", dtype=str)
    assert list(batch) == ["albench_row", "x", "y", "z", "id", *TAGS]
    batch["ui"], batch["docs"] = ["x", "0", None, "?"], ["1", None, None, None]
    batch.to_csv("batch.csv", index=False)
    counts = campaign.add("batch.csv")
    assert (counts["answered"], counts["skipped"], counts["pending"]) == (2, 1, 1)
    expected = {ids[0]: ["docs", "ui"], ids[1]: []} | ({"r0": ["bug"]} if in_pool else {})
    assert labels(campaign) == expected
    campaign.undo()
    campaign.add(*Path("run").glob("undone-*.csv"), new_classes="api")
    assert labels(campaign) == expected
    batch = campaign.next(1)
    campaign.add(batch.assign(api=1))
    assert labels(campaign)[batch.id[0]] == ["api"]


def test_the_order_of_tags_changes_nothing_and_a_correction_does(pool):
    batch = (campaign := start()).next(1)
    campaign.add(batch.assign(label="ui, bug"))
    assert campaign.add(batch.assign(label=[[1, 1, 0]]))["known"] == 1
    assert campaign.add(batch.assign(label=[[]]), correct=True)["corrected"] == 1
    assert labels(campaign) == {batch.id[0]: []}


@pytest.mark.parametrize(
    ("classes", "cell", "message"),
    [
        (TAGS, "ui;bgu", "row 1: 'bgu' is not one of the tags .the nearest is 'bug'"),
        (None, "ui;bug", "pass --tag-separator ';'"),
        (None, "[0, 1, 1]", "names no tags"),
    ],
)
def test_a_cell_that_is_unclear_is_refused(pool, classes, cell, message):
    batch = (campaign := start(classes=classes)).next(2)
    with pytest.raises(InputError, match=message):
        campaign.add(batch.assign(label=["ui", cell]))
    assert labels(campaign) == {}


def studio_json(rows):
    def annotation(tags):
        result = {"from_name": "label", "type": "choices", "value": {"choices": tags}}
        return {"completed_by": 1, "result": [result] * bool(tags)}

    answers = [[annotation(["ui", "bug"])], [annotation(["docs"])], [annotation([])], []]
    tasks = [{"data": row, "annotations": one} for row, one in zip(rows, answers, strict=True)]
    Path("export.json").write_text(json.dumps(tasks))
    return "export.json"


def studio_csv(rows):
    own = {"annotation_id": [1, 2, 3], "annotator": 1, "lead_time": 2.5}
    cells = ['{"choices": ["ui", "bug"]}', "docs", None]
    pd.DataFrame(rows[:3]).assign(label=cells, **own).to_csv("export.csv", index=False)
    return "export.csv"


def doccano_jsonl(rows):
    cells = [["ui", "bug"], ["docs"], ["none"], []]
    frame = pd.DataFrame(rows).assign(id=range(4), label=cells, Comments=[[]] * 4)
    frame.to_json("export.jsonl", orient="records", lines=True)
    return "export.jsonl"


def doccano_csv(rows):
    cells = ["ui#bug", "docs", "none", None]
    frame = pd.DataFrame(rows).assign(id=range(4), label=cells, Comments="")
    frame.to_csv("export.csv", index=False)
    return "export.csv"


@pytest.mark.parametrize("export", [studio_json, studio_csv, doccano_jsonl, doccano_csv])
def test_several_choices_from_a_tool(pool, export):
    batch = (campaign := start(id=None, drop="id")).next(4)
    path = export(batch.drop(columns=["label", "id"]).to_dict("records"))
    assert campaign.add(path)["pending"] == 1
    assert labels(campaign) == dict(zip(batch.id, [["bug", "ui"], ["docs"], []], strict=False))
    with pytest.raises(InputError, match="--task multilabel"):
        Campaign.new("classes", "pool.csv", drop="id", labeled=path)


def test_the_status_the_suspected_errors_and_the_predictions(pool, cli):
    batch = (campaign := start(holdout=0.3)).next(100)
    surest = (batch[["x", "y", "z"]].to_numpy(float) @ [1, -1, -1]).argmax()
    given = [["docs"] if row == surest else tags for row, tags in enumerate(tags_of(batch))]
    campaign.add(batch.assign(label=given))
    status, export = campaign.status(), campaign.export().dropna(subset="predicted")
    said, true = export.predicted.tolist(), tags_of(export)
    right = sum(len({*one} & {*other}) for one, other in zip(said, true, strict=True))
    assert 0.5 < status["low"] <= 2 * right / sum(map(len, said + true)) <= status["high"]
    assert status["classes"] == {tag: sum(tag in one for one in given) for tag in TAGS}
    assert campaign.doubts().id[0] == batch.id[surest]
    new = pd.DataFrame({"x": [3, -3], "y": [3, -3], "z": -3})
    assert campaign.predict(new).predicted.tolist() == [["bug", "ui"], []]


def test_annotators_are_aggregated_tag_by_tag(pool):
    campaign = start(aggregator="majority")
    first = label(campaign, 10, annotator="ann")
    for name, tags in zip(["ann", "bo", "cy"], combinations(TAGS, 2), strict=True):
        said = [list(tags), *tags_of(first)[1:]]
        campaign.add(first.drop(columns="annotator").assign(label=said), annotator=name)
    assert labels(campaign)[first.id[0]] == sorted(TAGS)
    status = campaign.status()
    assert (status["disputed"], [one["skill"] for one in status["annotators"]]) == (1, [0.9] * 3)


def test_a_machines_tags_predict_from_no_labels_and_a_bad_machine_is_overruled(pool):
    (campaign := start()).add(pool.assign(label=tags_of(pool)), machine="good")
    assert campaign.export().predicted.tolist() == tags_of(pool)
    campaign.undo()
    campaign.add(pool.assign(label=tags_of(pool)[::-1]), machine="bad")
    label(campaign, 80)
    export = campaign.export().dropna(subset="predicted")
    assert np.mean([a == b for a, b in zip(export.predicted, tags_of(export), strict=True)]) > 0.7


def test_max_error_counts_a_row_with_any_wrong_tag(pool):
    campaign = start(max_error=0.3)
    while len(batch := campaign.next(30)):
        campaign.add(batch.assign(label=tags_of(batch)))
    status, export = campaign.status(), campaign.export().dropna(subset="predicted")
    assert status["done"]
    assert "30% of the rows have a wrong or a missing tag" in status["certificate"]
    assert len(export) > 45
    assert sum(a != b for a, b in zip(export.predicted, tags_of(export), strict=True)) <= 45
