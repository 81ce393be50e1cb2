"""Whatever a parser is given, it gives a value or an InputError."""

import json
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import albench
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.guessing.cells import Converter
from albench.data.guessing.labels import read_labels
from albench.data.guessing.layout import find_layout
from albench.registry.specs import Spec, parse
from albench.registry.sweeps import MAX_VARIANTS, variants

# pandas 2 warns where it drops a time zone such as EST.
pytestmark = pytest.mark.filterwarnings("error", "ignore:Parsed string")


def joined(pieces, most=6):
    """Text of pieces that mean something to a parser, with any character now and then."""
    piece = st.sampled_from(pieces)
    return st.lists(
        st.one_of(piece, piece, piece, st.characters(codec="utf-8")), max_size=most
    ).map("".join)


NUMBERS = joined([*"0159.,-+e%$()' −²٣", "000", "999", "9" * 30, "inf", "NA", "true"])
DATES = st.builds(
    "{}{}".format,
    st.from_regex(
        r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2} (May|sept\.?) [0-9]{2,4}",
        fullmatch=True,
    ),
    st.sampled_from(["", " 25:61", "T10:00Z", " 10:00+99:00", " 1:05 PM", " 10:00 EST", " 9" * 9]),
)
CELLS = NUMBERS | DATES | st.sampled_from(["", "a", "A", "1", "1.5", "1,234", '"', "#"])
COLUMNS = st.one_of(st.lists(cells, min_size=1, max_size=7) for cells in (NUMBERS, DATES, CELLS))
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "decimal": st.sampled_from(".,"),
        "date_order": st.sampled_from(["dmy", "mdy"]),
        "header": st.booleans(),
        "skip_rows": st.integers(0, 2),
        "missing": st.sampled_from(["a", ["1", "?"]]),
        "label_case": st.sampled_from(["keep", "fold"]),
        "task": st.sampled_from(["classification", "regression"]),
    },
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | CELLS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def survives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzing")

    def read(name, content, options):
        (folder / name).write_bytes(content.encode())
        try:
            dataset = albench.read(folder / name, **options)
        except albench.InputError as error:
            # That is the last resort for a library's complaint, and would hide a slip of ours.
            if "it cannot be read" in str(error):
                raise
        else:
            assert dataset.X.shape[0] == len(dataset.y)

    return read


@given(COLUMNS, OPTIONS, st.booleans())
def test_any_cells(cells, options, declared):
    table = Table(["x"], None, [pa.array(cells)], declared_text={0} if declared else set())
    with suppress(albench.InputError):
        assert len(Converter(table, ReadOptions(**options)).feature(0)) == len(cells)
    with suppress(albench.InputError):
        assert len(read_labels(table.column(0), ReadOptions(**options), declared)) == len(cells)


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=5),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["-{}", "({})", "{}-", "−{}"]),
    st.sampled_from(["{}", "${}", "{} €", "{}%"]),
)
def test_an_amount_has_its_value_in_any_spelling(cents, marks, negative, unit):
    plain = [
        unit.format(f"{abs(c) / 100:,.2f}".translate(str.maketrans(",.", marks))) for c in cents
    ]
    cells = [negative.format(text) if c < 0 else text for text, c in zip(plain, cents, strict=True)]
    values = Converter(Table(["x"], None, [pa.array(cells)]), ReadOptions()).convert(0)
    assert values == pytest.approx(np.array(cents) / (10_000 if "%" in unit else 100), rel=1e-14)


@given(st.lists(st.lists(CELLS, min_size=1, max_size=4), max_size=6), OPTIONS)
def test_any_layout(rows, options):
    head = [row for row in [*rows, ["a"]] if any(map(str.strip, row))]
    with suppress(albench.InputError):
        assert 0 <= find_layout(head, ReadOptions(**options)).start < len(head)


@given(
    st.integers(1, 3).flatmap(
        lambda n: st.lists(st.lists(CELLS, min_size=n, max_size=n), max_size=6)
    ),
    st.sampled_from(",;\t "),
    joined([*',;\t\n\r" a1#']),
    OPTIONS,
)
def test_any_delimited_text(survives, rows, delimiter, start, options):
    lines = [delimiter.join([*row, str(i % 2)]) for i, row in enumerate(rows)]
    survives("t.csv", start + "\n".join(lines), options)


@given(
    st.lists(st.dictionaries(st.sampled_from(["a", "b", "data"]), JSON), max_size=4),
    st.booleans(),
    OPTIONS,
)
def test_any_json(survives, records, labelled, options):
    rows = [{**record, "y": i % 2} for i, record in enumerate(records)] if labelled else records
    survives("t.json", json.dumps(rows), options)


@given(
    st.sampled_from(["real", "string", "date", "date yyyy", "date 'd d'", "{a,1,b}", "{}"])
    | joined([*"{}',a %", "date ", "yy", "MMM"]),
    st.lists(joined([*"{}',?01a %\\", "1970", "1e999"], 3), max_size=3),
    st.sampled_from(["{},{}", "{{0 {}, 1 {}}}"]),
    OPTIONS,
)
def test_any_arff(survives, kind, cells, row, options):
    rows = "\n".join(row.format(cell, i % 2) for i, cell in enumerate(cells))
    survives("t.arff", f"@attribute x {kind}\n@attribute y {{0,1}}\n@data\n{rows}", options)


@given(
    st.lists(joined([*" :?#,-01", " 1:2", " 0:1", " qid:3", "9" * 20, " 2:nan"]), max_size=3),
    OPTIONS,
)
def test_any_libsvm(survives, lines, options):
    survives("t.svm", "\n".join(f"{i % 2}{line}" for i, line in enumerate(lines)), options)


@given(
    joined(
        [*"()[]{},=*-+'\"\\:. \n\0a1", "a(", "b=", "sweep(", "1j", "lambda", "f'", "9" * 400], 10
    )
    | st.recursive(
        joined([*"a1-'\\.", "1j", "None", "{}", "{[]}", "'\\d'"], 2),
        lambda inner: st.builds(
            str.format,
            st.sampled_from(["a({})", "a(b={})", "sweep({})", "a(sweep({}))", "[{}]", "({},)"]),
            st.lists(inner, max_size=3).map(", ".join),
        ),
    )
)
def test_any_spec(text):
    with suppress(albench.InputError):
        found = variants(parse(text))
        assert 1 <= len(found) <= MAX_VARIANTS
        assert all(isinstance(one, Spec) for one in found)


@pytest.mark.parametrize(
    "text",
    [
        "a(" * 190 + ")" * 190,
        "a(" + "-" * 4000 + "1)",
        "a(" + "9" * 4500 + ")",
        "a(" + "9" * 400 + "+1j)",
        "a(" + "b." * 2000 + "c)",
        "sweep(" + "a(sweep(1,2,3,4,5,6,7,8,9), sweep(1,2,3,4,5,6,7,8,9))," * 20 + ")",
    ],
    ids=range(6),
)
def test_an_enormous_spec(text):
    with suppress(albench.InputError):
        assert len(variants(parse(text))) <= MAX_VARIANTS
