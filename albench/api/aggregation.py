"""One label for each row, from a table of several annotators' votes."""

import logging
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from albench import defaults
from albench.contracts.aggregator import Aggregator, Votes, consensus_of
from albench.contracts.arrays import Ints
from albench.contracts.capabilities import serves
from albench.contracts.errors import InputError
from albench.contracts.target import Labels, Target
from albench.registry.plugins import load_plugins
from albench.registry.recipes import recipe_for

_COLUMNS = ("row", "annotator", "label")
# Finding the plugins takes longer than aggregating a few thousand votes.
_installed = cache(partial(load_plugins, ()))


def aggregate(
    votes: pd.DataFrame, method: str | Aggregator = "auto", *, task: str = defaults.TASK
) -> pd.DataFrame:
    """Turn several annotators' votes into one label for each row.

    Args:
        votes: A frame with the columns ``row``, ``annotator`` and ``label``. Rows and annotators
            may have any hashable names. If an annotator changes their answer for a row, the later
            one replaces the earlier. The same answer given twice counts twice. A missing label is
            a skip, and replaces nothing.
        method: An aggregator or its spec: ``auto``, ``dawid_skene``, ``majority`` or a plugin's.
        task: ``regression`` if the labels are quantities. Otherwise each number is a class.

    Returns:
        A frame indexed by row, in the order of first mention, with ``label`` and ``confidence``,
        from 0 to 1. Both are missing for a row that everybody skipped.

    Raises:
        InputError: If a column is missing, a vote names no row or annotator, or the labels or the
            method do not suit the task.

    Example:
        >>> import pandas as pd
        >>> said = [(7, "ann", "cat"), (7, "bo", "cat"), (7, "cy", "dog"), (9, "bo", "dog")]
        >>> votes = pd.DataFrame(said, columns=["row", "annotator", "label"])
        >>> albench.aggregate(votes).label.to_dict()
        {7: 'cat', 9: 'dog'}
    """
    _check_columns(votes)
    registry = _installed()
    recipe = recipe_for("aggregator", method, registry, hashed=False)
    aggregator = recipe.builder(registry)()
    y, target = registry.task(task).target.read(votes["label"], len(votes))
    if not serves(aggregator.tasks, task):
        raise InputError(f"the aggregator {recipe.name} does not serve {task}. Use auto.")
    (rows, names), (annotators, people) = (_numbered(votes, one) for one in _COLUMNS[:2])
    given = np.flatnonzero(target.known(y))
    kept = given[
        _is_current((rows * len(people) + annotators)[given], target.take(y, given), target)
    ]
    labels = target.take(y, kept)
    for warning in target.warnings(labels):
        logging.getLogger("albench").warning("%s", warning)
    found = consensus_of(
        aggregator, Votes(rows[kept], annotators[kept], labels, len(names), len(people), target)
    )
    voted = np.flatnonzero(target.known(found.labels))
    decoded = pd.Series(target.decode(target.take(found.labels, voted)), voted)
    if len(voted) < len(names) and decoded.dtype.kind in "iu":
        decoded = decoded.astype(object)  # A missing label would turn integers into floats.
    result = pd.DataFrame({"label": decoded, "confidence": found.confidence}, range(len(names)))
    return result.set_axis(names.rename("row"))


def _is_current(pairs: Ints, labels: Labels, target: Target) -> NDArray[np.bool_]:
    """Whether each vote equals its annotator's last for that row. ``pairs`` numbers the two."""
    groups, distinct = pd.factorize(pairs)
    last = np.zeros(len(distinct), np.intp)
    np.maximum.at(last, groups, np.arange(len(groups)))
    current: NDArray[np.bool_] = last[groups] == np.arange(len(groups))
    earlier = np.flatnonzero(~current)
    current[earlier] = target.same(
        *(target.take(labels, at) for at in (earlier, last[groups[earlier]]))
    )
    return current


def _check_columns(votes: Any) -> None:
    wanted = "votes must be a pandas DataFrame with one column each of row, annotator and label"
    if not isinstance(votes, pd.DataFrame):
        raise InputError(f"{wanted}, not a {type(votes).__name__}.")
    if any(list(votes.columns).count(name) != 1 for name in _COLUMNS):
        raise InputError(
            f"{wanted}, but its columns are {list(votes.columns[:20])}. Use "
            "votes.rename(columns=…), or votes.melt(…) if each annotator has a column."
        )


def _numbered(votes: pd.DataFrame, column: str) -> tuple[Any, pd.Index]:
    """A number from 0 for each vote's row or annotator, and the name of each number."""
    try:
        numbers, names = pd.factorize(votes[column])
    except TypeError as error:
        raise InputError(
            f"each {column} needs a name such as a text or a number: {error}."
        ) from None
    if (numbers < 0).any():
        place = votes.index[numbers.argmin()]
        raise InputError(f"the vote at the index {place} has no {column}. Name one, or drop it.")
    return numbers, names
