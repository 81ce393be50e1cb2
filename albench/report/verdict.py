"""What a leaderboard shows, in plain words. Every claim is the outcome of a test."""

import math

import numpy as np

from albench.analysis.findings import BETTER, EQUAL, FAILED, INCONCLUSIVE, WORSE
from albench.analysis.gains import fewest_signs
from albench.analysis.leaderboard import Leaderboard
from albench.analysis.questions import Answer
from albench.plurals import counted
from albench.report.captions import entrant_names
from albench.report.style import families
from albench.report.wording import interval, listing, number, ordinal, p_value

_WELL_ABOVE = 0.1
_MOST_NAMED = 3
#: What a comparison with few seeds is advised to use at least.
ENOUGH_SEEDS = 10


def verdict(board: Leaderboard) -> str:
    return " ".join(paragraphs(board))


def paragraphs(board: Leaderboard, brief: bool = False) -> list[str]:
    """The user's own strategies, any problem with the comparison, and the answer to each question.

    If ``brief``, each answer has only its first sentence.
    """
    found = [*_on_own(board, brief), problems(board)]
    if len(board.order) == 1:
        found.append(f"There is nothing to compare with {board.baseline_name}.")
    elif _is_tested(board):
        found += [_on_these(board, brief), _on_similar(board, brief), precision(board)]
    if board.is_search:
        found.append(_work_saved(board))
    return [paragraph for paragraph in found if paragraph]


def headline(board: Leaderboard) -> str:
    """One sentence: the place of the user's best strategy, or else who beats the baseline."""
    if board.own and len(board.order) > 1:
        return _place(board, board.own[0])
    return _on_these(board, brief=True) if _is_tested(board) else ""


def problems(board: Leaderboard) -> str:
    """What undermines the whole comparison, if anything."""
    at_chance = guessing(board) if board.at_chance and not guessing_is_minor(board) else ""
    return " ".join(filter(None, [at_chance, _failures(board)]))


def place_of(board: Leaderboard, entrant: int) -> int:
    """By mean AULC. Entrants with equal scores share the better place."""
    return 1 + int((board.these.gain[entrant] < 0).sum())


def _is_tested(board: Leaderboard) -> bool:
    return any(board.these.outcome[i, board.baseline] != FAILED for i in _rivals(board))


def _on_own(board: Leaderboard, brief: bool) -> list[str]:
    """The best of the user's strategies in full, and the places of the rest. A sweep is one."""
    if not board.own or len(board.order) < 2:
        return []
    (best, *variants), *others = families(board, board.own)
    sentences, answer = [_place(board, best)], board.these
    pair = best, board.baseline
    is_undecided = answer.outcome[pair] == INCONCLUSIVE and not board.has_few_seeds
    if brief and is_undecided and not math.isnan(answer.needed[pair]):
        sentences.append(f"About {counted(answer.needed[pair], answer.unit)} would decide that.")
    if not np.isnan(answer.p[best]).all():
        low, high = answer.rank_low[best], answer.rank_high[best]
        if len(board.order) > 2 and low < high:
            sentences.append(f"The tests put it between {ordinal(low)} and {ordinal(high)}.")
        sentences += [] if brief else _among_rivals(board, answer, best, "it")
    if best != board.baseline and board.has_enough_sets and not board.failed[best]:
        sentences.append(f"On data like these, it {_against_baseline(board, board.similar, best)}.")
    if variants:
        sentences.append(
            f"It is the best of {1 + len(variants)} variants, so its gain is optimistic."
        )
    if others:
        places = [f"{_name(board, i)} is {ordinal(place_of(board, i))}" for i, *_ in others]
        sentences.append(f"Of your others, {listing(places, _MOST_NAMED)}.")
    return [" ".join(sentences)]


def _place(board: Leaderboard, entrant: int) -> str:
    place = f"{ordinal(place_of(board, entrant))} of {len(board.order)} by AULC"
    if (board.these.gain[entrant] == 0).any():
        place = f"joint {place}"
    if board.failed[entrant]:
        return f"{_name(board, entrant)} has failed runs, so it is not tested."
    if entrant == board.baseline or board.failed[board.baseline]:
        return f"{_name(board, entrant)} is {place}."
    outcome = _against_baseline(board, board.these, entrant)
    pair, answer = (entrant, board.baseline), board.these
    gain = f"gain {number(answer.gain[pair], '+.4f')}"
    if not math.isnan(answer.low[pair]):
        gain += f", 95% interval {interval(answer.low[pair], answer.high[pair])}"
    return f"{_name(board, entrant)} is {place}, and {outcome} ({gain})."


def _against_baseline(board: Leaderboard, answer: Answer, entrant: int) -> str:
    outcome = answer.outcome[board.baseline, entrant]
    return _relations(board).get(outcome, "is not tested against {}").format(board.baseline_name)


def precision(board: Leaderboard) -> str:
    """A caution if there are few seeds, and for a published suite what its tests can detect."""
    seeds = min(one.independent for one in board.datasets)
    if board.has_few_seeds and seeds > 1:
        return (
            f"{seeds:.3g} seeds give only a first look. Use {ENOUGH_SEEDS} or more before you "
            "quote a result."
        )
    return _detectable(board) if board.is_suite else ""


def _detectable(board: Leaderboard) -> str:
    """The smallest differences that the tests would find, or nothing if that is unknown."""
    (baseline, pair), (_, similar) = board.these.detectable, board.similar.detectable
    if math.isnan(baseline):
        return ""
    sizes = [f"{baseline:.2g} from {board.baseline_name}"]
    if len(board.order) > 2 and not math.isnan(pair):
        sizes.append(f"{pair:.2g} between two others")
        sizes += [] if math.isnan(similar) else [f"{similar:.2g} between them on data like these"]
    return (
        f"Four times in five, these seeds and sets detect a difference in AULC of {listing(sizes)}."
    )


def _rivals(board: Leaderboard) -> list[int]:
    return [entrant for entrant in board.order if entrant != board.baseline]


def with_outcome(answer: Answer, outcome: str, against: int) -> list[int]:
    """The entrants with this outcome against another, best first."""
    return [entrant for entrant in answer.order if answer.outcome[entrant, against] == outcome]


def guessing_is_minor(board: Leaderboard) -> bool:
    """Whether the model is at chance on some data sets, but fewer than half: a note is enough."""
    return 0 < len(board.at_chance) < len(board.datasets) / 2


def guessing(board: Leaderboard) -> str:
    """On which data sets the model ends no better than guessing. There must be one."""
    first = board.at_chance[0]
    there = f"on {first.dataset} " if len(board.at_chance) > 1 else ""
    # A score well above guessing counts as chance only because it varies so much between seeds.
    noisy = any(board.sign * (one.best - one.guessing) > _WELL_ABOVE for one in board.at_chance)
    claim = "is not clearly better than guessing" if noisy else "learns nothing, or next to it,"
    caveat = " It may only be overconfident, which accuracy would show."
    return (
        f"The model {board.condition} {claim} on "
        f"{listing([one.dataset for one in board.at_chance])}: {there}its best final "
        f"{board.measure} is {number(first.best, '.3f')}, and guessing scores "
        f"{number(first.guessing, '.3f')}. Check the features and the target, or try another model."
        f"{caveat * (board.metric == 'log_loss')}"
    )


def _failures(board: Leaderboard) -> str:
    failed = [entrant for entrant in board.order if board.failed[entrant]]
    if board.failed[board.baseline]:
        sets = listing([one.name for one in board.datasets if one.failed[board.baseline]])
        return (
            f"Every run of the baseline {board.baseline_name} failed on {sets}, so nothing is "
            "tested against it. Fix it, or choose another with albench report --baseline."
        )
    sentences = []
    if dropped := board.table.failed[board.baseline]:
        sentences.append(
            f"{counted(dropped, 'run')} of the baseline {board.baseline_name} failed or timed out. "
            "Those seeds are left out for every strategy, which may favour the baseline."
        )
    for entrant in failed[:3]:
        runs = np.concatenate([one.failed_runs[entrant] for one in board.datasets])
        sentences.append(
            f"{counted(runs.sum(), 'run')} of {_name(board, entrant)} failed or timed out."
        )
        if not runs.all():
            sentences.append(
                f"In the {(~runs).sum():,} that finished, its gain over {board.baseline_name} was "
                f"{number(board.finished_gain(entrant), '+.4f')}, which may be too high."
            )
    if failed[3:]:
        sentences.append(f"Runs of {_names(board, failed[3:])} failed too.")
    if failed:
        sentences.append("A strategy ranks last wherever it fails, and is not tested.")
    return " ".join(sentences)


def _on_these(board: Leaderboard, brief: bool) -> str:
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
    sentences = _findings(board, board.these, f"in mean {board.measure}")
    return f"{opening}, {' '.join(sentences[:1] if brief else sentences)}"


def _on_similar(board: Leaderboard, brief: bool) -> str:
    answer, count = board.similar, len(board.datasets)
    if not board.has_enough_sets:
        fewest = fewest_signs(answer.baseline_factor)
        return (
            f"{answer.title}, the result is inconclusive: with "
            f"{counted(len(board.order), 'entrant')} it takes at least {fewest} data sets, and "
            f"there {'is one' if count == 1 else f'are {count}'}."
        )
    sentences = _findings(board, answer, f"in {board.measure} on the median set")
    return f"{answer.title}, {' '.join(sentences[:1] if brief else sentences)}"


def _work_saved(board: Leaderboard) -> str:
    """WSS@95 describes a search. The tests are of the whole curve."""
    saved = board.table.wss95[board.order]
    known, sentences = saved.dropna(), []
    if len(known):
        top = known.idxmax()
        sentences.append(
            f"{_name(board, top)} has the best mean WSS@95, {number(known[top], '.3f')}: it "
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


def _findings(board: Leaderboard, answer: Answer, measure: str) -> list[str]:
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
    # The paragraph on the user's own strategy has said this of it already.
    if better and not (answer is board.these and better[0] in board.own[:1]):
        leader = _name(board, better[0])
        sentences += _among_rivals(board, answer, better[0], leader)
        if any(better[0] in variants for variants in board.sweeps.values()):
            sentences.append(
                f"{leader} was chosen from a sweep on the same data, so its gain is optimistic."
            )
    return sentences


def _leader(board: Leaderboard, answer: Answer, leader: int, measure: str) -> str:
    pair = leader, board.baseline
    place = "ranks first and beats" if answer.rank[leader] == 1 else "is the best ranked to beat"
    p = "< 0.001" if answer.p[pair] < 0.001 else f"= {p_value(answer.p[pair])}"
    if answer is board.these and leader in board.own[:1]:
        return f"{_name(board, leader)} {place} {board.baseline_name} (p {p})."
    return (
        f"{_name(board, leader)} {place} {board.baseline_name}, by "
        f"{number(answer.gain[pair])} {measure} (95% interval "
        f"{interval(answer.low[pair], answer.high[pair])}, p {p})."
    )


def _undecided(board: Leaderboard, answer: Answer, rivals: list[int], any_wins: bool) -> list[str]:
    """The most promising of the inconclusive entrants, and what would decide its case."""
    top = max(rivals, key=lambda entrant: answer.gain[entrant, board.baseline])
    pair, sentences = (top, board.baseline), []
    if any_wins:
        sentences.append(
            f"{_names(board, rivals)} cannot be told apart from {board.baseline_name}."
        )
    if math.isnan(answer.p[pair]):
        remedy = "no seed changes its score or the baseline's, so nothing can be tested"
    elif answer is board.these and board.has_few_seeds:
        remedy = "it takes more seeds to decide"
    elif math.isnan(answer.needed[pair]):
        remedy = f"the {answer.unit}s are split too evenly to say how many would decide it"
    else:
        remedy = f"about {counted(answer.needed[pair], answer.unit)} would decide it"
    best = ", the best of the undecided," if len(rivals) > 1 else ""
    gain = number(answer.gain[pair], "+.4f")
    return [*sentences, f"{_name(board, top)}{best} has a gain of {gain}; {remedy}."]


def _relations(board: Leaderboard) -> dict[str, str]:
    """What is said of an entrant, by the outcome that another has against it."""
    return {
        WORSE: "beats {}",
        BETTER: "is worse than {}",
        EQUAL: f"is equal to {{}} within {board.margin:g}",
        INCONCLUSIVE: "cannot be told apart from {}",
    }


def _among_rivals(board: Leaderboard, answer: Answer, leader: int, name: str) -> list[str]:
    parts = []
    for outcome, relation in _relations(board).items():
        if others := [i for i in with_outcome(answer, outcome, leader) if i != board.baseline]:
            parts.append(relation.format(_names(board, others)))
    sentences = [f"Among the others, {name} {'; it '.join(parts)}."] if parts else []
    undecided = with_outcome(answer, INCONCLUSIVE, leader)
    is_known = not (answer is board.these and board.has_few_seeds)
    if is_known and undecided and not math.isnan(needed := answer.needed[undecided[0], leader]):
        sentences.append(
            f"About {counted(needed, answer.unit)} would decide between it and "
            f"{_name(board, undecided[0])}."
        )
    return sentences


def _name(board: Leaderboard, entrant: int) -> str:
    return entrant_names(board)[entrant]


def _names(board: Leaderboard, entrants: list[int]) -> str:
    """Many are only counted, since the tables name them."""
    if len(entrants) > _MOST_NAMED:
        return f"{len(entrants)} strategies"
    return listing([_name(board, entrant) for entrant in entrants])


def _are(board: Leaderboard, entrants: list[int]) -> str:
    return f"{_names(board, entrants)} {'is' if len(entrants) == 1 else 'are'}"
