"""What a labeller's cell means: a class or a number, a skip, or nothing yet."""

import dataclasses
import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from albench.contracts.errors import InputError
from albench.contracts.target import Labels, Target
from albench.data.formats.options import ReadOptions, listed
from albench.data.formats.table import Table
from albench.data.formats.typed import is_list, only_items
from albench.data.guessing.cells import GAPS, Converter
from albench.data.guessing.labels import classes_of, folded, read_labels
from albench.labelling.matching.matcher import listing
from albench.labelling.matching.spelling import as_text

#: Stands for a row that the labeller could not or would not label.
SKIP = "\0skip"

SKIP_MARKS = re.compile(r"(?i)\?+|skip(ped)?|[-–—]")
#: A measurement that is known only to lie beyond a limit, such as <0.3 or "not detected".
_CENSORED = re.compile(r"(?i)[<>≤≥].+|n\.?d\.?|bdl|b?lo[dq]|not detected")
_NOT_IN_NUMBERS = re.compile(r"[^\d\s.,'’()%$€£¥eE+−-]")
#: So many rare classes are checked for typos, and so many unknown labels are named.
_MOST_CHECKED, _MOST_NAMED = 100, 5


def class_names(given: str | Sequence[Any]) -> list[str]:
    """The classes of ``--classes``: a list, or one text with commas between them."""
    parts = given.split(",") if isinstance(given, str) else given
    names = [tidy(str(part)) for part in parts]
    if "" in names or len(set(names)) < len(names):
        raise InputError(f"--classes must name each class once, as in spam,ham, not {given!r}.")
    return names


def with_classes(classes: list[str], further: Sequence[str], keep_case: bool) -> list[str]:
    """A list of classes and some more, none of which may be an old one in another case."""
    old = {folded(name): name for name in classes}
    for name in further:
        if name not in classes and folded(name) in old and not keep_case:
            raise InputError(
                f"{name!r} is read as the class {old[folded(name)]!r}. Leave out --new-class."
            )
    return list(dict.fromkeys([*classes, *further]))


class Vocabulary:
    """Reads the labels of one pool, in whatever files they stand.

    Args:
        classes: The only classes allowed, if the user named them.
        in_campaign: Whether the options are those of a campaign that has started.

    Attributes:
        question_is_gap: Whether the pool marks its unlabelled rows with ``?``, as ARFF does.
        exact: Whether the pool declares its classes, so that case tells them apart.
    """

    #: For messages: what one of ``classes`` is called, and several.
    nouns = "class", "classes"

    def __init__(
        self,
        options: ReadOptions,
        classes: list[str] | None,
        notes: list[str],
        in_campaign: bool = False,
    ) -> None:
        self._in_campaign = in_campaign
        #: The classes of each file that has been read.
        self._of_files: list[set[str]] = []
        self.classes, self.question_is_gap, self.exact = classes, False, False
        self._options, self._notes = options, notes
        self._kind = options.label_kind
        self._numbers = self._kind.is_numeric
        if classes is not None and self._numbers:
            raise InputError(f"in {self._kind.task} the labels are numbers. Leave out --classes.")

    def names_in(self, label: str) -> list[str]:
        """The classes or tags that a label's text names."""
        return [label]

    def label_of(self, names: Iterable[str]) -> str:
        """The inverse of `names_in`."""
        (label, *others) = names
        if others:
            raise InputError("it has several labels, and a row takes one.")
        return label

    def text_of(self, meaning: Any) -> str:
        """A class, a number or a set of tags as text, whether or not anybody wrote it so."""
        return repr(meaning)

    def cells(self, table: Table, position: int | None) -> Any:
        """A column of labels, or the labels that a format keeps apart, as text."""
        column = table.labels if position is None else table.column(position)
        if pa.types.is_nested(column.type):
            read_labels(column, ReadOptions(label_case="keep"))  # It refuses several in a row.
        return as_text(only_items(column) if is_list(column) else column)

    def _advice(self, message: str) -> str:
        """Adapt a message's advice to a campaign, whose options are set by ``change``."""
        if not self._in_campaign:
            return message
        message = re.sub(r" Name the column of classes as.*Python\)\.", "", message)
        if not re.search("--classes|--label-case", message):
            return message
        return re.sub(
            r"(\.?)$", r". That option goes to `albench campaign change`\1", message, count=1
        )

    def read(self, source: str, table: Table, position: int | None, cells: Any, **own: Any) -> Any:
        """For each row of a table: its label as text, `SKIP`, or None if it has no answer.

        Args:
            **own: The reading options in which the table differs from the pool.
        """
        options = dataclasses.replace(self._options, **own)
        encoded = cells.dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        written = list(map(tidy, distinct))
        codes = encoded.indices.to_numpy()
        column = table.labels if position is None else table.column(position)
        levels = pa.types.is_dictionary(column.type)
        usual = ("nan",) if levels or position in table.declared_text else GAPS[:6]
        named = {_number(str(gap).casefold()) for gap in listed(options.missing)}
        gaps = set(map(_number, usual)) if options.missing is None else named
        of_one = partial(self._meaning, column=written, level=levels, gaps=gaps)
        meanings = [self._label_in(cell, options, of_one) for cell in distinct]
        for code, (cell, meaning) in enumerate(zip(written, meanings, strict=True)):
            ignored = meaning is None and _number(cell.casefold()) not in {"", "?", *named}
            if ignored and _is_typed_by_hand(table, written):
                places = listing([table.place(int(row)) for row in np.flatnonzero(codes == code)])
                note = f"{source}: {cell!r} in {places} is read as no label"
                hint = self._advice(". If it is a class, name the classes with --classes")
                self._notes.append(note + hint * (not self._numbers))
        if self._numbers and (limits := list(filter(_CENSORED.fullmatch, written))):
            self._notes.append(
                f"{source}: {listing(limits)} is a limit and no value, so those rows are skipped. "
                "For the model to learn from them, write a number in its place"
            )
        first_code: dict[str, int] = {}
        for code, label in enumerate(meanings):
            for name in () if label is None or label == SKIP else self.names_in(label):
                first_code.setdefault(name, code)
        allowed = first_code if self.classes is None else set(self.classes)
        if unknown := [name for name in first_code if name not in allowed]:
            faults = [
                self._unknown(name, table.place(int((codes == first_code[name]).argmax())))
                for name in unknown[:_MOST_NAMED]
            ]
            faults += [""] * (len(unknown) - len(faults))  # The rest are only counted.
            option = "add --new-class" if self._in_campaign else "--classes"
            advice = f"Fix the file, or add the {self.nouns[0]} with {option}."
            parts = re.split(r"\s*[,;|]\s*", unknown[0])
            if len(parts) > 1 and all(self._declared(part) is not None for part in parts):
                advice = (
                    f"Put {options.between_tags or ';'!r} between tags."
                    if self._kind.is_multiple
                    else "Keep one class. If a row may take several, start anew with --task "
                    "multilabel."
                )
            raise InputError(f"{listing(faults, '; ')}. {advice}")
        self._of_files.append(set(first_code))
        labels = np.array(meanings, object)[codes]
        return self._as_numbers(table, position, labels, options) if self._numbers else labels

    def _label_in(
        self, cell: str, options: ReadOptions, meaning: Callable[[str], str | None]
    ) -> str | None:
        """A cell's label as text, `SKIP` or None. ``meaning`` gives that for a single class."""
        return meaning(tidy(cell))

    def _meaning(self, cell: str, column: list[str], level: bool, gaps: set[Any]) -> str | None:
        if not cell or (cell == "?" and self.question_is_gap):
            return None
        if (known := self._declared(cell)) is not None:
            return known
        if not level and SKIP_MARKS.fullmatch(cell) and not (cell == "-" and "+" in column):
            return SKIP
        if self._numbers and _CENSORED.fullmatch(cell):
            return SKIP
        return None if _number(cell.casefold()) in gaps else cell

    def _declared(self, cell: str) -> str | None:
        """The one class that a cell spells: as it is, in another case, or as an equal number."""
        if self.classes is None or cell in self.classes:
            return None if self.classes is None else cell
        for form in (folded, _number, self._mended):
            fitting = [name for name in self.classes if form(name) == form(cell)]
            if len(fitting) == 1 and self._options.label_case != "keep":
                return fitting[0]
        return None

    def _unknown(self, cell: str, place: str) -> str:
        nearest, plural = _nearest(cell, self.classes or [], 0), self.nouns[1]
        return f"{place}: {cell!r:.60} is not one of the {plural} (the nearest is {nearest!r})"

    def _mended(self, label: str) -> str:
        """A label of a UTF-8 file, read with the encoding that was named for the pool."""
        with suppress(UnicodeError):
            return label.encode(self._options.encoding or "cp1252").decode("utf-8")
        return label

    def _as_numbers(
        self, table: Table, position: int | None, labels: Any, options: ReadOptions
    ) -> Any:
        """Numbers are spelt as in the features, with thousands, currencies and decimal commas."""
        given = np.not_equal(labels, np.array(None)) & (labels != np.array(SKIP, object))
        if not given.any():
            return labels
        column = table.labels if position is None else table.column(position)
        numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        cells = column if numeric else pa.array(np.where(given, labels, None), pa.large_string())
        place = len(table.columns)
        names = [*table.names[:place], "the labels" if position is None else table.names[position]]
        beside = dataclasses.replace(
            table, names=names, columns=[*table.columns, cells], matrix=None
        )
        if position in table.number_cells:
            beside.number_cells = table.number_cells | {place: table.number_cells[position]}
        converter = Converter(beside, options)
        has_words = any(map(_NOT_IN_NUMBERS.search, labels[given]))
        values = None if has_words else converter.convert(place)
        if not isinstance(values, np.ndarray) or place in converter.dates:
            values = np.array([_number(label or "") for label in labels], object)
        faults = []
        for row in np.flatnonzero(given):
            if isinstance(values[row], float) and np.isfinite(values[row]):
                labels[row] = repr(float(values[row]))
            else:
                faults.append(f"{table.place(int(row))}: {labels[row]!r:.60} is not a number")
        if faults:
            raise InputError(
                f"{listing(faults, '; ')}. Write a number, or else skip, so that the row is not "
                "chosen again."
            )
        return labels

    def meanings(self, spellings: list[str]) -> dict[str, Any]:
        """The class or number that each of all the labels in use stands for."""
        distinct = list(dict.fromkeys(spellings))
        if self._numbers:
            return {spelling: self._kind.parse(spelling) for spelling in distinct}
        if self.classes is not None:
            keep = dataclasses.replace(self._options, label_case="keep")
            names = list(dict.fromkeys([*self.classes, *distinct]))
            return dict(zip(names, map(self._kind.parse, classes_of(names, keep)), strict=True))
        present = set(distinct)
        mended = [self._mended(one) if self._mended(one) in present else one for one in distinct]
        for one, other in zip(distinct, mended, strict=True):
            note = f"{one!r} is read as {other!r}: its file has another encoding than the others"
            if one != other and note not in self._notes:
                self._notes.append(note)
        try:
            meant = classes_of(mended, self._options, self._case(distinct))
            if not self.exact and self._options.label_case is None:
                self._check_zeros(dict(zip(distinct, meant, strict=True)))
        except InputError as error:
            raise InputError(self._advice(str(error))) from None
        return dict(zip(distinct, map(self._kind.parse, meant), strict=True))

    def _case(self, spellings: list[str]) -> str | None:
        """Spellings that the pool declares, or that a campaign has accepted before, stay apart."""
        try:
            classes_of(list(set(spellings).difference(*self._of_files)), self._options)
        except InputError:
            return "keep"
        return "keep" if self.exact else None

    def _check_zeros(self, meant: dict[str, Any]) -> None:
        """Codes such as 01 and 1 are two classes, unless each has come from a file of its own."""
        first: dict[float | str, str] = {}
        for label in meant:
            if meant[twin := first.setdefault(_number(label), label)] == meant[label]:
                continue
            if max((len(one & {twin, label}) for one in self._of_files), default=0) == 1:
                raise InputError(
                    f"the labels {twin!r} and {label!r} are equal numbers, so a spreadsheet may "
                    "have dropped a zero. Fix them, or pass --label-case fold to make them one "
                    "class or --label-case keep to keep two."
                )
            note = (
                f"{twin!r} and {label!r} are two classes. To make them one, pass --label-case fold"
            )
            self._notes.append(self._advice(note))

    def encode(self, labels: Any, relevant: str | None = None) -> tuple[Labels, Target, int | None]:
        """Each row's label as the loop holds it, from its text or None.

        Returns:
            Those labels, their target, and the class that ``relevant`` names, if it is given.
        """
        given = np.not_equal(labels, np.array(None))
        spellings = labels[given].tolist()
        if relevant is not None:
            relevant = self._relevant(tidy(relevant), spellings)
        meant = self.meanings([*spellings, *listed(relevant)])
        values = [meant[label] for label in spellings]
        target = self._kind.including(meant.values())
        codes = target.encode(np.fromiter(values, object, len(values)))
        y = target.put(target.gaps(len(labels)), np.flatnonzero(given), codes)
        if self.classes is None and not self._numbers:
            self._check_classes(values)
            counts = +Counter(target.counts(codes))
            self._notes += map(self._advice, _likely_typos(counts, *self.nouns))
        return y, target, None if relevant is None else target.classes.index(meant[relevant])

    def _relevant(self, label: str, spellings: list[str]) -> str:
        label = self._declared(label) or label
        known = self.meanings([*spellings, label])
        classes = self.classes or list(dict.fromkeys(spellings))
        self._kind.including(known[name] for name in classes).seeking(known[label])
        return label

    def _check_classes(self, labels: list[Any]) -> None:
        """Refuse labels that look like tags, measurements or IDs."""
        try:
            y, target = self._kind.read(labels, len(labels))
        except InputError as error:
            message = f"{error} If they are classes, name them with --classes."
            raise InputError(self._advice(message)) from None
        self._notes += target.warnings(y)


def _is_typed_by_hand(table: Table, written: list[str]) -> bool:
    """Whether a word such as NA may be an answer, and not a program's mark for empty cells."""
    return "" in written or len(table) <= 1000


def _likely_typos(counts: Counter[str], noun: str, plural: str) -> list[str]:
    """A warning for each rare label that is spelt almost like a commoner one."""
    notes = []
    for label in [label for label, count in counts.items() if count <= 2][:_MOST_CHECKED]:
        commoner = [other for other, often in counts.items() if often > counts[label]]
        digits_differ = re.sub(r"\d", "", label) in {re.sub(r"\d", "", one) for one in commoner}
        if not digits_differ and (nearest := _nearest(label, commoner, 0.75)) is not None:
            notes.append(
                f"{label!r} is a {noun} of its own, but may be a typo for {nearest!r}. Fix it, or "
                f"name the {plural} with --classes"
            )
    return notes[:5]


def _nearest(label: str, classes: Sequence[str], likeness: float) -> str | None:
    names = {folded(name): name for name in classes}
    close = difflib.get_close_matches(folded(label)[:200], names, 1, likeness)
    return names[close[0]] if close else None


def tidy(cell: str) -> str:
    cell = " ".join(unicodedata.normalize("NFC", cell).split())
    return cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell


def _number(label: str) -> float | str:
    with suppress(ValueError):
        if np.isfinite(number := float(label.replace(",", "."))):
            return number
    return label
