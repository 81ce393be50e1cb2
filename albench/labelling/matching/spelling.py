"""Which cells hold the same value, once a spreadsheet may have respelt them.

A spreadsheet drops leading zeros and seconds, rounds long fractions, and writes numbers and dates
in the way of its locale. So a cell that is a number or a date stands for a span of values: all that
would be written like it. Two cells are alike if the value of either lies in the span of the other.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from albench.contracts.arrays import Floats, Ints

_GAPS = pa.array(["?", "na", "n/a", "nan", "#n/a", "null", "none", "<na>", "nat"])
_TRUTH = pa.array(["true", "false"])
#: A spreadsheet cuts longer texts.
_LONGEST = 32_000
#: A number with fewer digits is taken as exact. Otherwise 7 would pass for 7.3.
_ROUNDED_DIGITS = 6
_EXACT_DIGITS = 15
_DAYS_BEFORE_1970 = 25_569

#: Spaces, and the codes such as _x000D_ that stand in a workbook for what XML cannot hold.
_BLANKS = r"((_x005F)?_x[0-9A-Fa-f]{4}_|[\s\x00-\x1f\x{FFFE}\x{FFFF}])+"
_NUMBER = r"^[-+]?(([1-9]\d{{0,2}}({0}\d{{3}})+|\d+)({1}\d*)?|{1}\d+)([eE][-+]?\d{{1,3}})?%?$"
_WITH_POINT, _WITH_COMMA = _NUMBER.format(",", r"\."), _NUMBER.format(r"\.", ",")
_PARTS = r"^[-+]?(?P<whole>\d*)\.?(?P<fraction>\d*)[eE]?\+?(?P<exponent>-?\d*)$"
_YEAR_FIRST = r"^\d{4}[-/.]\d{1,2}[-/.]\d{1,2}($|[ T])"
_YEAR_LAST = r"^(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})($|[ T])"
_WORDED = r"(?i)^(\w+, )?(\d{1,2}\.?[- ][a-z]{3,9}\.?[- ]|[a-z]{3,9}\.? \d{1,2},? )\d{2,4}($| )"
#: A whole number with more digits than a spreadsheet keeps, so none has rounded it.
_UNROUNDED = r"^[1-9]\d{14,}[1-9]0*$"
#: How the months' names start in English, German, Dutch, French, Italian, Spanish and Portuguese.
_MONTHS = (
    *("jan|gen|ene", "f[eé][bv]", "m[aä]r|mr[zt]", "a[bpv]r", "ma[giy]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|aoû|ago", "se[pt]", "o[cktu]t", "nov", "d[eéi][cz]"),
)
_MONTH, _YEAR = f"({'|'.join(_MONTHS)})", r"((19|20)\d\d)"
#: Codes that a spreadsheet takes for a day or a month, such as 3-4 or SEPT2, and how it shows them.
_CODE = rf"(?i)^((\d\d?|{_YEAR})[-/.](\d\d?|{_YEAR})|{_MONTH}[a-z]{{0,6}}[- ]?\d\d?)$"
_SHOWN_DAY = rf"(?i)^(\d\d?\.?[- ]{_MONTH}[a-z]?\.?|{_MONTH}[a-z]?\.?[- ]\d\d)$"


def as_text(column: Any) -> Any:
    """An Arrow column as text, with an empty text for a null and a digest for bytes."""
    if pa.types.is_nested(column.type) or "binary" in str(column.type):
        cells = [None if cell is None else _spelt(cell) for cell in column.to_pylist()]
        column = pa.array(cells, pa.large_string())
    return column.cast(pa.large_string()).fill_null("")


def _spelt(cell: Any) -> str:
    return f"sha256:{hashlib.sha256(cell).hexdigest()[:16]}" if type(cell) is bytes else str(cell)


def alike_in_step(first: Any, second: Any) -> Any:
    """For two columns of text of one length, whether the two cells of each row are alike."""
    first, second = first.dictionary_encode(), second.dictionary_encode()
    alike = alike_pairs(first.dictionary, second.dictionary)
    return np.asarray(alike[first.indices.to_numpy(), second.indices.to_numpy()]).ravel()


@dataclass
class _Spans:
    """Readings of cells: the position of each, its value, and the values that it may stand for."""

    cells: Ints
    values: Floats
    low: Floats
    high: Floats


def alike_pairs(first: Any, second: Any) -> Any:
    """A matrix that is true for each pair of alike cells, of two lists of distinct texts."""
    first, second = _tidy(first), _tidy(second)
    same = pc.index_in(second, first).fill_null(-1).to_numpy()
    # Tidying can make distinct texts equal. Each then gets the pairs of the first of them.
    leader = pc.index_in(first, first).to_numpy()
    pairs = [(same[same >= 0], np.flatnonzero(same >= 0))]
    for read, one, other in _readings(first, second):
        if len((ours := read(one)).cells):
            theirs = read(other)
            pairs += [_within(ours, theirs), _within(theirs, ours)[::-1]]
    for changed in (_turned_to_dates, _turned_to_serials):
        pairs += [changed(first, second), changed(second, first)[::-1]]
    rows, columns = (np.concatenate(side) for side in zip(*pairs, strict=True))
    shape = len(first), len(second)
    from scipy import sparse

    found = sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape)
    return found[leader]


def _readings(first: Any, second: Any) -> list[tuple[Any, Any, Any]]:
    """Each way to read cells, with the two lists that are to be compared in that way."""
    long = [pc.match_substring_regex(cells, _UNROUNDED) for cells in (first, second)]
    if not (long[0].true_count and long[1].true_count):
        return [(_numbers, first, second), (_dates, first, second)]
    # Two long IDs may be equal as floats, but are alike only if their digits are the same.
    short = pc.if_else(long[0], "", first), pc.if_else(long[1], "", second)
    return [(_numbers, short[0], second), (_numbers, first, short[1]), (_dates, first, second)]


def _turned_to_dates(codes: Any, dates: Any) -> tuple[Ints, Ints]:
    """The pairs of a code such as 3-4, and a date such as 4-Mar that a spreadsheet makes of it."""
    typed = _months_and_numbers(codes, f"{_CODE}|{_SHOWN_DAY}")
    if not len(typed.cells):
        return typed.cells, typed.cells
    whole = _dates(dates)
    days = pd.DatetimeIndex(whole.values.astype("M8[s]"))
    month, first = days.month.to_numpy() * 100.0, days.day == 1
    # A day gets the current year, and a month with its year gets the first day.
    keys = np.append(month + days.day, (month + days.year % 100)[first])
    shown = _Spans(np.append(whole.cells, whole.cells[first]), keys, keys, keys)
    return _within(typed, _joined([shown, _months_and_numbers(dates, _SHOWN_DAY)]))


def _turned_to_serials(dates: Any, numbers: Any) -> tuple[Ints, Ints]:
    """The pairs of a date, and the count of days since 1900 that a spreadsheet keeps for it."""
    if not len((written := _dates(dates)).cells):
        return written.cells, written.cells
    days = _numbers(numbers)
    seconds = np.round((days.values - _DAYS_BEFORE_1970) * 86_400)
    return _within(written, _Spans(days.cells, seconds, seconds, seconds))


def _months_and_numbers(cells: Any, pattern: str) -> _Spans:
    """Each reading of the cells that fit, as 100 times a month plus a day or a year's end."""
    places, readings = np.flatnonzero(_matches(cells, pattern)), []
    for place, text in zip(places, cells.take(places).to_pylist(), strict=True):
        numbers = list(map(int, re.findall(r"\d+", text)))
        named = [n for n, name in enumerate(_MONTHS, 1) if re.match(rf"(?i)[\d. -]*({name})", text)]
        orders = [(named[0], numbers[0])] if named else [numbers, numbers[::-1]]
        readings += [(place, 100 * month + other % 100) for month, other in orders]
    places, keys = np.array(readings, np.intp).reshape(-1, 2).T
    return _Spans(places, *[keys.astype(np.float64)] * 3)


def _within(spans: _Spans, points: _Spans) -> tuple[Ints, Ints]:
    """The pairs of cells in which the second's value lies in the first's span."""
    order = np.argsort(points.values)
    ascending = points.values[order]
    starts = np.searchsorted(ascending, spans.low, "left")
    sizes = np.searchsorted(ascending, spans.high, "right") - starts
    places = np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.repeat(spans.cells, sizes), points.cells[order[places]]


def _tidy(cells: Any) -> Any:
    """Without what is invisible, or only marks a cell as text. Gaps become empty."""
    cells = pc.utf8_normalize(pc.utf8_slice_codeunits(cells, 0, _LONGEST), "NFKC")
    cells = pc.replace_substring_regex(cells, _BLANKS, " ")
    cells = pc.utf8_trim(cells, " '")
    cells = pc.replace_substring_regex(cells, r"^0+(\d{16,})$", r"\1")
    lower = pc.utf8_lower(cells)
    cells = pc.if_else(pc.is_in(lower, _TRUTH), lower, cells)
    return pc.if_else(pc.is_in(lower, _GAPS), "", cells)


def _matches(cells: Any, pattern: str) -> Any:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def _numbers(cells: Any) -> _Spans:
    cells = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), "[ '’$€£¥]", "")
    cells = pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    point, comma = _matches(cells, _WITH_POINT), _matches(cells, _WITH_COMMA)
    # 1,234 fits both ways. The other cells of its column say which is meant, or both are kept.
    only_point, only_comma = (point & ~comma).any(), (comma & ~point).any()
    readings = []
    if only_point or not only_comma:
        readings.append((point, pc.replace_substring(cells, ",", "")))
    if only_comma or (not only_point and _matches(cells, "[.,]").any()):
        swapped = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
        readings.append((comma, swapped))
    return _joined([_number_spans(text.filter(fits), fits.nonzero()[0]) for fits, text in readings])


def _number_spans(text: Any, cells: Ints) -> _Spans:
    unit = np.where(_matches(text, "%"), 0.01, 1)
    text = pc.utf8_trim(text, "+%")
    values = text.cast(pa.float64()).to_numpy() * unit
    parts = pc.extract_regex(text, _PARTS)
    whole, fraction, exponent = (parts.field(name) for name in ("whole", "fraction", "exponent"))
    nothing = pa.scalar("", whole.type)
    digits = pc.utf8_length(
        pc.utf8_ltrim(pc.binary_join_element_wise(whole, fraction, nothing), "0")
    )
    digits, decimals = digits.to_numpy(), pc.utf8_length(fraction).to_numpy()
    scientific = _matches(exponent, ".")
    power = pc.if_else(scientific, exponent, "0").cast(pa.int64()).to_numpy()
    rounded = np.where(scientific, digits >= 3, (digits >= _ROUNDED_DIGITS) & (decimals > 0))
    with np.errstate(over="ignore", invalid="ignore"):
        half_a_digit = np.where(rounded, 0.5 * unit * 10.0 ** (power - decimals), 0)
        inexact = (digits > _EXACT_DIGITS) | (values != np.round(values))
        reach = np.maximum(half_a_digit, np.abs(values) * 1e-14 * inexact)
        finite = np.isfinite(values + reach)
        return _Spans(
            cells[finite], values[finite], (values - reach)[finite], (values + reach)[finite]
        )


def _dates(cells: Any) -> _Spans:
    year_last = _matches(cells, _YEAR_LAST)
    plain = _matches(cells, _YEAR_FIRST) | _matches(cells, _WORDED)
    readings = [_date_spans(cells.filter(plain), plain.nonzero()[0])]
    if year_last.any():
        # As with numbers, the column's other cells say whether the day comes first.
        day_first = _matches(cells, r"^(1[3-9]|[23]\d)[-/.]")[year_last].any()
        month_first = _matches(cells, r"^\d+[-/.](1[3-9]|[23]\d)[-/.]")[year_last].any()
        orders = {r"\3-\2-\1\4": day_first or not month_first}
        orders[r"\3-\1-\2\4"] = month_first or not day_first
        for order in filter(orders.get, orders):
            text = pc.replace_substring_regex(cells.filter(year_last), _YEAR_LAST, order)
            for century in ("20", "19") if _matches(text, r"^\d\d-").any() else ("",):
                whole = pc.replace_substring_regex(text, r"^(\d\d-.*)", century + r"\1")
                readings.append(_date_spans(whole, year_last.nonzero()[0]))
    return _joined(readings)


def _date_spans(text: Any, cells: Ints) -> _Spans:
    written = text.to_pandas()
    seconds = np.full(len(text), np.nan)
    for form in ("ISO8601", "mixed"):
        if (left := np.isnan(seconds)).any():
            dates = pd.to_datetime(written[left], format=form, utc=True, errors="coerce")
            seconds[left] = dates.dt.tz_convert(None).to_numpy("M8[ms]").astype(np.float64) / 1000
            seconds[np.flatnonzero(left)[dates.isna().to_numpy()]] = np.nan
    has_seconds = _matches(text, r"\d:\d\d:\d\d")
    before = np.where(has_seconds & ~_matches(text, r":\d\d[.,]\d"), 0.5, 0)
    after = np.where(_matches(text, r"\d:\d\d") & ~has_seconds, 59.999, 1.998 * before)
    valid = ~np.isnan(seconds)
    return _Spans(cells[valid], seconds[valid], (seconds - before)[valid], (seconds + after)[valid])


def _joined(parts: list[_Spans]) -> _Spans:
    fields = zip(*((part.cells, part.values, part.low, part.high) for part in parts), strict=True)
    return _Spans(*map(np.concatenate, fields))
