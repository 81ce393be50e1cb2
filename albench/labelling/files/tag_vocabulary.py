"""What a labeller's cell means if a row takes several tags."""

import json
import re
import shlex
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import pyarrow as pa

from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions
from albench.data.formats.table import Table
from albench.data.formats.typed import is_list
from albench.data.guessing.cells import is_text
from albench.labelling.files.vocabulary import SKIP, Vocabulary, tidy
from albench.labelling.matching.spelling import as_text
from albench.targets.tag_reading import is_bracketed, read_tags, split_tags

_USUAL_SEPARATOR = re.compile(" ?([,;|]) ?")


class TagVocabulary(Vocabulary):
    """A label's text is the JSON list of its tags, ascending. Each tag is read as a class is."""

    nouns = "tag", "tags"

    def names_in(self, label: str) -> list[str]:
        with suppress(ValueError, RecursionError):
            if isinstance(tags := json.loads(label), list):
                return list(map(str, tags))
        return [label]

    def label_of(self, names: Iterable[str]) -> str:
        return json.dumps(sorted(set(names)), ensure_ascii=False)

    def text_of(self, meaning: Any) -> str:
        return self.label_of(map(str, meaning))

    def cells(self, table: Table, position: int | None) -> Any:
        column: Any = table.labels
        if position is not None:
            column = table.lists.get(position, table.column(position))
        if not is_list(column):
            return as_text(column)
        lists = column.to_pylist()
        if not is_text(column.flatten()):  # They may be rows of an indicator matrix.
            lists = read_tags(lists, len(lists), self.classes or ())[0]
        texts = ("" if one is None else json.dumps(one, ensure_ascii=False) for one in lists)
        return pa.array(("?" if text == '["?"]' else text for text in texts), pa.large_string())

    def _label_in(
        self, cell: str, options: ReadOptions, meaning: Callable[[str], str | None]
    ) -> str | None:
        if not cell.strip():
            return None
        tags = [tidy(tag) for tag in self._split(cell, options.between_tags)]
        if len(tags) > 2 and {*tags} <= {"0", "1"}:
            raise InputError(
                f"the label {cell!r:.60} names no tags. Write their names, or give each tag a "
                "column of its own, and name each with --target."
            )
        if len(tags) == 1 and self._declared(tags[0]) is None:
            if not split_tags(tags[0], None):  # A tool has wrapped a word such as "none" in a list.
                return self.label_of([])
            if (mark := meaning(tags[0])) in (None, SKIP):
                return mark
        return self.label_of(self._declared(tag) or tag for tag in tags)

    def _split(self, cell: str, separator: str | None) -> list[str]:
        if self._declared(tidy(cell)) is not None:
            return [cell]
        if not separator and not is_bracketed(cell) and (found := _USUAL_SEPARATOR.search(cell)):
            if self.classes is None:
                raise InputError(
                    f"the label {cell!r:.60} may hold several tags. If it does, pass "
                    f"--tag-separator {shlex.quote(found[1])}. If not, pass another separator."
                )
            separator = found[1]  # If that is wrong, the parts are refused as unknown tags.
        return split_tags(cell, separator)

    def meanings(self, spellings: list[str]) -> dict[str, Any]:
        """The set of tags for each label, and also for the name of each single tag."""
        names = {label: self.names_in(label) for label in dict.fromkeys(spellings)}
        single = super().meanings([name for tags in names.values() for name in tags])
        for name in single if self.classes is None else ():
            parts = _USUAL_SEPARATOR.split(name)[::2]
            if len(parts) > 1 and all(part in single for part in parts):
                message = (
                    f"{name!r:.60} looks like several tags with another separator. Fix it or, if "
                    "it is one tag, name the tags with --classes."
                )
                raise InputError(self._advice(message))
        return single | {
            label: self._kind.parse([tag for name in tags for tag in single[name]])
            for label, tags in names.items()
        }
