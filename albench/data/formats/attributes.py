"""The words of an ARFF file, and the attributes that its header declares."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from albench.contracts.errors import InputError

_TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"  # quoted
    | %.* | [{}] | [^\s,{}%]+                # a comment, a brace or a word
    | (?<=,)(?=\s*,)                         # an empty value""",
    re.VERBOSE,
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
#: The letters of Java's date patterns, as strptime has them. A run of one letter counts as one.
_DATE_FIELDS = {
    "yy": "%y",
    "y": "%Y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "D": "%j",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "a": "%p",
    "m": "%M",
    "s": "%S",
    "SSS": "%f",
    "Z": "%z",
    "X": "%z",
    "z": "%Z",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def tokens(line: str) -> list[str]:
    """A line's words, with their quotes and without its comment. Commas count as spaces."""
    found = _TOKEN.findall(line)
    return found[:-1] if found and found[-1].startswith("%") else found


def unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token
    if len(token) < 2 or token[-1] != token[0]:
        raise InputError(f"the quote in {token[:40]} is not closed")
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


@dataclass
class Attribute:
    """One column.

    Attributes:
        expected: What each value must be, in words.
        parse: From a value's text to what is stored, which for a level is its number.
        omitted: What is stored for a value that a sparse row leaves out.
    """

    name: str
    expected: str
    stored_as: Any
    parse: Callable[[str], Any]
    omitted: Any = 0
    levels: list[str] | None = None

    def value(self, token: str) -> Any:
        if token in ("?", ""):
            return None
        try:
            return self.parse(unquoted(token) if token[0] in "'\"" else token)
        except InputError:
            raise
        except (ValueError, KeyError, OverflowError, re.error):
            raise InputError(
                f"{token[:40]} is not {self.expected}, as {self.name!r} is declared"
            ) from None

    def column(self, values: Any) -> Any:
        array = pa.array(values, self.stored_as)
        if self.levels is None:
            return array
        return pa.DictionaryArray.from_arrays(array, pa.array(self.levels, pa.string()))


def declared(words: list[str]) -> Attribute:
    """The attribute that the words after @attribute declare."""
    if len(words) < 2:
        raise InputError("an attribute needs a name and a type")
    name, kind, rest = unquoted(words[0]), words[1].lower(), words[2:]
    if kind in ("numeric", "real", "integer"):  # Weka ignores a range after the type.
        return Attribute(name, "a number", pa.float64(), float)
    if kind == "string":
        return Attribute(name, "text", pa.large_string(), str, omitted=None)
    if kind == "date":
        pattern = unquoted(rest[0]) if rest else None
        expected = f"a date of the form {pattern or 'yyyy-MM-ddTHH:mm:ss'}"
        return Attribute(name, expected, pa.timestamp("us"), _date_parser(pattern), _EPOCH)
    if kind == "{" and "}" in rest:
        levels = list(dict.fromkeys(unquoted(word) for word in rest[: rest.index("}")] if word))
        codes = {level: code for code, level in enumerate(levels)}
        expected = f"one of {', '.join(levels):.80}"
        return Attribute(
            name, expected, pa.int32(), codes.__getitem__, 0 if levels else None, levels
        )
    raise InputError(f"the type of {name!r} is not numeric, string, date or {{levels}}")


def _date_parser(pattern: str | None) -> Callable[[str], datetime]:
    def translated(match: re.Match[str]) -> str:
        run, letter = match[0], match["letter"]
        if letter is None:
            return (run[1:-1] or "'" if run[0] == "'" else run).replace("%", "%%")
        if run not in _DATE_FIELDS and letter not in _DATE_FIELDS:
            raise InputError(f"{run} in the date format {pattern} is not read")
        return _DATE_FIELDS.get(run) or _DATE_FIELDS[letter]

    form = re.sub(r"'[^']*'|(?P<letter>[A-Za-z])(?P=letter)*|%", translated, pattern or "")

    def parse(text: str) -> datetime:
        date = datetime.strptime(text, form) if form else datetime.fromisoformat(text)
        return date.astimezone(UTC) if date.tzinfo else date

    return parse
