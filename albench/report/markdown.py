"""The leaderboard as Markdown."""

import html
import re
from collections.abc import Collection
from itertools import starmap

from albench.analysis.study import Study
from albench.report import tables
from albench.report.advice import advice
from albench.report.captions import own_names
from albench.report.notes import notes
from albench.report.sweeps import sweep_tables
from albench.report.verdict import paragraphs
from albench.report.wording import OWN_MARK, printable


def escaped(text: str) -> str:
    """An underscore between two letters or digits is no emphasis, and is left alone."""
    marked = re.sub(
        r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+](?!\d)", r"\\\g<0>", printable(text)
    )
    return html.escape(marked, quote=False)


def _table(table: tables.TextTable, own: Collection[str] = ()) -> str:
    def cell(column: int, text: str) -> str:
        is_own = column == table.entrant_column and text in own
        return f"{OWN_MARK} **{escaped(text).strip()}**" if is_own else escaped(text)

    rule = ["---" if i < table.names else "--:" for i in range(len(table.header))]
    rows = [map(escaped, table.header), rule, *(starmap(cell, enumerate(r)) for r in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def as_markdown(study: Study) -> str:
    parts, own = ["# Leaderboard"], own_names(study)
    key: dict[str, str] = {}

    def show(table: tables.TextTable, level: str) -> None:
        parts.extend([f"{level} {escaped(table.title)}", _table(table, own), escaped(table.note)])
        for column, meaning in table.key:
            # The margin in a column's meaning can differ from one metric to the next.
            if meaning not in key.setdefault(column, meaning):
                key[column] += f" In “{table.title}”: {meaning}"

    for board in study.boards:
        ranks = board.metric == study.metrics[0]
        parts += [f"## {escaped(tables.heading(board))}", *map(escaped, paragraphs(board))]
        if ranks and (next_step := advice(study, board)):
            parts += [escaped(next_step[0]), _code(next_step[1])]
        for table in [*tables.answers(board), tables.summaries(board)]:
            show(table, "###")
        if ranks and len(board.datasets) > 1 and (gains := tables.gains(board)).rows:
            show(gains, "###")
    for table in sweep_tables(study) + tables.extras(study):
        show(table, "##")
    parts += ["## Method", escaped(tables.protocol(study)), escaped(tables.method(study))]
    parts += [*(escaped(note.text) for note in notes(study)), *map(_code, study.manifest.commands)]
    if key:
        meanings = tables.TextTable("Key", ["Column", "Meaning"], list(map(list, key.items())), 2)
        parts += ["## Key", _table(meanings)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _code(command: str) -> str:
    return f"    {printable(command)}"
