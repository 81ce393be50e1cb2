"""What the figures, the page and the LaTeX tables call their axes, and how they explain marks."""

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

from albench import defaults
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.analysis.scores import FEW_SEEDS, DatasetScores
from albench.analysis.study import Study
from albench.contracts.errors import InputError
from albench.plurals import counted
from albench.registry.naming import value_text
from albench.registry.specs import Spec, call_text, parse
from albench.registry.sweeps import variants
from albench.report.wording import printable
from albench.store.manifest import Condition

BARS = (
    "Two strategies have dots on the same bar exactly if the tests do not tell them apart. A bar "
    "is thin where it passes a strategy that does not belong to it."
)
REFERENCES = "References see hidden labels, and are not ranked or tested."
SWEEPS = "The best variant of a sweep was chosen on the same data, so its score is optimistic."


def entrant_names(board: Leaderboard) -> list[str]:
    """What every table, figure and sentence calls each entrant."""
    spelt = variant_names(board.variants)
    return [spelt.get(name, name) for name in board.strategies]


def variant_names(sweeps: Mapping[str, list[str]]) -> dict[str, str]:
    """For each variant whose name omits its swept value, which is the default, a name with it."""
    spelt: dict[str, str] = {}
    for sweep, names in sweeps.items():
        most = max(name.count("=") for name in names)
        # A sweep may have a name that the user gave it, or hold a value twice.
        with contextlib.suppress(InputError, ValueError):
            texts = dict(zip(names, map(_spelt_out, variants(parse(sweep))), strict=True))
            spelt |= {name: text for name, text in texts.items() if name.count("=") < most}
    return spelt


def own_names(study: Study) -> set[str]:
    """The user's own strategies, as tables name them."""
    return {printable(entrant_names(board)[i]) for board in study.boards[:1] for i in board.own}


def _spelt_out(value: Any) -> str:
    if not isinstance(value, Spec):
        return value_text(value)
    keywords = {key: _spelt_out(one) for key, one in value.kwargs.items()}
    return call_text(value.name, list(map(_spelt_out, value.args)), keywords)


def spent(study: Study, relative: bool = False) -> str:
    """The curves' axis."""
    searching = study.manifest.options.scenario == "search" and study.manifest.axis == "labels"
    unit = "rows read" if searching else study.manifest.axis
    return f"{unit}, % of each data set's range" if relative else unit


def score(board: Leaderboard) -> str:
    return f"{board.measure} (lower is better)" if board.sign < 0 else board.measure


def curves(study: Study, board: Leaderboard) -> str:
    return f"Curves of {score(board)} against {spent(study)}"


def bands(datasets: Sequence[DatasetScores]) -> str:
    """What the bands around the curves of these data sets show."""
    few = [len(one.seeds) <= FEW_SEEDS for one in datasets]
    spans = "span the lowest to the highest seed"
    if all(few):
        return f"Bands {spans}."
    mixed = f" With up to {FEW_SEEDS} seeds, they {spans}." * any(few)
    return f"Bands are 95% intervals, cut to the range of all runs.{mixed}"


def gain(board: Leaderboard, answer: Answer) -> str:
    return f"{'mean' if answer is board.these else 'median'} gain in AULC"


def conditions(board: Leaderboard) -> str:
    """The model and, unless the only oracle is the exact one, the oracle."""
    is_usual = board.settings.oracle == defaults.ORACLE
    return board.model if is_usual else str(Condition(board.model, board.oracle))


def evidence(board: Leaderboard, datasets: Sequence[DatasetScores] = ()) -> str:
    """Such as "logistic on 3 data sets and 30 seeds". The default is all of the board's."""
    datasets = datasets or board.datasets
    names = [one.name for one in datasets]
    fewest, most = (end(len(one.seeds) for one in datasets) for end in (min, max))
    seeds = counted(most, "seed") if fewest == most else f"{fewest} to {most} seeds"
    where = names[0] if len(names) == 1 else f"{len(names)} data sets"
    return f"{conditions(board)} on {where} and {seeds}"


def reminders(board: Leaderboard, shown: list[int]) -> str:
    """What a reader must know of the references and sweeps among those shown."""
    swept = any(set(members) & set(shown) for members in board.sweeps.values())
    applying = {REFERENCES: set(board.references) & set(shown), SWEEPS: swept}
    return " ".join(sentence for sentence, applies in applying.items() if applies)
