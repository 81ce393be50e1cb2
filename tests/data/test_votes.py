"""Recorded votes, from a frame and from a file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import albench

DATA = "id,size,kind\na7,1.5,cat\nb8,2.5,\nc9,3.5,dog\nd1,4.5,cat\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pets.csv").write_text(DATA)

    def with_votes(text):
        Path("votes.csv").write_text(text)
        return albench.read("pets.csv", votes=Path("votes.csv"), drop="id")

    return with_votes


@pytest.mark.parametrize(("column", "rows"), [("row", "3 1 2 2 3"), ("id", "d1 b8 c9 c9 d1")])
def test_votes_follow_their_rows_and_a_later_one_replaces_an_earlier(read, column, rows):
    rest = ["007,dog", "007,dog", "7,dog", "NA,", "007,cat"]
    lines = [f"{row},{vote}" for row, vote in zip(rows.split(), rest, strict=True)]
    data = read("\n".join([f"{column},annotator,label", *lines]))
    assert data.votes.to_numpy().tolist() == [[1, "7", 1], [1, "NA", -1], [2, "007", 0]]
    assert data.subset(np.array([2, 1])).votes.row.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("row,annotator,label\n0,ann,cat\n4,ann,cat", "line 3: the row '4' is not in the data"),
        ("row,annotator,label\n0.5,ann,cat", "line 2: the row '0.5' is not in the data"),
        (
            "id,annotator,label\na7,ann,cat\nzz,ann,cat",
            "line 3: no row of the data has the id 'zz'",
        ),
        ("row,annotator,label\n0,ann,cat\n2,ann,dgo", "line 3: the label 'dgo' is not one of"),
        ("row,annotator,label\n0,ann,cat\n2,,dog", "line 3: the annotator .* is empty"),
        ("row,annotator,label,price\n0,ann,cat,0", "line 2: the price 0.* is not a positive"),
        ("row,annotator,label,price\n0,ann,cat,1\n2,ann,cat,2", "line 3: the price 2.* differs"),
        ("row,worker,label\n0,ann,cat", "no column 'annotator'"),
        ("item,annotator,label\n0,ann,cat", "no column 'row'"),
    ],
)
def test_a_bad_vote_is_told_with_its_file_and_line(read, text, message):
    with pytest.raises(albench.InputError, match=f"^votes.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"row": [-2, -1]}, "vote 0: the row -2 is not in the data.* See also vote 1"),
        ({"row": [0, -1]}, "vote 1: the row -1 is not in the data"),
        ({"label": [1, 3]}, "vote 1: the label 3 is not one of the classes"),
        ({"annotator": [None, "b"]}, "vote 0: the annotator .* is empty"),
        ({"label": [1]}, "of one length"),
    ],
)
def test_a_bad_vote_in_a_frame_is_told_by_its_position(change, message):
    votes = {"row": [0, 1], "annotator": ["a", "b"], "label": [1, 2]} | change
    with pytest.raises(albench.InputError, match=message):
        albench.Dataset([[0.5], [1.5]], [1, 2], votes=votes)


def test_numbers_are_votes_too_and_the_index_plays_no_part():
    votes = pd.DataFrame({"row": [1, 0], "annotator": 5, "label": [2.5, None]}, index=[9, 9])
    data = albench.Dataset([[0.5], [1.5]], [1.0, 2.0], votes=votes, task="regression")
    np.testing.assert_array_equal(data.votes.label, [2.5, np.nan])
    with pytest.raises(albench.InputError, match="vote 0: the label 'tall' is not"):
        albench.Dataset(
            [[0.5], [1.5]], [1.0, 2.0], votes=votes.assign(label="tall"), task="regression"
        )


def test_a_subset_that_loses_a_class_keeps_the_meaning_of_its_votes():
    said = ["a", "a", "a", "b", None, "c"]
    votes = {"row": range(6), "annotator": ["ann"] * 6, "label": said}
    whole = albench.Dataset(np.arange(12.0).reshape(6, 2) ** 2, list("aabbcc"), votes=votes)
    part = whole.subset(np.arange(2, 6))
    assert part.classes == ["b", "c"]
    assert part.votes.label.tolist() == [-1, 0, -1, 1]
