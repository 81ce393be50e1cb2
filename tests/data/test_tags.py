"""Labels that are sets of tags, in Python and in every format."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import albench
from albench.targets.tag_reading import spell_tags, split_tags

TAGS = [("a", "b"), (), ("b",), ("a", "c")]
MATRIX = np.array([[1, 1, 0], [0, 0, 0], [0, 1, 0], [1, 0, 1]])
NUMBERED = [(0, 1), (), (1,), (0, 2)]


def labels_of(dataset):
    return dataset.label_kind.decode(dataset.y).tolist()


def read(folder, files, **options):
    for name, text in files.items():
        (folder / name).write_text(text)
    return albench.read(folder / next(iter(files)), **options)


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        ([["b", "a", "b"], [], "b", {"c", "a"}], TAGS),
        (pd.Series(list(map(np.array, TAGS)), index=[7, 7, 3, 3]), TAGS),
        (pa.array(TAGS), TAGS),
        (pd.DataFrame(MATRIX[:, ::-1] > 0, columns=list("cba")), TAGS),
        (pd.DataFrame(MATRIX, columns=list("abc")).astype("Int8"), TAGS),
        (MATRIX, NUMBERED),
        (MATRIX.tolist(), NUMBERED),
        (sparse.coo_matrix(MATRIX), NUMBERED),
        (NUMBERED, NUMBERED),
    ],
)
def test_labels_are_lists_of_tags_or_an_indicator_matrix(y, expected):
    data = albench.Dataset(np.eye(4), y, task="multilabel")
    assert (labels_of(data), data.y.tolist()) == (expected, NUMBERED)
    assert data.checksum == albench.Dataset(np.eye(4), NUMBERED, task="multilabel").checksum
    assert labels_of(data.subset(np.array([3, 1]))) == [expected[3], ()]
    with pytest.raises(albench.InputError, match="multilabel"):
        albench.Dataset(np.eye(4), y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([["a"], None, [], ["b"]], "no label, the first being row 1"),
        (np.where([[0], [0], [1], [0]], np.nan, MATRIX), "no label, the first being row 2"),
        (np.where(np.eye(4, 3), np.nan, MATRIX), "row 0 has nan for the tag 0"),
        (2 * MATRIX, "row 0 has 2 for the tag 0"),
        ([["a"], [None], [], ["b"]], "a label holds None"),
        ([["a"], [["b"]], [], ["b"]], r"a label holds \['b'\]"),
        ([["a", "b"], ["b", "a"]] * 2, "two rows with different tags"),
        (TAGS[:3], "4 rows, but 3 labels"),
        (5, "4 rows, but"),
    ],
)
def test_bad_labels_are_refused(y, message):
    with pytest.raises(albench.InputError, match=message):
        albench.Dataset(np.eye(4), y, task="multilabel")


def lines(key, values):
    return "\n".join(json.dumps({key: one, "x": x + 0.5}) for x, one in enumerate(values))


_X = "@attribute x numeric\n"
_ABC = "".join(f"@attribute {tag} {{0,1}}\n" for tag in "abc")
_XML = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="c"/><label name="a"><label name="b"/></label></labels>"""
_LAST = ".5,1,1,0\n1.5,0,0,0\n2.5,0,1,0\n3.5,1,0,1\n4.5,?,?,?\n"
_SPARSE = "{0 1,1 1,3 .5}\n{3 1.5}\n{1 1,3 2.5}\n{0 1,2 1,3 3.5}\n{0 ?,1 ?,2 ?,3 4.5}\n"
_COLUMNS = {"target": ["c", "a", "b"]}
_FRAME = pd.DataFrame({"x": np.arange(5) + 0.5, "y": [*map(list, TAGS), None]})
_FLAGS = [dict(zip("abc", row, strict=True)) for row in (MATRIX > 0).tolist()]

#: Each holds TAGS, and then a row that is not labelled yet.
FILES = {
    "columns": ({"t.csv": f"x,a,b,c\n{_LAST.replace('?', '')}"}, _COLUMNS),
    "ticks": ({"t.csv": "x,a,b,c\n.5,x,yes,\n1.5,0,,\n2.5,,1,\n3.5,TRUE,,x\n4.5,,,\n"}, _COLUMNS),
    "cell": ({"t.csv": "x,y\n.5,b| a\n1.5,[]\n2.5,b|\n3.5,a|c|a\n4.5,\n"}, {"tag_separator": "|"}),
    "words": ({"t.csv": "x,y\n.5,b a\n1.5,[]\n2.5,b\n3.5,a  c\n4.5,\n"}, {"tag_separator": " "}),
    "pandas": ({"t.csv": _FRAME.to_csv(index=False)}, {}),
    "lists": ({"t.jsonl": lines("y", [*TAGS, None])}, {"target": "y"}),
    "objects": ({"t.jsonl": lines("y", [*_FLAGS, None])}, {"target": "y"}),
    "mulan": ({"t-train.arff": f"@relation t\n{_X}{_ABC}@data\n{_LAST}", "t.xml": _XML}, {}),
    "meka": ({"t.arff": f"@relation 't: -C 3 -split 2'\n{_ABC}{_X}@data\n{_SPARSE}"}, {}),
    "meka, last": ({"t.arff": f"@RELATION 't: -C -3'\n{_X}{_ABC}@data\n{_LAST}"}, {}),
    "arff": ({"t.arff": f"@relation t\n{_ABC}{_X}@data\n{_SPARSE}"}, _COLUMNS),
    "libsvm": ({"t.libsvm": "b,a 1:.5\n[] 1:1.5\nb 1:2.5\na,c 1:3.5\n? 1:4.5\n"}, {}),
}  # fmt: skip


@pytest.mark.parametrize("name", FILES)
def test_no_tags_differs_from_no_label_in_every_format(tmp_path, name):
    files, options = FILES[name]
    data = read(tmp_path, files, task="multilabel", **options)
    assert labels_of(data) == TAGS
    assert sparse.csr_array(data.X).toarray().tolist() == [[0.5], [1.5], [2.5], [3.5]]
    assert "only the 4 labelled rows are used" in data.notes[0]


@pytest.mark.parametrize("name", FILES)
def test_without_the_task_a_file_of_tags_gets_a_message_that_names_it(tmp_path, name):
    files, options = FILES[name]
    with pytest.raises(albench.InputError, match="--task multilabel"):
        read(tmp_path, files, **options)


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ([["b", "a"], [], ["b"]], [("a", "b"), (), ("b",)]),
        ([["a"], [], ["b"]], [("a",), (), ("b",)]),
        ([[4, 2], [2, 3], [3, 4]], [(2, 4), (2, 3), (3, 4)]),
        ([[1, 0, 1], [0, 0, 0], [0, 1, 0]], [(0, 2), (), (1,)]),
    ],
)
def test_lists_of_any_lengths_are_tags(tmp_path, suffix, lists, expected):
    table, path = (
        pa.table({"x": [9.5, 0.5, 1.5, 2.5], "y": [None, *lists]}),
        tmp_path / f"t.{suffix}",
    )
    if suffix == "parquet":
        pq.write_table(table, path)
    else:
        path.write_text("\n".join(map(json.dumps, table.to_pylist())))
    data = albench.read(path, task="multilabel", target="y")
    assert (labels_of(data), data.X.shape) == (expected, (3, 1))


def test_a_numpy_archive_holds_an_indicator_matrix(tmp_path):
    np.savez(tmp_path / "t.npz", X=np.eye(4), y=MATRIX)
    assert labels_of(albench.read(tmp_path / "t.npz", task="multilabel")) == NUMBERED


def test_a_column_of_zeros_is_a_tag_with_no_example(tmp_path):
    files = {"t.csv": "x,a,b\n.5,1,0\n1.5,0,0\n"}
    assert read(tmp_path, files, task="multilabel", target=["b", "a"]).classes == ["a", "b"]


_MOVED = "@relation 't: -C 3-weka.filters.unsupervised.attribute.Remove-R1-3'"


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"t.csv": "x,y\n.5,a;b\n1.5,b\n"}, {}, "--tag-separator ';'"),
        ({"t.csv": "x,y\n.5,a;News\n1.5,news\n"}, {"tag_separator": ";"}, "differ only in case"),
        ({"t.csv": "x,a,b,c\n.5,1,0,0\n1.5,0,2,1\n"}, _COLUMNS, "line 3, column 'b' is not 0 or 1"),
        ({"t.csv": "x,a,b,c\n.5,1,0,0\n1.5,1,,1\n"}, _COLUMNS, "line 3 is blank for some tags"),
        ({"t.csv": "x,a,b,c\n.5,1,0,0\n1.5,0,1,1\n"}, {}, "give --target once for each"),
        ({"t.arff": f"{_MOVED}\n{_ABC}{_X}@data\n{_SPARSE}"}, {}, "nothing says which"),
        ({"t.arff": f"@relation t\n{_X}@data\n1\n", "t.xml": _XML}, {}, "t.xml names the tag 'c'"),
        ({"t.arff": f"@relation t\n{_X}@data\n1\n", "t.xml": "<labels"}, {}, "t.xml.* is not XML"),
    ],
)
def test_a_file_that_allows_two_readings_is_refused(tmp_path, files, options, message):
    with pytest.raises(albench.InputError, match=message):
        read(tmp_path, files, task="multilabel", **options)


@given(
    st.lists(st.text("ab,;[]'\"\\é ", min_size=1).filter(lambda tag: tag == tag.strip())),
    st.sampled_from([None, ",", ";"]),
)
def test_a_cell_reads_back_as_its_tags(tags, separator):
    assert split_tags(spell_tags(tags, separator), separator) == tags


def test_the_command_line_takes_a_target_for_each_tag(cli):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["u", "v"])
    frame.assign(a=1 * (frame.u > 0), b=1 * (frame.v > 0)).to_csv("t.csv", index=False)
    words = "compare -d t.csv --task multilabel --target a --target b -s random --dry-run"
    assert "40 rows, 2 features, 2 tags" in cli(*words.split(), "--seeds", 1, "--budget", 11).output
