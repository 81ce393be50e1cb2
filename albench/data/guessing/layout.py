"""Finds the title rows and the header in the first rows of a grid of text."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions, listed
from albench.data.formats.table import plain_name
from albench.data.guessing.cells import GAPS

HEAD = 300
_NUMBERLIKE = re.compile(
    r"""['"(]?[-+−$€£]*\s?[.,]?\d[\d.,:/\s'’TZ+-]*([eE][-+]?\d+)?\s?[%$€£'")]?"""
)
#: One or two words, which may head a file's only column.
_NAME = re.compile(r"[\w-]{1,8}|[A-Za-z\d_-]+( [\w-]+)?|[a-zA-ZÀ-ӿ]+")


@dataclass(frozen=True)
class Layout:
    """``start`` is the first row after the titles. Each data row has ``width`` cells."""

    start: int
    header: bool
    width: int


def usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of cells, the widest of equals, and the share of rows that have it."""
    counts = Counter(map(len, rows))
    width = max(counts, key=lambda cells: (counts[cells], cells))
    return width, counts[width] / len(rows)


def find_layout(head: list[list[str]], options: ReadOptions) -> Layout:
    """``head`` holds the first rows that are not blank."""
    rows = [[cell.strip() for cell in row] for row in head]
    width, _ = usual_width(rows)
    start = 0 if options.skip_rows is not None else _first_full_row(rows, width)
    header = _is_header(rows[start], rows[start + 1 :], options)
    lone = all(sum(map(bool, row)) == 1 and not _numberlike("".join(row)) for row in rows[:start])
    if start and not header and not lone:
        # Those rows may be damaged data, which must be reported and not skipped.
        start, header = 0, _is_header(rows[0], rows[1:], options)
    if header and options.missing is None:
        _refuse_second_header(rows[start + 1 :])
    return Layout(start, header, width)


def _refuse_second_header(body: list[list[str]]) -> None:
    """A row of units or of further names has a word above every column of numbers."""
    above_numbers = [
        cell
        for cell, *below in islice(zip(*body[:30], strict=False), 2000)
        if len(below) >= 5 and sum(map(_numberlike, below)) > 0.8 * len(below)
    ]
    words = [cell for cell in above_numbers if cell.casefold() not in ("", *GAPS)]
    if len(words) > 1 and not any(_numberlike(word) or word[-1].isdigit() for word in words):
        raise InputError(
            f"the row below the header has words ({', '.join(words[:4])}) above its numbers. Keep "
            "one row of names, or name those words as gaps with --missing."
        )


def _first_full_row(rows: list[list[str]], width: int) -> int:
    filled = sorted(sum(map(bool, row)) for row in rows)[len(rows) // 2]
    used = max(max(i for i, cell in enumerate(row) if cell) + 1 for row in rows[len(rows) // 2 :])
    for position, row in enumerate(rows[:30]):
        comment = row[0].startswith("#") and len(row) != width
        if len(row) >= min(width, used) and sum(map(bool, row)) > filled / 2 and not comment:
            return position
    return 0


def _numberlike(cell: str) -> bool:
    return _NUMBERLIKE.fullmatch(cell) is not None


def _is_header(first: list[str], body: list[list[str]], options: ReadOptions) -> bool:
    if options.header is not None:
        return options.header
    named = [*listed(options.target), *listed(options.drop), *listed(options.cost)]
    words = {plain_name(name) for name in named if isinstance(name, str) and not _numberlike(name)}
    if words & set(map(plain_name, first)):
        return True
    if len(first) == 1 and not _NAME.fullmatch(first[0]):
        # The first of a column of texts or paths, unless numbers lie below it.
        return not _numberlike(first[0]) and bool(body) and _numberlike(body[0][0])
    gaps = {"", *GAPS, *(gap.casefold() for gap in listed(options.missing))}
    recurs, stands_out, numbers = False, False, 0
    for position, cell in enumerate(first[:2000]):
        below = [row[position] for row in body if position < len(row)]
        below = [value for value in below if value.casefold() not in gaps]
        if cell.casefold() in gaps or not below:
            continue
        if _numberlike(cell):
            numbers += 1
        elif sum(map(_numberlike, below)) > 0.8 * len(below):
            if not any(_numberlike(other) and "." in other for other in first):
                return True
            stands_out = True
        elif cell in below:
            recurs = True
        elif len(set(below)) <= len(below) / 5:
            stands_out = True
    counting = [cell for cell in first if cell.isdecimal()]
    if len(counting) >= max(2, len(first) - 2) and counting == list(map(str, range(len(counting)))):
        # pandas numbers the columns of an array in this way.
        return first not in body
    if recurs or (numbers and not stands_out):
        return False
    if numbers:
        raise InputError(
            f"cannot tell whether the first row ({', '.join(first[:4])}, …) is a header. "
            "Pass --header or --no-header."
        )
    return True
