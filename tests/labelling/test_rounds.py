"""`select` over several rounds, with files as labellers and their tools send them back."""

import json
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import albench

POOL = pd.DataFrame(
    {
        "id": [f"R{(7 * n) % 12}" for n in range(12)],
        "u": np.arange(12) / 4,
        "v": np.arange(12) ** 2 % 13,
    }
)


def filled(labels, name="round.csv", **columns):
    batch = POOL[: len(labels)].assign(label=labels, **columns)
    batch.insert(0, "albench_row", batch.index)
    batch.to_csv(name, index=False)
    return batch


def picks(path="next.csv"):
    return pd.read_csv(path).albench_row.tolist()


@pytest.fixture
def select(cli):
    POOL.to_csv("pool.csv", index=False)

    def run(*words, n=20, out="next.csv"):
        return cli("select", "pool.csv", "-n", n, "--id", "id", "--out", out, *words)

    return run


def test_skipped_rows_are_held_back_and_a_typed_na_is_noticed(select):
    filled(["a", "b", "?", "??", "Skip", "-", "NA", None])
    done = select("--labeled", "round.csv")
    assert sorted(picks()) == list(range(6, 12))
    assert "2 classes (a: 1, b: 1)" in done.stderr
    assert "4 rows marked" in done.stderr
    assert "'NA' in line 8 is read as no label" in done.stderr
    done = select("--labeled", "round.csv", "--classes", "a,b,NA,skip", "--force")
    assert "4 classes (NA: 1, a: 1, b: 1, skip: 1)" in done.stderr


def test_a_skip_is_no_class_whatever_marks_a_gap(select):
    filled(["1", "0", "1.0", "later", "?"])
    assert "2 classes (1: 2, 0: 1)" in select("--labeled", "round.csv", "--missing", "later").stderr


def test_a_slip_is_warned_of_or_with_classes_refused(select):
    filled(["happy", "happy", "sad", "hapy"])
    assert "'hapy' is a class of its own, but may be a typo for 'happy'" in (
        select("--labeled", "round.csv").stderr
    )
    done = select("--labeled", "round.csv", "--classes", "happy,sad")
    assert done.exit_code == 2
    assert "line 5: 'hapy' is not one of the classes (the nearest is 'happy')" in done.stderr
    filled(["Happy ", "happy", "SAD"])
    assert "(happy: 2, sad: 1)" in select("--labeled", "round.csv", "--classes", "happy,sad").stderr


def test_files_of_two_encodings_give_one_class_for_one_word(select):
    batch = filled(["früh", "spät", "früh", "spät"])
    batch[:2].to_csv("old.csv", index=False, encoding="cp1252")
    batch[2:].to_csv("new.csv", index=False, encoding="utf-8")
    done = select("--labeled", "old.csv", "--labeled", "new.csv", "--encoding", "cp1252")
    assert "2 classes (früh: 2, spät: 2)" in done.stderr
    assert "another encoding" in done.stderr


def test_a_remark_is_never_taken_for_the_label(select):
    batch = filled(["a", "b"], note=["sure", "unsure"])
    assert "target label, 2 classes (a: 1, b: 1)" in select("--labeled", "round.csv").stderr
    batch.rename(columns={"label": "kind", "note": "mood"}).to_csv("round.csv", index=False)
    assert "which of its columns kind, mood" in select("--labeled", "round.csv").stderr


def test_a_forgotten_batch_is_warned_of(select, cli):
    filled(["a", "b"], "pool.next.csv")
    assert "pool.next.csv holds labels that are not used" in select().stderr
    assert "not used" not in select("--labeled", "pool.next.csv").stderr


def test_a_target_like_a_feature_is_a_new_column(select):
    POOL.rename(columns={"v": "subcategory"}).to_csv("pool.csv", index=False)
    assert "will be a new column" in select("--target", "category").stderr
    assert pd.read_csv("next.csv").columns[-2:].tolist() == ["subcategory", "category"]


@pytest.mark.parametrize("strategy", ["margin", "auto"])
def test_equal_rows_are_chosen_only_when_no_others_are_left(strategy):
    X = np.array([[0, 0], [9, 9], *[[5, 4]] * 6, [1, 2], [8, 7]])
    y = ["a", "b", *[None] * 8]
    assert len(np.unique(X[albench.select(X, 3, strategy, y)], axis=0)) == 3
    assert len(set(albench.select(X, 7, strategy, y))) == 7


def test_a_search_seeks_the_class_that_is_named(select):
    filled(["no", "no", "yes"])
    assert select("--labeled", "round.csv", "-s", "relevance", "--relevant", "no").exit_code == 0
    least_relevant_first = picks()
    select("--labeled", "round.csv", "-s", "relevance", "--relevant", "yes")
    assert picks() == least_relevant_first[::-1]
    assert "Did you mean yes?" in select("--labeled", "round.csv", "--relevant", "yess").stderr
    rows = albench.select(
        POOL[["u", "v"]], 9, "relevance", ["no", "no", "yes", *[None] * 9], relevant="no"
    )
    assert rows.tolist() == least_relevant_first


def test_numbers_are_read_as_labellers_write_them(select):
    filled(["1,5", "2", "?", "3,25"])
    done = select("--labeled", "round.csv", "--task", "regression")
    assert "numbers from 1.5 to 3.25" in done.stderr
    filled(["1.5", "tall"])
    assert (
        "line 3: 'tall' is not a number"
        in select("--labeled", "round.csv", "--task", "regression").stderr
    )


def test_a_matrix_is_followed_through_a_shuffle(cli):
    X = np.random.default_rng(0).normal(size=(30, 3))
    np.save("pool.npy", X)
    cli("select", "pool.npy", "-n", 6, "--out", "one.csv")
    pd.read_csv("one.csv").assign(label=[0, 1] * 3).to_csv("one.csv", index=False)
    np.save("pool.npy", X[::-1].astype(np.float32))
    cli("select", "pool.npy", "-n", 24, "--labeled", "one.csv", "--out", "two.csv")
    assert {29 - row for row in picks("one.csv")} == set(range(30)) - set(picks("two.csv"))


def test_a_pool_with_no_header_is_followed_through_a_sort(cli):
    POOL.to_csv("pool.csv", index=False, header=False)
    cli("select", "pool.csv", "-n", 4, "--id", 0, "--classes", "a,b", "--out", "one.csv")
    one = pd.read_csv("one.csv", header=None)
    one.assign(label=["a", "b"] * 2).drop(columns=4).to_csv("one.csv", index=False, header=False)
    POOL[::-1].to_csv("pool.csv", index=False, header=False)
    cli("select", "pool.csv", "-n", 8, "--id", 0, "--labeled", "one.csv", "--out", "two.csv")
    assert {*one[1], *pd.read_csv("two.csv", header=None)[1]} == set(POOL.id)


def test_a_workbook_has_a_drop_down_and_may_gain_a_sheet(select):
    select("--classes", "=a,038.9", n=3, out="next.xlsx")
    book = openpyxl.load_workbook("next.xlsx")
    (rule,) = book["rows"].data_validations.dataValidation
    assert (str(rule.sqref), rule.formula1) == ("E2:E4", "classes!$A$1:$A$3")
    assert [(c.value, c.data_type) for (c,) in book["classes"]] == [
        (x, "s") for x in ("=a", "038.9", "?")
    ]
    book["rows"]["E2"] = "038.9"
    for row in range(9):
        book.create_sheet("guide").append([row]) if not row else book["guide"].append([row, "text"])
    book.save("next.xlsx")
    assert "(038.9: 1, =a: 0)" in select("--labeled", "next.xlsx", "--classes", "=a,038.9").stderr


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "tsv"])
def test_a_batch_can_have_another_format_than_its_pool(select, suffix):
    select(n=4, out=(name := f"next.{suffix}"))
    read, write = {
        "jsonl": (
            lambda: pd.read_json(name, lines=True),
            lambda f: f.to_json(name, orient="records", lines=True),
        ),
        "parquet": (lambda: pd.read_parquet(name), lambda f: f.to_parquet(name)),
        "tsv": (
            lambda: pd.read_csv(name, sep=None, engine="python"),
            lambda f: f.to_csv(name, sep="\t", index=False),
        ),
    }[suffix]
    write((batch := read()).assign(label=["a", "b"] * 2))
    select("--labeled", name)
    assert sorted(picks() + batch.albench_row.tolist()) == list(range(12))


def choice(*names, cancelled=False):
    result = [{"from_name": "mood", "to_name": "t", "type": "choices", "value": {"choices": names}}]
    remark = {"from_name": "why", "type": "textarea", "value": {"text": ["because"]}}
    return {"result": [] if cancelled else [*result, remark], "was_cancelled": cancelled}


def test_label_studio_gets_tasks_and_its_exports_come_back(select):
    select(n=4, out="tasks.json")
    tasks = json.loads(Path("tasks.json").read_text())
    assert set(tasks[0]["data"]) == {"albench_row", "id", "u", "v"}
    answers = [[choice("a"), choice("a")], [choice("b")], [choice(cancelled=True)], []]
    export = [
        {"id": n, **task, "annotations": given}
        for n, (task, given) in enumerate(zip(tasks, answers, strict=True))
    ]
    Path("full.json").write_text(json.dumps(export))
    assert "2 classes (a: 1, b: 1)" in select("--labeled", "full.json").stderr
    assert set(range(12)) - set(picks()) == {task["data"]["albench_row"] for task in tasks[:3]}

    stamps = {"annotator": 1, "annotation_id": 5, "created_at": "2025-01-01", "lead_time": 2.0}
    least = [
        task["data"] | {"id": n, "size": [{"number": n + 0.5}]} | stamps
        for n, task in enumerate(tasks)
    ]
    Path("min.json").write_text(json.dumps(least))
    pd.DataFrame(least).assign(size=[json.dumps(row["size"]) for row in least]).to_csv(
        "min.csv", index=False
    )
    for name in ("min.json", "min.csv"):
        done = select("--labeled", name, "--task", "regression")
        assert "numbers from 0.5 to 3.5, 8 unlabelled" in done.stderr

    for annotations, message in (([choice("a"), choice("b")], "'a' (full.json, row 0) and 'b'"),
                                 ([choice("a", "b")], "--task multilabel")):  # fmt: skip
        Path("full.json").write_text(json.dumps([export[0] | {"annotations": annotations}]))
        assert message in select("--labeled", "full.json").stderr


def test_doccano_exports_come_back_in_their_archive(cli):
    words = ["red", "green", "blue", "black"]
    pd.DataFrame({"message": words, "n": [1.5, 2.5, 3.5, 4.5]}).to_csv("pool.csv", index=False)

    def lines(labels):
        rows = [
            {
                "id": 40 + n,
                "text": words[n],
                "albench_row": n,
                "n": n + 1.5,
                "label": label,
                "Comments": [],
            }
            for n, label in enumerate(labels)
        ]
        return "\n".join(map(json.dumps, rows))

    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("first.jsonl", lines([["warm"], [], []]))
        archive.writestr("second.jsonl", lines([[], [], ["cold"]]))
        archive.writestr("admin.jsonl", lines([[], [], []]))
    done = cli("select", "pool.csv", "-n", 2, "--labeled", "export.zip", "--out", "next.csv")
    assert "(cold: 1, warm: 1)" in done.stderr
    assert sorted(picks()) == [1, 3]
    Path("all.csv").write_text("id,text,n,label,Comments\n1,red,1.5,warm#cold,\n")
    assert "--task multilabel" in cli("select", "pool.csv", "-n", 2, "--labeled", "all.csv").stderr


def test_libsvm_files_share_their_columns_whichever_uses_index_zero(cli):
    Path("pool.libsvm").write_text("? 0:1 1:2\n? 1:5 2:1\n? 1:7 2:2\n")
    Path("pilot.libsvm").write_text("1 1:5 2:1\n2 1:9\n")
    done = cli("select", "pool.libsvm", "-n", 2, "--labeled", "pilot.libsvm", "--out", "next.csv")
    assert "4 rows, 3 features" in done.stderr
    assert sorted(picks()) == [0, 2]


def test_images_are_chosen_from_class_folders_and_labelled_in_a_campaign(cli):
    from PIL import Image

    for number in range(12):
        Path("pictures", folder := ["dark", "light"][number % 2]).mkdir(parents=True, exist_ok=True)
        shade = number + 200 * (number % 2)
        Image.new("L", (4, 4), shade).save(f"pictures/{folder}/{number}.png")
    assert "names are ignored" in cli("select", "pictures", "-n", 2).stderr
    first = pd.read_csv("pictures.next.csv")
    assert list(first) == ["albench_row", "path"]
    assert {Path(path).parent.name for path in first.path} == {"dark", "light"}
    first.assign(label=["day", "night"]).to_csv("first.csv", index=False)
    for target in ([], ["--target", "label"]):
        options = "--labeled", "first.csv", *target, "--out", "second.csv"
        done = cli("select", "pictures", "-n", 10, *options)
        assert "(day: 1, night: 1)" in done.stderr
        assert not set(pd.read_csv("second.csv").path) & set(first.path)
    for image in Path("pictures").glob("*/*.png"):
        image.rename(f"pictures/{image.name}")
    campaign = albench.Campaign.new("run", "pictures", holdout=0)
    batch = campaign.next(4)
    campaign.add(batch.assign(label=[int(Path(path).stem) % 2 for path in batch.path]))
    export = campaign.export()
    expected = [int(Path(path).stem) % 2 for path in export.path]
    assert export.label.fillna(export.predicted).tolist() == expected
