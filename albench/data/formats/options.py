"""The reading options, as the readers use them. `albench.options` declares them."""

import codecs
from dataclasses import dataclass
from typing import Any

from albench import defaults
from albench.contracts.errors import InputError, suggest
from albench.contracts.target import Target
from albench.data.encoding.choices import read_choices
from albench.options import OPTIONS, READING, ReadKeywords, plain
from albench.options import Column as Column
from albench.targets import target_for
from albench.targets.reading import MULTI_LABEL

#: `Dataset`'s keywords that say how to split it, and the options that name their columns.
DIVIDING = {"test": "split_column", "groups": "group_column", "times": "time_column"}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions(ReadKeywords):
    """The reading options of the table, checked."""

    def __post_init__(self) -> None:
        read_choices(self.embed)
        if len(self.targets) < 2:  # The command line gives a list.
            object.__setattr__(self, "target", next(iter(self.targets), None))
        if (self.tag_separator or self.targets[1:]) and not self.label_kind.is_multiple:
            option = "--tag-separator" if self.tag_separator else "more than one --target"
            raise InputError(f"{self.label_kind.task} has no use for {option}. {MULTI_LABEL}")
        for name in READING:
            allowed = OPTIONS[name].choices
            if allowed and getattr(self, name) not in (None, *allowed):
                raise InputError(f"{name} must be {' or '.join(map(repr, allowed))}.")
        if len(self.separator or " ") != 1 or self.separator in ('"', "\n", "\r"):
            raise InputError("the delimiter must be one character, or tab or space.")
        try:
            b"".decode(codecs.lookup(self.encoding or "utf-8").name)
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}. Try cp1252 or utf-16.") from None

    @property
    def label_kind(self) -> Target:
        return target_for(self.task or defaults.TASK)

    @property
    def targets(self) -> list[Column]:
        return listed(plain(self.target))

    @property
    def between_tags(self) -> str | None:
        return _DELIMITERS.get(self.tag_separator or "", self.tag_separator or None)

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
        values = {name: plain(getattr(self, name)) for name in READING}
        values["votes"] = self.votes and str(self.votes)
        return {name: value for name, value in values.items() if value not in (None, [])}


def checked_options(options: dict[str, Any]) -> ReadOptions:
    """The options for the keywords of a Python call. An unknown keyword gets a clear error."""
    for key in options.keys() - READING:
        raise InputError(f"unknown reading option {key!r}. {suggest(key, READING)}")
    return ReadOptions(**options)


def listed(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int) else list(given)
