"""Who labelled a file, and which rows a second annotator should see."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.labelling.campaign.history import History
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.files.annotation_tools import TASK
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.pools import FileLabels
from albench.labelling.matching.matcher import listing

#: Numbers are disputed if they lie more than this many standard deviations of all labels apart.
_APART = 0.5


def known_name(history: History, name: str) -> str:
    """A name as the campaign has it already, should it differ only in case or spaces."""
    if not (tidy := " ".join(str(name).split())):
        raise InputError("an annotator's name cannot be empty.")
    if tidy.casefold() in history.machines:
        raise InputError(
            f"{tidy} is a machine's name. Use --machine, or give the person another name."
        )
    return history.annotators.get(tidy.casefold(), tidy)


def attributed(
    campaign: OpenCampaign, file: LabelFile, labels: FileLabels, given: str | None, correct: bool
) -> FileLabels:
    """A file's labels and notes, each with its annotator as far as that can be known.

    The file's own column of annotators counts first, then the name ``given``, and then the one to
    whom its batch was handed. A given name also stands for a tool's only user. The users of
    the project that `sync` keeps have the names under which it brings their annotations.
    """
    history, named = (
        campaign.history,
        {*labels.annotators, *(one.annotator for one in labels.notes)},
    )
    given = None if given is None else known_name(history, given)
    names: dict[str | None, str | None] = {}
    spelt: dict[str, str] = {}
    is_synced = TASK in file.table.names
    aliases = history.aliases if is_synced else {}
    for name in sorted(filter(None, named)):
        known = known_name(history, aliases.get(name, name))
        names[name] = spelt.setdefault(known.casefold(), known)
    if given is not None and len(spelt) == 1 and file.is_export and not is_synced:
        names = dict.fromkeys(names, given)
    elif given is not None and (others := set(spelt.values()) - {given}):
        raise InputError(
            f"{file.name} names the annotators {listing(sorted(others))}, and not only {given}. "
            "Leave out --annotator."
        )
    if None in named:
        names[None] = given or _holder_of_batch(campaign, file.path, labels, correct)
    labels = replace(
        labels,
        annotators=[names[name] for name in labels.annotators],
        notes=[note._replace(annotator=names[note.annotator]) for note in labels.notes],
    )
    if given is None and not file.is_export:
        _refuse_unknown_names(campaign, labels)
    return labels


def _holder_of_batch(
    campaign: OpenCampaign, path: Path | None, labels: FileLabels, correct: bool
) -> str | None:
    """The annotator of the batch that holds all of a file's rows, if there is one."""
    history, items = campaign.history, {campaign.item_at.get(row) for row in labels.rows.tolist()}
    fitting = [one for one in history.batches if items <= history.handed_out[one.step]]
    files = [(one, Path(one.details.get("file", ""))) for one in fitting]
    at_path = [one for one, file in files if path and file == path.absolute()]
    if at_path or correct:  # Anybody may have written a file of corrections.
        return at_path[-1].details.get("annotator") if at_path else None
    by_name = [one for one, file in files if path and file.name == path.name]
    holders = {one.details.get("annotator") for one in by_name[-1:] or fitting}
    if len(holders) > 1:
        raise InputError(
            f"{labels.source}: its rows were handed to {listing(sorted(map(str, holders)))}. Say "
            "whose labels these are with --annotator."
        )
    return holders.pop() if holders else None


def _refuse_unknown_names(campaign: OpenCampaign, labels: FileLabels) -> None:
    """A new name on a row that a known annotator was to label is probably a typo."""
    history, answered = campaign.history, set(zip(labels.rows, labels.annotators, strict=True))
    for at, (row, name) in enumerate(zip(labels.rows.tolist(), labels.annotators, strict=True)):
        if name is None or name.casefold() in history.annotators or row not in campaign.item_at:
            continue
        awaited = history.items[campaign.item_at[row]].pending
        if missing := [who for who in awaited if who is not None and (row, who) not in answered]:
            raise InputError(
                f"{labels.place(at)}: unknown annotator {name!r}, on a row that was handed to "
                f"{missing[0]}. {suggest(name, history.annotators.values())} To take a new "
                "annotator's labels, add them alone, with --annotator."
            )


def disputed_items(campaign: OpenCampaign) -> list[int]:
    """The labelled items on which annotators disagree, and that no correction has settled."""
    annotations, meant = campaign.annotations(), campaign.meanings()
    items = [item for item in campaign.history.at("labelled") if annotations.is_disputed(item)]
    if not items or not campaign.pool.options.label_kind.is_numeric:
        return items
    apart = _APART * np.std([meant[label] for label in annotations.labels().values()])
    answers = ([meant[one.label] for one in annotations.current(item)] for item in items)
    return [item for item, given in zip(items, answers, strict=True) if np.ptp(given) > apart]


def rows_to_repeat(
    campaign: OpenCampaign, annotator: str, n: int, rng: np.random.Generator
) -> Ints:
    """Up to ``n`` rows that others have labelled, and that this annotator has not seen.

    Disputed rows come first, unless a majority has formed or somebody else has been asked. Then
    come those with the fewest answers, at random.
    """
    history, annotations = campaign.history, campaign.annotations()
    disputed, ranks = set(disputed_items(campaign)), {}
    for item in history.at("labelled"):
        state, current = history.items[item], annotations.current(item)
        seen_by = {*state.pending, *(one.annotator for one in annotations.of(item))}
        if campaign.in_pool(item) and annotator not in seen_by and not current[0].corrects:
            agreeing = sum(one.label == annotations.label(item) for one in current)
            is_open = item in disputed and 2 * agreeing <= len(current) and not state.pending
            ranks[campaign.rows[item]] = 0 if is_open else len(current) + len(state.pending)
    shuffled = rng.permutation(sorted(ranks)).tolist()
    return np.array(sorted(shuffled, key=ranks.__getitem__)[:n], np.intp)
