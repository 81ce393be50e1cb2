"""`select` for files: reads a pool and its labels, and writes the rows to label next."""

import dataclasses
import glob
import logging
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.data.formats.files import format_of, unzipped
from albench.data.formats.options import Column, ReadOptions
from albench.data.reading import name_of, summary
from albench.labelling.files.pools import OWN_LABELS, Pool
from albench.labelling.files.vocabulary import SKIP, class_names
from albench.labelling.files.writing import (
    batch_suffix,
    check_output,
    whole_or_nothing,
    write_batch,
)
from albench.labelling.learner import learner_on, preview
from albench.labelling.matching.matcher import listing
from albench.labelling.method import Method, failures_worded
from albench.labelling.prepared import PreparedPool
from albench.loop.annotations import Annotation, Annotations, contradictions
from albench.plurals import counted
from albench.progress import working
from albench.registry.encoders import encoder_builder

#: The metric that reports how close the labelled rows are to the pool.
_CLOSENESS = "ise"

_log = logging.getLogger("albench")


def select_rows(
    path: Path,
    labelled: list[Path],
    out: Path | None,
    n: int | None,
    method: Method,
    options: ReadOptions,
    force: bool = False,
    identity: Column | None = None,
    classes: str | None = None,
    relevant: str | None = None,
) -> str:
    """Returns what to tell the user."""
    method.check_size(n)
    out, name = out or _free_name(path), method.strategy_recipe.name
    options = dataclasses.replace(options, task=method.task)  # It may be a plugin's.
    check_output(path, out, labelled)
    allowed = None if classes is None else class_names(classes)
    with working(f"reading {path.name}"):
        pool = Pool(path, labelled, options, identity, allowed, streams=method.streams)
        labels, skipped = read_labels(pool)
    y, target, sought = pool.vocabulary.encode(labels, relevant)
    answered = target.known(y)
    answered[skipped] = True
    if out.exists() and not force and not _is_fully_read(pool, out, answered):
        raise InputError(
            f"{out} exists, and may hold labels that the inputs lack. Pass it with --labeled and "
            "choose another --out, or replace it with --force."
        )
    _warn_of_forgotten_batches(pool, [out, *labelled], answered)
    features = pool.features(encoder_builder(method.registry))
    _log.info("%s", summary(name_of(path), features.features, pool.target_name, y, target))
    pool.log_warnings()
    if answered.all():
        own = OWN_LABELS if pool.target is None else pool.target_name
        advice = f"ignore its labels with --drop {own}" if pool.has_own_labels else "give no labels"
        raise InputError(
            f"every row of {path} has a label{' or is skipped' if len(skipped) else ''}, so none "
            f"is left to select. To choose among them all the same, {advice}."
        )
    with failures_worded(name, path), working(f"choosing rows by {name}"):
        prepared = PreparedPool(features, method.scale, method.seed)
        learner = learner_on(prepared, method, y, target, sought, skipped)
        rows = learner.ask(n)
    with whole_or_nothing(out) as scratch:
        label_name = pool.label_name if classes or target.is_multiple else pool.target_name
        write_batch(pool, scratch, rows, label_name)
    pool.log_warnings()
    closeness = method.build("metric", _CLOSENESS)
    with working(f"wrote {out.name}; measuring its divergence"):
        before, after = (closeness.estimate(preview(learner, new)) for new in (rows[:0], rows))
    sampled = " ± is the standard error of an estimate from random rows." if after[1] else ""
    more = f" Fill in {pool.instructions}." if target.is_multiple else ""
    if out.suffix.lower() == ".npy":
        more = f" They are rows {', '.join(map(str, rows))}."
    return (
        f"Wrote {len(rows):,} rows to {out}, chosen by {name}.{more}\n"
        f"Divergence of the labelled rows from the pool's distribution: {_figure(*before)} now, "
        f"{_figure(*after)} with these.\n"
        f"A perfect match is 0, an empty sample is 1, and a tiny one can be more.{sampled}"
    )


def _figure(value: float, error: float) -> str:
    return f"{value:.3g} ± {error:.1g}" if error else f"{value:.3g}"


def read_labels(pool: Pool) -> tuple[Any, Ints]:
    """Each row of `Pool.whole`'s label as text or None, and the rows that are only skipped."""
    own = pool.own_answers()
    pool.matcher.preference = dict.fromkeys(own.rows.tolist(), -1)
    files = [own, *map(pool.answers_in, pool.files)]
    pool.refuse_empty(files[1:])
    meant = pool.vocabulary.meanings([one for file in files for one in file.labels if one != SKIP])
    spelling = {meaning: written for written, meaning in reversed(meant.items())}
    answers = [
        Annotation(row, spelling.get(meant.get(label)), annotator, source=file.place(at), time=time)
        for file in files
        for at, (row, label, annotator, time) in enumerate(
            zip(file.rows.tolist(), file.labels, file.annotators, file.times, strict=True)
        )
    ]
    if found := contradictions(answers):
        raise InputError(f"{listing(found, '; ')}. Keep one label for each row.")
    label_of = Annotations(sorted(answers, key=lambda one: one.time or "")).labels()
    labels = np.full(len(pool.whole), None, object)
    labels[list(label_of)] = list(label_of.values())
    skipped = np.array(sorted({one.row for one in answers} - label_of.keys()), np.intp)
    if len(skipped):
        pool.notes.append(
            f"{counted(len(skipped), 'row')} marked ?, - or skip will not be chosen. If that is a "
            "class, name the classes with --classes"
        )
    return labels, skipped


def _free_name(path: Path) -> Path:
    """pool.next.csv or, if that exists, pool.next2.csv and so on."""
    turn, suffix = 1, batch_suffix(path)
    while (out := Path(f"{_stem(path)}.next{turn if turn > 1 else ''}{suffix}")).exists():
        turn += 1
    return out


def _stem(path: Path) -> Path:
    return path.resolve() if path.is_dir() else unzipped(path).with_suffix("")


def _warn_of_forgotten_batches(pool: Pool, named: list[Path], answered: Any) -> None:
    stem, given = _stem(pool.path), {path.resolve() for path in named}
    for batch in sorted(stem.parent.glob(f"{glob.escape(stem.name)}.next*")):
        unread = batch.resolve() not in given and format_of(batch)
        if unread and _is_fully_read(pool, batch, answered) is False:
            pool.notes.append(
                f"{batch} holds labels that are not used, so its rows may be chosen again. Pass it "
                "with --labeled"
            )


def _is_fully_read(pool: Pool, path: Path, answered: Any) -> bool | None:
    """Whether a file is an earlier batch with no answer that the inputs lack. None if unsure."""
    noted = len(pool.notes)
    try:
        file = pool.read_beside(path)[0]
        if not file.numbered:
            return None
        matcher, remarks = pool.new_matcher(), set(file.filled_columns()) - {pool.label_name}
        if file.filled_columns() or pool.has_own_labels:
            own_rows, labels = pool.labels_in(file)
            if labels:
                rows = matcher.find(file.sought(own_rows, pool.target)).rows
                needed = np.array([label != SKIP for label in labels]) | (rows >= 0)
                if not ((rows >= 0) & answered[rows])[needed].all():
                    return False
        return None if remarks else True
    except InputError:
        return None
    finally:
        del pool.notes[noted:]
