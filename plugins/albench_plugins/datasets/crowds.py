"""Readers for the public data sets that come with their annotators' votes."""

import html
from collections.abc import Callable
from pathlib import Path
from typing import Any

_Keywords = dict[str, Any]


def _music(paths: list[Path]) -> _Keywords:
    """The songs that nobody voted on are the test set."""
    import pandas as pd

    votes, *parts = (pd.read_csv(path) for path in paths)
    songs = pd.concat(parts, ignore_index=True)
    rows = pd.Index(songs.id).get_indexer(votes["Input.song"])
    return {
        "X": songs.filter(like="feature").to_numpy(),
        "y": songs["class"].tolist(),
        "test": songs.index >= len(parts[0]),
        "votes": {"row": rows, "annotator": votes.WorkerID, "label": votes["Answer.pred_label"]},
    }


def _rte(paths: list[Path]) -> _Keywords:
    """Each line is a vote, and repeats its pair of texts."""
    import pandas as pd

    votes = pd.read_csv(paths[0])
    pairs, rows = votes.drop_duplicates("orig_id"), votes.orig_id.factorize()[0]
    return {
        "X": pairs[["text", "hypothesis"]].map(html.unescape).reset_index(drop=True),
        "y": pairs.gold.tolist(),
        "votes": {"row": rows, "annotator": votes["!amt_worker_ids"], "label": votes.response},
    }


def _gwsd(paths: list[Path]) -> _Keywords:
    """Workers have no names, so each of the eight columns of each batch counts as one annotator.

    The truth is the class that the makers inferred from these votes. The sentences that screened
    the workers have none.
    """
    import pandas as pd

    table = pd.read_csv(paths[0], sep="\t").dropna(subset="agree").reset_index(drop=True)
    workers = [f"worker_{number}" for number in range(8)]
    votes = table.melt(["round", "batch"], workers, ignore_index=False)
    names = votes["round"].astype(str) + "_" + votes.batch.astype(str) + "_" + votes.variable
    labels = votes.value.str.removesuffix("s")
    return {
        "X": table[["sentence"]],
        "y": table[["disagree", "agree", "neutral"]].idxmax(axis=1).tolist(),
        "votes": {"row": votes.index, "annotator": names.tolist(), "label": labels.tolist()},
    }


#: From a data set's files to the keywords of its `Dataset`.
CROWD_READERS: dict[str, Callable[[list[Path]], _Keywords]] = {
    "gwsd": _gwsd,
    "music": _music,
    "rte": _rte,
}
