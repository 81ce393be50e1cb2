"""An oracle as a group of annotators, in whichever of the three ways it is written."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import ContractError, InputError
from albench.contracts.oracle import Answers, Oracle, Question, has_annotators
from albench.data.prepared import PreparedSplit
from albench.loop.answer_cache import AnswerCache
from albench.loop.simulation import checked_answers

#: Strategies get one byte for each row and annotator, to say who is available.
MOST_PAIRS = 200_000_000


@dataclass(frozen=True)
class Annotators:
    """The A annotators of a run's N rows. It knows hidden labels, so no strategy may reach it.

    Attributes:
        available: Who can be asked about which row, (N, A).
        vote: Gives the encoded label of a row and an annotator, or a gap for an abstention.
        prices: What a vote of each costs, (A,).
        answers: Those of an oracle that has only ``answer``, with its price for each row.
    """

    names: list[str]
    available: NDArray[np.bool_]
    vote: Callable[[int, int], Any]
    prices: Floats
    answers: Answers | None = None

    @property
    def row_costs(self) -> Floats | None:
        return None if self.answers is None else self.answers.costs

    @property
    def is_priced(self) -> bool:
        return self.row_costs is not None or bool((self.prices != 1).any())

    def costs(self, rows: Ints, annotators: Ints) -> Floats:
        return self.prices[annotators] if self.row_costs is None else self.row_costs[rows]

    def total_cost(self) -> float:
        if self.row_costs is not None:
            return float(self.row_costs.sum())
        return float(self.available.sum(axis=0) @ self.prices)


def annotators_of(
    oracle: Oracle, data: PreparedSplit, rng: np.random.Generator, cache: AnswerCache | None = None
) -> Annotators:
    """The oracle's annotators. `Oracle.ask` is not called until a vote is bought."""
    if has_annotators(oracle):
        is_asked = type(oracle).ask is not Oracle.ask
        return _asked(oracle, data, cache) if is_asked else _listed(oracle, data, rng)
    answers = checked_answers(oracle, data.truth, data.target, rng)
    labels = data.target.unpack(answers.labels)
    everywhere = _availability(len(labels), 1, True)
    return Annotators(["oracle"], everywhere, lambda row, _: labels[row], np.ones(1), answers)


def _listed(oracle: Oracle, data: PreparedSplit, rng: np.random.Generator) -> Annotators:
    from albench.data.votes import checked_votes

    size, target = len(data.split.pool), data.target
    votes = checked_votes(oracle.list_votes(data.truth, rng), size, target, encoded=True)
    (who, names), rows = votes.annotator.factorize(sort=True), votes.row.to_numpy()
    labels = votes.label.to_numpy()
    is_encoded = labels.dtype.kind in {np.dtype(target.dtype).kind, *"iuf"}
    if not (
        is_encoded and target.known(labels).any() and target.is_valid(labels[target.known(labels)])
    ):
        raise ContractError(f"a vote must be {target.valid}, or {target.gap} for an abstention")
    available, prices = _availability(size, len(names), False), np.ones(len(names))
    available[rows, who] = True
    prices[who] = votes.get("price", 1.0)
    pairs = rows * len(names) + who
    order = pairs.argsort()
    pairs, labels = pairs[order], labels[order]

    def vote(row: int, annotator: int) -> Any:
        return labels[pairs.searchsorted(row * len(names) + annotator)]

    return Annotators(names.tolist(), available, vote, prices)


def _asked(oracle: Oracle, data: PreparedSplit, cache: AnswerCache | None) -> Annotators:
    import joblib

    from albench.data.votes import encoded_label, why_no_label

    target, names = data.target, list(oracle.annotators)
    prices = np.array([oracle.annotators[name] for name in names], np.float64)
    if not (names and (np.isfinite(prices) & (prices > 0)).all()):
        raise ContractError("an oracle's annotators must map each name to a positive price")

    def answer(question: Question) -> Any:
        if (given := oracle.ask(question)) is None:
            return None
        if (label := encoded_label(given, target)) is None:
            raise ContractError(
                f"ask() gave {given!r:.80}, which {why_no_label(given, target)} "
                "Return None for no answer"
            )
        return label

    def vote(row: int, annotator: int) -> Any:
        (true,) = target.decode(data.truth.y[[row]]).tolist()
        question = Question(data.given_row(row), names[annotator], list(target.classes), true)
        key = joblib.hash(vars(question), "sha1")
        label = answer(question) if cache is None else cache.answer(key, lambda: answer(question))
        return target.gap if label is None else label

    return Annotators(names, _availability(len(data.split.pool), len(names), True), vote, prices)


def _availability(rows: int, annotators: int, value: bool) -> NDArray[np.bool_]:
    if rows * annotators > MOST_PAIRS:
        raise InputError(
            f"{rows:,} rows times {annotators:,} annotators is more than the limit of "
            f"{MOST_PAIRS:,} pairs. Use fewer rows, as with subsample(...)"
        )
    return np.full((rows, annotators), value)
