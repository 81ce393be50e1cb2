"""What a user can say about a file. Whatever is left unsaid is worked out from the file."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from annotated_types import Ge

from albench.contracts.errors import InputError, suggest
from albench.contracts.target import TARGETS
from albench.data.encoding.choices import read_choices

Column = str | int
#: `Dataset`'s keywords that say how to split it, and the options that name their columns.
DIVIDING = {"test": "split_column", "groups": "group_column", "times": "time_column"}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy"),
    "label_case": ("keep", "fold"),
    "header": (True, False),
    "task": tuple(TARGETS),
}


@dataclass
class ReadOptions:
    target: Column | None = None
    drop: Column | Sequence[Column] = ()
    cost: Column | None = None
    text: Column | Sequence[Column] = ()
    encoding: str | None = None
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    skip_rows: Annotated[int, Ge(0)] | None = None
    missing: str | Sequence[str] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    sheet: Column | None = None
    label_case: Literal["keep", "fold"] | None = None
    task: Literal["classification", "regression"] | None = None
    split_column: Column | None = None
    group_column: Column | None = None
    time_column: Column | None = None
    embed: Any = None

    def __post_init__(self) -> None:
        read_choices(self.embed)
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be {' or '.join(map(repr, allowed))}.")
        if len(self.separator or " ") != 1 or self.separator in ('"', "\n", "\r"):
            raise InputError("the delimiter must be one character, or tab or space.")
        try:
            b"".decode(codecs.lookup(self.encoding or "utf-8").name)
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}. Try cp1252 or utf-16.") from None

    @property
    def separator(self) -> str | None:
        return _DELIMITERS.get(self.delimiter or "", self.delimiter)

    @property
    def no_features(self) -> list[Column]:
        """The columns that are named for another use, the target aside."""
        dividing = [getattr(self, option) for option in DIVIDING.values()]
        return [*listed(self.drop), *(one for one in [self.cost, *dividing] if one is not None)]

    def of_every_dataset(self) -> dict[str, Any]:
        """The options that hold for all data sets of a comparison, however each is read."""
        shared = {"task", "embed", *DIVIDING.values()}
        return {name: value for name, value in self.given().items() if name in shared}

    def given(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: value for name, value in values.items() if value not in (None, (), [])}


def checked_options(options: dict[str, Any]) -> ReadOptions:
    """The keywords of a call from Python, among which a slip gets a clear error."""
    known = [field.name for field in fields(ReadOptions)]
    for key in options.keys() - known:
        raise InputError(f"unknown reading option {key!r}. {suggest(key, known)}")
    return ReadOptions(**options)


def listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int) else list(given)
