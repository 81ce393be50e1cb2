"""What a leaderboard shows, in plain words. Every claim is an outcome of one of its answers."""

import math

import numpy as np

from albench.analysis.findings import BETTER, EQUAL, FAILED, INCONCLUSIVE, WORSE
from albench.analysis.gains import fewest_signs
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.plurals import counted
from albench.report.wording import interval, listing, number, p_value

_WELL_ABOVE = 0.1
_MOST_NEWCOMERS = 3


def verdict(board: Leaderboard) -> str:
    return " ".join(paragraphs(board))


def paragraphs(board: Leaderboard) -> list[str]:
    """What undermines the comparison, if anything, and then the answer to each question."""
    found = [_guessing(board), _failures(board)]
    if len(board.order) == 1:
        found.append(f"There is nothing to compare with {board.baseline_name}.")
    elif any(board.these.outcome[i, board.baseline] != FAILED for i in _rivals(board)):
        found += [*on_newcomers(board), _on_these(board), _on_similar(board)]
    if board.is_search:
        found.append(_work_saved(board))
    return [paragraph for paragraph in found if paragraph]


def on_newcomers(board: Leaderboard) -> list[str]:
    """Where the best few stand of the strategies that joined a suite's published entrants."""
    found = []
    for entrant in board.newcomers[:_MOST_NEWCOMERS]:
        tested = [one for one in board.answers if not math.isnan(one.p[entrant, board.baseline])]
        if tested and not board.failed[[entrant, board.baseline]].any():
            results = " ".join(_rank_and_gain(board, answer, entrant) for answer in tested)
            swept = any(entrant in variants for variants in board.sweeps.values())
            caveat = " It is one of a sweep, whose best is flattered by the choice." * swept
            found.append(f"The verdict on {board.strategies[entrant]}. {results}{caveat}")
    return found


def _rank_and_gain(board: Leaderboard, answer: Answer, entrant: int) -> str:
    pair = entrant, board.baseline
    best, worst = answer.rank_low[entrant], answer.rank_high[entrant]
    ranks = f"{best:g}" if best == worst else f"between {best:g} and {worst:g}"
    relation = _relations(board)[answer.outcome[board.baseline, entrant]]
    sentences = [
        f"{answer.title}, it ranks {ranks} of {len(board.order)}, and "
        f"{relation.format(board.baseline_name)} (gain {number(answer.gain[pair], '+.4f')}, "
        f"95% interval {interval(answer.low[pair], answer.high[pair])}).",
        *_among_rivals(board, answer, entrant, "it"),
    ]
    return " ".join(sentences)


def _rivals(board: Leaderboard) -> list[int]:
    return [entrant for entrant in board.order if entrant != board.baseline]


def with_outcome(answer: Answer, outcome: str, against: int) -> list[int]:
    """The entrants with this outcome against another, best first."""
    return [entrant for entrant in answer.order if answer.outcome[entrant, against] == outcome]


def _guessing(board: Leaderboard) -> str:
    if not board.at_chance:
        return ""
    first = board.at_chance[0]
    there = f"on {first.dataset} " if len(board.at_chance) > 1 else ""
    # A score well above guessing is here only because its seeds differ as much.
    noisy = any(board.sign * (one.best - one.guessing) > _WELL_ABOVE for one in board.at_chance)
    claim = "is not clearly better than guessing" if noisy else "learns nothing, or next to it,"
    excuse = " It may only be overconfident, which accuracy would show."
    return (
        f"The model {board.model} {claim} on "
        f"{listing([one.dataset for one in board.at_chance])}: {there}its best final "
        f"{board.measure} is {number(first.best, '.3f')}, and guessing scores "
        f"{number(first.guessing, '.3f')}. Check the features and the target, or try another model."
        f"{excuse * (board.metric == 'log_loss')}"
    )


def _failures(board: Leaderboard) -> str:
    failed = [entrant for entrant in board.order if board.failed[entrant]]
    if board.failed[board.baseline]:
        sets = listing([one.name for one in board.datasets if one.failed[board.baseline]])
        return (
            f"Every run of the baseline {board.baseline_name} failed on {sets}, so nothing is "
            "tested against it. Mend it, or choose another with albench report --baseline."
        )
    sentences = []
    if dropped := board.table.failed[board.baseline]:
        sentences.append(
            f"{counted(dropped, 'run')} of the baseline {board.baseline_name} failed or timed out. "
            "Those seeds are left out for every strategy, which may flatter the baseline."
        )
    for entrant in failed[:3]:
        lost = np.concatenate([one.lost[entrant] for one in board.datasets])
        sentences.append(
            f"{counted(lost.sum(), 'run')} of {board.strategies[entrant]} failed or timed out."
        )
        if not lost.all():
            sentences.append(
                f"In the {(~lost).sum():,} that finished, its gain over {board.baseline_name} was "
                f"{number(board.finished_gain(entrant), '+.4f')}, which may flatter it."
            )
    if failed[3:]:
        sentences.append(f"Runs of {_names(board, failed[3:])} failed too.")
    if failed:
        sentences.append("A strategy ranks last wherever it fails, and is not tested.")
    return " ".join(sentences)


def _on_these(board: Leaderboard) -> str:
    count = len(board.datasets)
    opening = "On this data set" if count == 1 else f"On these {count} data sets"
    if repeated := [one for one in board.datasets if one.independent <= 1]:
        cause = "one seed allows no test. Use 30 seeds or more"
        if len(repeated[0].seeds) > 1:
            cause = (
                f"the seeds of {listing([one.name for one in repeated])} repeat one split, which "
                "allows no test. Give each seed its own split or order of the pool"
            )
        return f"{opening}, the result is inconclusive: {cause}."
    return f"{opening}, {_findings(board, board.these, f'in mean {board.measure}')}"


def _on_similar(board: Leaderboard) -> str:
    answer, count = board.similar, len(board.datasets)
    if count < (fewest := fewest_signs(answer.baseline_factor)):
        return (
            f"{answer.title}, the result is inconclusive: with "
            f"{counted(len(board.order), 'entrant')} it takes at least {fewest} data sets, and "
            f"there {'is one' if count == 1 else f'are {count}'}."
        )
    return f"{answer.title}, {_findings(board, answer, f'in {board.measure} on the median set')}"


def _work_saved(board: Leaderboard) -> str:
    """WSS@95 describes a search. The tests are of the whole curve."""
    saved = board.table.wss95[board.order]
    known, sentences = saved.dropna(), []
    if len(known):
        top = known.idxmax()
        sentences.append(
            f"{board.strategies[top]} has the best mean WSS@95, {number(known[top], '.3f')}: it "
            f"finds 95% of the relevant rows by reading {0.95 - known[top]:.0%} of the rows."
        )
        if top != board.baseline and board.baseline in known:
            sentences.append(f"{board.baseline_name} has {number(known[board.baseline], '.3f')}.")
    if lacking := [i for i in saved.index[saved.isna()] if not board.failed[i]]:
        sentences.append(
            f"WSS@95 is unknown for {_names(board, lacking)}: a run ended before it had found "
            "95% of the relevant rows, or began with them all. Raise --budget or lower --initial."
        )
    return " ".join(sentences)


def _findings(board: Leaderboard, answer: Answer, measure: str) -> str:
    """The sentences that follow a question's name."""
    baseline = board.baseline_name
    better, worse, equal, undecided = (
        with_outcome(answer, outcome, board.baseline)
        for outcome in (BETTER, WORSE, EQUAL, INCONCLUSIVE)
    )
    if better:
        sentences = [_leader(board, answer, better[0], measure)]
    elif undecided:
        sentences = [f"whether anything beats {baseline} is inconclusive."]
    else:
        sentences = [f"nothing {'that finished ' if board.failed.any() else ''}beats {baseline}."]
    if others := better[1:]:
        verb = "beats" if len(others) == 1 else "beat"
        sentences.append(f"{_names(board, others)} also {verb} {baseline}.")
    if worse:
        sentences.append(f"{_are(board, worse)} worse than {baseline}.")
    if equal:
        sentences.append(f"{_are(board, equal)} equal to {baseline} within {board.margin:g}.")
    if undecided:
        sentences += _undecided(board, answer, undecided, bool(better))
    if better:
        sentences += _among_rivals(board, answer, better[0], board.strategies[better[0]])
        if any(better[0] in variants for variants in board.sweeps.values()):
            sentences.append(
                f"{board.strategies[better[0]]} was chosen from a sweep on the same data, which "
                "flatters its gain."
            )
    return " ".join(sentences)


def _leader(board: Leaderboard, answer: Answer, leader: int, measure: str) -> str:
    pair = leader, board.baseline
    place = "ranks first and beats" if answer.rank[leader] == 1 else "is the best ranked to beat"
    p = "< 0.001" if answer.p[pair] < 0.001 else f"= {p_value(answer.p[pair])}"
    return (
        f"{board.strategies[leader]} {place} {board.baseline_name}, by "
        f"{number(answer.gain[pair])} {measure} (95% interval "
        f"{interval(answer.low[pair], answer.high[pair])}, p {p})."
    )


def _undecided(board: Leaderboard, answer: Answer, rivals: list[int], any_wins: bool) -> list[str]:
    """The most promising of the inconclusive entrants, and what would decide its case."""
    top = max(rivals, key=lambda entrant: answer.gain[entrant, board.baseline])
    pair, sentences = (top, board.baseline), []
    if any_wins:
        sentences.append(f"{_are(board, rivals)} inconclusive against {board.baseline_name}.")
    if math.isnan(answer.p[pair]):
        remedy = "no seed changes its score or the baseline's, so nothing can be tested"
    elif math.isnan(answer.needed[pair]):
        remedy = f"the {answer.unit}s are split too evenly to say how many would decide it"
    else:
        remedy = f"about {counted(answer.needed[pair], answer.unit)} would decide it"
    best = ", the best of the inconclusive ones," if len(rivals) > 1 else ""
    gain = number(answer.gain[pair], "+.4f")
    return [*sentences, f"{board.strategies[top]}{best} has a gain of {gain}; {remedy}."]


def _relations(board: Leaderboard) -> dict[str, str]:
    """What is said of an entrant, by the outcome that another has against it."""
    return {
        WORSE: "beats {}",
        BETTER: "is worse than {}",
        EQUAL: f"is equal to {{}} within {board.margin:g}",
        INCONCLUSIVE: "is inconclusive against {}",
    }


def _among_rivals(board: Leaderboard, answer: Answer, leader: int, name: str) -> list[str]:
    parts = []
    for outcome, relation in _relations(board).items():
        if others := [i for i in with_outcome(answer, outcome, leader) if i != board.baseline]:
            parts.append(relation.format(_names(board, others)))
    sentences = [f"Among the others, {name} {'; it '.join(parts)}."] if parts else []
    undecided = with_outcome(answer, INCONCLUSIVE, leader)
    if undecided and not math.isnan(needed := answer.needed[undecided[0], leader]):
        sentences.append(
            f"About {counted(needed, answer.unit)} would decide between it and "
            f"{board.strategies[undecided[0]]}."
        )
    return sentences


def _names(board: Leaderboard, entrants: list[int]) -> str:
    return listing([board.strategies[entrant] for entrant in entrants])


def _are(board: Leaderboard, entrants: list[int]) -> str:
    return f"{_names(board, entrants)} {'is' if len(entrants) == 1 else 'are'}"
