"""Simulated crowds. Each function gives a frame of votes, and the truth by row."""

import numpy as np
import pandas as pd

import albench
from albench.targets import target_for


def _asked(rng, rows, annotators, each, overlap):
    """Who votes on what. A share ``overlap`` of the rows get ``each`` votes, and the rest one."""
    who = rng.random((rows, annotators)).argsort(axis=1)[:, :each]
    asked = (rng.random((rows, 1)) < overlap) | (np.arange(each) == 0)
    return asked.nonzero()[0], who[asked]


def class_votes(
    rows=300,
    annotators=10,
    classes=3,
    each=3,
    overlap=1.0,
    skills=(0.5, 0.95),
    likeness=None,
    hard=0.0,
    skew=0.0,
    seed=0,
):
    """Skills are evenly spaced. The smaller ``likeness``, the more each has their own confusions.

    On a share ``hard`` of the rows, half the annotators take the row for one other class.
    """
    rng, shares = np.random.default_rng(seed), np.exp(-skew * np.arange(classes))
    truth = rng.choice(classes, rows, p=shares / shares.sum())
    row, who = _asked(rng, rows, annotators, each, overlap)
    skill = np.linspace(*skills, annotators)[:, None, None]
    confusions = np.where(np.eye(classes), skill, (1 - skill) / (classes - 1))
    if likeness:
        confusions = np.apply_along_axis(rng.dirichlet, 2, likeness * confusions)
    misled = (rng.random(rows) < hard)[row] & (rng.random(len(row)) < 0.5)
    seen = np.where(misled, rng.integers(classes, size=rows)[row], truth[row])
    label = rng.multinomial(1, confusions[who, seen]).argmax(axis=1)
    return pd.DataFrame({"row": row, "annotator": who, "label": label}), pd.Series(truth)


def number_votes(
    rows=300, annotators=10, each=3, overlap=1.0, noises=(0.5, 0.5), bias=0.0, wild=0.0, seed=0
):
    """The truth has a standard deviation of 1, and a wild vote one of 30."""
    rng = np.random.default_rng(seed)
    truth, (row, who) = rng.normal(size=rows), _asked(rng, rows, annotators, each, overlap)
    noise = np.where(rng.random(len(row)) < wild, 30, np.linspace(*noises, annotators)[who])
    label = rng.normal(truth[row] + rng.normal(0, bias, annotators)[who], noise)
    return pd.DataFrame({"row": row, "annotator": who, "label": label}), pd.Series(truth)


def as_votes(said, task="classification", classes=None):
    """`albench.Votes` from a frame or a list of (row, annotator, label), with rows from 0."""
    frame = pd.DataFrame(said, columns=["row", "annotator", "label"])
    rows, annotators = (frame[name].to_numpy(np.intp) for name in ("row", "annotator"))
    target = target_for(task).including(range(classes) if classes else frame.label)
    counts = (int(one.max(initial=0)) + 1 for one in (rows, annotators))
    return albench.Votes(rows, annotators, target.encode(frame.label), *counts, target)
