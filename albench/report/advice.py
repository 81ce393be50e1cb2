"""What a practitioner should do next, given a comparison on one pilot table."""

import math
import os
import sys
from pathlib import Path
from typing import Any

from albench import defaults
from albench.analysis.findings import BETTER, FAILED, INCONCLUSIVE
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.data.formats.options import listed
from albench.options import command
from albench.report.captions import entrant_names
from albench.report.verdict import ENOUGH_SEEDS, with_outcome
from albench.report.wording import interval, number

#: Strategies are usually compared on single rows, but nobody labels a file of one row. The advice
#: then names this batch, which is small since a large one may lose what the comparison found.
_SMALL_BATCH = 10


def advice(study: Study, board: Leaderboard) -> tuple[str, str] | None:
    """What to do, and the command that does it. None where the evidence supports no choice."""
    manifest = study.manifest
    if len(manifest.datasets) > 1 or manifest.options.scenario not in ("pool", "search"):
        return None
    if len(board.order) < 2 or board.at_chance or not (choice := _choice(board, _batch(study))):
        return None
    entrant, text = choice
    if board.table.failed[entrant]:
        return None
    return text, _select_command(study, board.model, board.strategies[entrant])


def _batch(study: Study) -> int:
    """The size of the comparison's last batches."""
    return study.manifest.options.batch_in(sys.maxsize)


def _choice(board: Leaderboard, batch: int) -> tuple[int, str] | None:
    answer, baseline, names = board.these, board.baseline_name, entrant_names(board)
    if better := with_outcome(answer, BETTER, board.baseline):
        top = board.table.loc[better[0]]
        if board.is_search:
            return better[0], f"Use {names[better[0]]}. To choose the next rows to read:"
        unit = "labels" if board.spent == "labels" else "in cost"
        saving = f"it scores better than {baseline}, but is not shown to save {unit}"
        if top.saved_low > 0.5:
            saving = (
                f"it saves about {number(top.saved, '.0f')} {unit} against {baseline} (95% "
                f"interval {interval(top.saved_low, top.saved_high, '.0f')})"
            )
        pace = "" if batch > 1 else ", one row at a time"
        check = "" if batch > 1 else f"Check batches with --batch-size {_SMALL_BATCH}. "
        return better[0], (
            f"Use {names[better[0]]}. Within a budget of {board.datasets[0].axis[-1]:,.0f}{pace}, "
            f"{saving}. {check}To choose the next rows:"
        )
    if undecided := with_outcome(answer, INCONCLUSIVE, board.baseline):
        top = board.table.loc[undecided[0]]
        if top.gain <= 0 or math.isnan(top.seeds_needed):
            return None
        guess = next(i for i in answer.order if answer.outcome[i, board.baseline] != FAILED)
        seeds = f"{top.seeds_needed:.0f} to decide"
        if board.has_few_seeds:
            seeds = f"{max(top.seeds_needed, ENOUGH_SEEDS):.0f} or more"
        return guess, (
            f"Compare again with --seeds {seeds}. If you must choose "
            f"now, {names[guess]} is the best guess:"
        )
    if with_outcome(answer, FAILED, board.baseline):
        return None
    action = "label a random sample" if baseline == defaults.RANDOM else "keep to it"
    return board.baseline, f"Nothing beats {baseline} here, so {action}:"


def _select_command(study: Study, model: str, strategy: str) -> str:
    manifest, options = study.manifest, study.manifest.options
    (facts,) = manifest.datasets.values()
    model = options.query_model or manifest.specs.get(f"model {model}", model)
    flags = {
        "labeled": Path(os.path.expandvars(facts.file)).expanduser() if facts.file else (),
        "strategies": manifest.specs.get(f"strategy {strategy}", strategy),
        "models": model,
        "scale": () if options.scale == defaults.SCALE else options.scale,
        **_reading_flags(manifest.reading if facts.reading is None else facts.reading),
        "task": () if facts.task == defaults.TASK else facts.task,
        "plugins": manifest.plugin_files,
    }
    if options.scenario == "search":
        flags["relevant"] = min(reversed(facts.classes), key=facts.classes.__getitem__)
    if facts.file and facts.target:
        flags["target"] = facts.target
    rows = _batch(study) if _batch(study) > 1 else _SMALL_BATCH
    return command(["albench", "select", "POOL_FILE", "-n", str(rows)], flags)


def _reading_flags(reading: dict[str, Any]) -> dict[str, Any]:
    """``select`` neither splits nor pays, and such columns must not become its features."""
    flags = {
        name: value for name, value in reading.items() if name not in ("split_column", "votes")
    }
    unused = [flags.pop(name) for name in ("group_column", "time_column", "cost") if name in flags]
    return flags | {"drop": list(dict.fromkeys([*listed(flags.get("drop")), *unused]))}
