"""Works out whether a column holds numbers, dates or text, and converts it."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions, listed
from albench.data.formats.table import Table

#: These are gaps in any column, in any case. A label is a gap only if it is one of the first six.
GAPS = (
    *("?", "na", "n/a", "nan", "#n/a", "null", "none", "-", "–", "—", ".", "<na>", "nat", "\\n"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)

_NUMBER = r"^[-+]?(([1-9]\d{{0,2}}({0}\d{{3}})+|\d+)({1}\d*)?|{1}\d+)([eE][-+]?\d+)?$"
_PATTERNS = {".": _NUMBER.format(",", r"\."), ",": _NUMBER.format(r"\.", ",")}
_TIDYING = [
    ("−", "-"),
    (r"^([-+(]?)[$€£¥]\s?", r"\1"),
    (r"[\s\x{a0}\x{202f}]?[$€£¥%]([-)]?)$", r"\1"),
    (r"[ '’\x{a0}\x{202f}](\d{3})", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
]
_FULL_WIDTH = r"^[-\d.,]*[！-～][-\d.,！-～]*$"
_TRUTH = ("false", "true")
_ISO_DATE = r"^\d{4}[-/.]\d{1,2}[-/.]\d{1,2}($|[ T])"
_SHORT_DATE = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](?:\d{4}|\d{2})(?:$|[ T])"
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\\.?"
_WORDED_DATE = rf"(?i)^(\w+, )?(\d{{1,2}}\.?[- ]{_MONTH}[- ]|{_MONTH} \d{{1,2}},? )\d{{2,4}}($| )"
_DATE = f"{_ISO_DATE}|{_SHORT_DATE}|{_WORDED_DATE}"
_TICKS_A_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
#: A column's first cells often settle a question, which spares a pass over all of them.
_HEAD = 1000
#: Among more values than this, two that differ only in case are not worth a notice.
_FEW_CATEGORIES = 50
#: Numbers that are stored as text are categories if they have no more different values than this.
_FEW_CODES = 20


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def repeats_much(column: Any) -> bool:
    """Whether a column is long, and its first cells suggest that it has few different ones."""
    return len(column) > 10 * _HEAD and len(column[:_HEAD].unique()) < _HEAD / 4


def cleaned(column: Any, options: ReadOptions, gaps: tuple[str, ...] = GAPS) -> Any:
    """Text without surrounding spaces and single quotes, and with gaps as nulls."""
    if repeats_much(column):
        coded = column.dictionary_encode()
        if 2 * len(coded.dictionary) < len(column):
            return cleaned(coded.dictionary, options, gaps).take(coded.indices)
    cells = pc.utf8_trim_whitespace(column)
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, "^'(.*)'$", r"\1")
    return _without_gaps(cells, options, gaps)


def declared_cells(column: Any, options: ReadOptions, gaps: tuple[str, ...] = ()) -> Any:
    """Text of a format that has its own mark for a gap, so that NA and none are words."""
    return _without_gaps(pc.utf8_trim_whitespace(column), options, gaps)


def _without_gaps(cells: Any, options: ReadOptions, gaps: tuple[str, ...]) -> Any:
    words = (
        gaps if options.missing is None else [str(gap).lower() for gap in listed(options.missing)]
    )
    return pc.if_else(pc.is_in(pc.utf8_lower(cells), pa.array(["", *words])), None, cells)


def _matches(cells: Any, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern)


def _all(mask: Any) -> bool:
    return bool(pc.all(mask).as_py())


def _parts(cells: Any) -> list[Any]:
    """The first cells, if any is filled, and then all cells, so that a test can fail early."""
    head = cells[:_HEAD]
    return [head, cells] if head.null_count < len(head) < len(cells) else [cells]


def _are_dates(cells: Any) -> bool:
    return all(_all(_matches(part, _DATE)) for part in _parts(cells))


def _tidied(cells: Any) -> Any:
    """Numbers without currency signs, per cent signs and spaces between thousands."""
    if not _matches(cells, r"[^-+\w.,]|-$").true_count:
        return cells
    if pc.any(wide := _matches(cells, _FULL_WIDTH)).as_py():
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in _TIDYING:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _marks(cells: Any) -> list[str]:
    """The decimal marks with which every cell is a number."""
    return [mark for mark, pattern in _PATTERNS.items() if _all(_matches(cells, pattern))]


class Converter:
    """Converts the columns of one table, whose other columns can settle what a comma means."""

    def __init__(self, table: Table, options: ReadOptions) -> None:
        self._table, self._options = table, options
        #: The converted columns that hold dates.
        self.dates: set[int] = set()
        #: What the user should be told about the converted columns.
        self.notes: list[str] = []
        typed = table.declared_text | table.number_cells.keys()
        heads = (
            column[:_HEAD]
            for position, column in enumerate(table.columns[:200])
            if is_text(column) and position not in typed
        )
        shown = {"".join(_marks(_tidied(cleaned(head, options)))) for head in heads} & {".", ","}
        if any(position < 200 for position in table.parsed):
            shown.add(".")
        self._decimal = options.decimal or (shown.pop() if len(shown) == 1 else None)
        if self._decimal is not None:
            table.conventions["decimal"] = self._decimal
        self._may_have_commas = self._decimal == "," or (
            self._decimal is None and table.delimiter == ";"
        )

    def feature(self, position: int, as_text: bool = False) -> Any:
        """As `convert`, but codes that are stored as text stay text, and odd cells become gaps."""
        if not as_text and position in self._table.declared_text:
            as_text = not self._spells_values(self._table.column(position))
        return self.convert(position, as_text, odd_cells_are_gaps=True)

    def _spells_values(self, column: Any) -> bool:
        """Whether a column that is stored as text holds dates, or numbers that are not codes."""
        cells = cleaned(column, self._options).drop_null()
        if _are_dates(cells):
            return True
        if not _marks(_tidied(cells[:100])) or not _marks(_tidied(distinct := cells.unique())):
            return False
        varied = len(distinct) > min(_FEW_CODES, len(cells) / 2)
        padded = pc.any(_matches(distinct, r"^0\d")).as_py()
        return bool(self._options.decimal or (varied and not padded))

    def convert(
        self, position: int, as_text: bool = False, odd_cells_are_gaps: bool = False
    ) -> Any:
        """A float array, with dates as days since 1970, or a pandas Categorical."""
        column = self._table.column(position)
        kind = column.type
        if pa.types.is_nested(kind) or "binary" in str(kind):
            held = "lists that are not vectors of one length" if "list" in str(kind) else kind
            raise InputError(
                f"{self._table.title(position)} holds {held}. Leave it out with --drop."
            )
        if as_text or pa.types.is_dictionary(kind) or pa.types.is_time(kind):
            declared = pa.types.is_dictionary(kind) or position in self._table.declared_text
            tidy = declared_cells if declared else cleaned
            cells = tidy(column.cast(pa.large_string()), self._options)
            return self._categories(cells, position, exact=True)
        if pa.types.is_temporal(kind):
            if not pa.types.is_duration(kind):
                self.dates.add(position)
            column = column.cast(pa.timestamp("ms")) if pa.types.is_date(kind) else column
            return _floats(column.cast(pa.int64())) / _TICKS_A_DAY[column.type.unit]
        if not is_text(column):
            return self._without_named_gaps(_floats(column))
        if (values := self._plain_numbers(column, position)) is not None:
            return values
        cells = cleaned(column, self._options)
        values = self._numbers_or_dates(cells, position, odd_cells_are_gaps)
        if values is None:
            odd = self._odd_cells(cells, position, odd_cells_are_gaps)
            if odd is not None:
                values = self._numbers_or_dates(pc.if_else(odd, None, cells), position, True)
        return self._categories(cells, position, exact=False) if values is None else values

    def _plain_numbers(self, column: Any, position: int) -> Any:
        """As `numbers` of the cleaned cells, or None if more than its first gaps needs cleaning."""
        typed = position in self._table.number_cells
        if typed or self._may_have_commas or self._options.missing is not None:
            return None
        head = column[:_HEAD]
        are_gaps = cleaned(head, self._options).is_null()
        if _as_floats(head.filter(pc.invert(are_gaps))) is None:
            return None
        if are_gaps.true_count:
            column = pc.if_else(pc.is_in(column, head.filter(are_gaps)), None, column)
        return _as_floats(column)

    def _numbers_or_dates(self, cells: Any, position: int, odd_cells_are_gaps: bool) -> Any:
        values = self._mixed_numbers(cells, position)
        return self._dates(cells, position, odd_cells_are_gaps) if values is None else values

    def _without_named_gaps(self, values: Any) -> Any:
        """A number can mark a gap too, as in --missing -999."""
        marks = pd.to_numeric(listed(self._options.missing), errors="coerce")
        return np.where(np.isin(values, marks), np.nan, values) if len(marks) else values

    def _mixed_numbers(self, cells: Any, position: int) -> Any:
        """As `numbers`, but a cell that the format declares as a number is never read again."""
        if position not in self._table.number_cells:
            return self.numbers(cells, position)
        declared = pc.is_in(cells, self._table.number_cells[position])
        others = self.numbers(pc.if_else(declared, None, cells), position)
        if others is None:
            return None
        return np.where(declared, _floats(pc.if_else(declared, cells, None)), others)

    def _categories(self, cells: Any, position: int, exact: bool) -> Any:
        """Case and runs of spaces make no new category, unless the spellings are ``exact``."""
        encoded = cells.dictionary_encode()
        spellings = encoded.dictionary
        lower = pc.utf8_normalize(pc.utf8_lower(spellings), "NFKC")
        names = pc.replace_substring_regex(lower, r"\s+", " ").to_pandas()
        repeats = names.duplicated().to_numpy()
        # In short codes, such as the genotypes AA and Aa, the case is what tells them apart.
        if repeats.any() and (exact or (names[repeats].str.len() <= 2).all()):
            names = spellings.to_pandas().str.normalize("NFC")
        elif repeats.any() and len(names) <= _FEW_CATEGORIES:
            one, other, *_ = spellings.filter((names == names[repeats.argmax()]).to_numpy())
            self.notes.append(
                f"in {self._table.title(position)}, {one.as_py()!r} and {other.as_py()!r} are "
                "taken for one value. To keep them apart, name the column with --text"
            )
        return pd.Categorical(names).take(encoded.indices.fill_null(-1).to_numpy(), allow_fill=True)

    def numbers(self, cells: Any, position: int) -> Any:
        """The cells as floats, or None if any is not a number."""
        castable = not self._may_have_commas or cells.null_count == len(cells)
        if castable and (values := _as_floats(cells)) is not None:
            return values
        head, truth = cells[:_HEAD].drop_null(), pa.array(_TRUTH)
        if all(_all(pc.is_in(pc.utf8_lower(part.drop_null()), truth)) for part in _parts(cells)):
            return _floats(pc.equal(pc.utf8_lower(cells), "true"))
        if len(head) and not _marks(_tidied(head)):
            return None
        tidy = _tidied(cells)
        marks = _marks(tidy)
        if not marks:
            return None
        mark = marks[0] if len(marks) == 1 else self._decimal or self._likely_mark(tidy, position)
        tidy = pc.replace_substring(tidy, ",."[mark == ","], "")
        values = _floats(pc.utf8_ltrim(pc.replace_substring(tidy, ",", "."), "+"))
        return values / np.where(_floats(pc.match_substring(cells, "%")) == 1, 100, 1)

    def _likely_mark(self, cells: Any, position: int) -> str:
        """For numbers such as 1,234 and 1.234, when nothing else in the file shows the mark."""
        marked = _matches(cells, "[.,]")
        # Files with semicolons come from places where a point may stand between thousands.
        only_fractions = _all(marked) and self._table.delimiter != ";"
        if pc.any(_matches(cells, ",")).as_py() or (marked.true_count and not only_fractions):
            raise self._error(cells, marked, position, "can be read in two ways", _SAY_DECIMAL)
        return "."

    def _dates(self, cells: Any, position: int, odd_cells_are_gaps: bool) -> Any:
        if not _are_dates(cells):
            return None
        self.dates.add(position)
        codes, distinct = pd.factorize(cells.to_pandas())
        short = [found.groups() for text in distinct if (found := re.match(_SHORT_DATE, text))]
        order = self._options.date_order
        if short and order is None:
            day_first = any(int(first) > 12 or mark == "." for first, mark, _ in short)
            month_first = any(int(second) > 12 for _, _, second in short)
            if day_first == month_first:
                mask, fix = _matches(cells, _SHORT_DATE), "Pass --date-order dmy or mdy, or --text."
                raise self._error(cells, mask, position, "is a date of unclear order", fix)
            order = self._table.conventions["date_order"] = "dmy" if day_first else "mdy"
        dates = pd.Series(pd.to_datetime(distinct, format="ISO8601", utc=True, errors="coerce"))
        if (rest := dates.isna().to_numpy()).any():
            others = pd.to_datetime(
                distinct[rest], format="mixed", dayfirst=order == "dmy", utc=True, errors="coerce"
            )
            days = _days(dates)
            days[rest] = _days(pd.Series(others))
        else:
            days = _days(dates)
        values = np.append(days, np.nan)[codes]
        if (wrong := np.isnan(values) & (codes >= 0)).any():
            allowed = odd_cells_are_gaps and wrong.mean() <= 0.2
            self._report_odd(cells, pa.array(wrong), position, "is not a date", allowed)
        return values

    def _odd_cells(self, cells: Any, position: int, allowed: bool) -> Any:
        """A mask of the few words among numbers or dates, or None if there are none or many.

        They would turn the whole column into categories. Among whole numbers and dates they are
        usual, as the volume 3-4 or the page e0412. Among measurements they are a mistake.

        Raises:
            InputError: If they are not ``allowed``, or lie among measurements.
        """
        distinct = cells.unique().drop_null()
        if len(distinct) <= 5:
            return None
        tidy = _tidied(distinct)
        fits = [(_matches(tidy, pattern), "number") for pattern in _PATTERNS.values()]
        fits.append((_matches(distinct, _DATE), "date"))
        mask, kind = max(fits, key=lambda fit: fit[0].true_count)
        either = pc.or_(fits[0][0], fits[1][0]) if kind == "number" else mask
        if either.true_count < 0.8 * len(distinct) or not mask.false_count:
            return None
        words = distinct.filter(pc.invert(mask))
        odd, fault = pc.is_in(cells, words), f"is not a {kind} like the others"
        usual = kind == "date" or _matches(tidy, r"^\d+$").true_count > len(distinct) / 2
        repeats_header = self._table.names[position] in words.to_pylist()
        self._report_odd(cells, odd, position, fault, allowed and usual and not repeats_header)
        return odd

    def _report_odd(self, cells: Any, odd: Any, position: int, fault: str, allowed: bool) -> None:
        if not allowed:
            raise self._error(cells, odd, position, fault, _SAY_TEXT)
        self.notes.append(
            f"{self._first(cells, odd, position)} {fault}. Such cells ({odd.true_count:,}) count "
            "as gaps, unless you name the column with --text"
        )

    def _first(self, cells: Any, mask: Any, position: int) -> str:
        """The place and the value of the first cell in a mask."""
        row = pc.index(mask, True).as_py()
        where = f"{self._table.place(row)}, {self._table.title(position)}"
        return f"{where}: {str(cells[row].as_py())[:40]!r}"

    def _error(self, cells: Any, mask: Any, position: int, fault: str, fix: str) -> InputError:
        return InputError(f"{self._first(cells, mask, position)} {fault}. {fix}")


_SAY_DECIMAL = "Pass --decimal , or --decimal . to say which mark starts the fraction."
_SAY_TEXT = "Fix it, declare it missing with --missing, or pass the column to --text or --drop."


def _floats(column: Any) -> Any:
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _as_floats(cells: Any) -> Any:
    """Text as floats, or None. Arrow goes on after a cell that is not a number, and slowly."""
    try:
        return [_floats(part) for part in _parts(cells)][-1]
    except pa.ArrowInvalid:
        return None


def _days(dates: Any) -> Any:
    days = (dates - pd.Timestamp(0, unit="s", tz="UTC")) / np.timedelta64(1, "D")
    return days.to_numpy(np.float64, copy=True)
