"""The record of who said what about each row. A row's label is derived from it, never stored."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class Annotation(NamedTuple):
    """One annotator's answer for one row.

    Attributes:
        label: Any hashable value, such as a class, a number or a set of tags. None is a skip.
        annotator: Who gave it. All answers that name nobody count as those of one person.
        corrects: Whether it is a correction. A correction with no label withdraws the row's label.
        cost: What it cost, if that is known.
        source: Where it came from, such as a file and a line.
        time: When it was given, as ISO text in UTC.
    """

    row: int
    label: Any
    annotator: str | None = None
    corrects: bool = False
    cost: float | None = None
    source: str | None = None
    time: str | None = None


class Annotations:
    """The annotations of a pool's rows, in the order in which they came.

    An annotator's later answer replaces their earlier one, and a correction outranks every answer.
    A skip replaces nothing.
    """

    def __init__(self, annotations: Iterable[Annotation] = ()) -> None:
        self._by_row: dict[int, list[Annotation]] = {}
        for annotation in annotations:
            self.add(annotation)

    def __iter__(self) -> Iterator[Annotation]:
        return (annotation for history in self._by_row.values() for annotation in history)

    def add(self, annotation: Annotation) -> None:
        self._by_row.setdefault(annotation.row, []).append(annotation)

    def retract(self, row: int, annotator: str | None) -> None:
        """Forget an annotator's last annotation of a row, if they have one."""
        history = self.of(row)
        for at in [at for at, one in enumerate(history) if one.annotator == annotator][-1:]:
            del history[at]

    def translated(self, translate: Callable[[Any], Any]) -> "Annotations":
        """A copy of the record in which ``translate`` is applied to each label."""
        return Annotations(
            one if one.label is None else one._replace(label=translate(one.label)) for one in self
        )

    def of(self, row: int) -> list[Annotation]:
        """All that has been said about a row, oldest first."""
        return self._by_row.get(row, [])

    def answers(self, row: int) -> list[Annotation]:
        """Each annotator's last answer for a row, unless the row's label was withdrawn since."""
        answers: dict[str | None, Annotation] = {}
        for one in self.of(row):
            if one.label is not None and not one.corrects:
                answers[one.annotator] = one
            elif one.label is None and one.corrects:
                answers.clear()
        return list(answers.values())

    def current(self, row: int) -> list[Annotation]:
        """The annotations that decide a row's label: its last correction, or else its `answers`."""
        correction = next((one for one in reversed(self.of(row)) if one.corrects), None)
        return self.answers(row) if correction is None or correction.label is None else [correction]

    def label(self, row: int) -> Any:
        """A row's label, or None. In a dispute it is the commonest answer."""
        if len(history := self.of(row)) == 1:
            return history[0].label
        commonest = Counter(one.label for one in self.current(row)).most_common(1)
        return commonest[0][0] if commonest else None

    def labels(self) -> dict[int, Any]:
        """The label of each row that has one."""
        return {row: label for row in self._by_row if (label := self.label(row)) is not None}

    def is_disputed(self, row: int) -> bool:
        return len({one.label for one in self.current(row)}) > 1


def contradictions(annotations: Iterable[Annotation]) -> list[str]:
    """In words, each pair of different answers that one annotator gave to one row at one time.

    Neither of them is the later one, so they cannot be settled.
    """
    first: dict[tuple[int, str | None, str | None], Annotation] = {}
    found = []
    for one in annotations:
        if one.label is not None:
            other = first.setdefault((one.row, one.annotator, one.time), one)
            if other.label != one.label:
                found.append(
                    f"one row is labelled {other.label!r} ({other.source}) and {one.label!r} "
                    f"({one.source})"
                )
    return found
