"""Readers for the public data sets that are not plain tables, each in its makers' own layout."""

import csv
import gzip
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import albench

#: A text with its label.
_Labelled = Iterator[tuple[str, str]]


def _lines(paths: list[Path], encoding: str = "utf-8") -> Iterator[str]:
    for path in paths:
        with path.open(encoding=encoding) as lines:
            yield from lines


def _banking77(paths: list[Path]) -> _Labelled:
    for path in paths:
        with path.open(encoding="utf-8", newline="") as lines:
            yield from ((row["text"], row["category"]) for row in csv.DictReader(lines))


def _clinc150(paths: list[Path]) -> _Labelled:
    for part in json.loads(paths[0].read_bytes()).values():
        yield from part


def _snips(paths: list[Path]) -> _Labelled:
    """A command comes in pieces, one for each slot."""
    for path in paths:
        # One file spells an emoji as two halves, which only UTF-16 joins.
        text = path.read_bytes().decode("utf-8", "surrogatepass")
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")
        for intent, commands in json.loads(text).items():
            for command in commands:
                yield "".join(piece["text"] for piece in command["data"]), intent


def _trec(paths: list[Path]) -> _Labelled:
    """A line starts with COARSE:fine, and the coarse label is taken."""
    for line in _lines(paths, "latin-1"):
        labels, question = line.split(" ", 1)
        yield question, labels.partition(":")[0]


def _sst2(paths: list[Path]) -> _Labelled:
    for line in _lines(paths):
        label, sentence = line.split(" ", 1)
        yield sentence, {"0": "negative", "1": "positive"}[label]


def _sms(paths: list[Path]) -> _Labelled:
    for line in _lines(paths):
        label, message = line.split("\t", 1)
        yield message, label


def _review(paths: list[Path]) -> tuple[Any, Any]:
    """Where a review gives it, the label is the decision on the abstract, not on the full text."""
    import pandas as pd

    papers = pd.read_csv(paths[0], dtype=str, keep_default_na=False)
    decisions = papers.get("label_abstract_screening", papers["label_included"])
    return papers[["title", "abstract"]], decisions.map({"0": "excluded", "1": "included"}).tolist()


def _texts(read: Callable[[list[Path]], _Labelled]) -> Callable[[list[Path]], tuple[Any, Any]]:
    def as_column(paths: list[Path]) -> tuple[Any, Any]:
        import pandas as pd

        texts, labels = zip(*read(paths), strict=True)
        return pd.DataFrame({"text": [" ".join(text.split()) for text in texts]}), list(labels)

    return as_column


def _idx(paths: list[Path]) -> tuple[Any, Any]:
    """MNIST's format: the images after a header of 16 bytes, and the labels after one of 8."""
    images, labels = (gzip.decompress(path.read_bytes()) for path in paths)
    pixels = np.frombuffer(images, np.uint8, offset=16)
    return pixels.reshape(-1, 28, 28), np.frombuffer(labels, np.uint8, offset=8)


def _pixel_rows(paths: list[Path]) -> tuple[Any, Any]:
    rows = np.loadtxt(paths[0], np.uint8, delimiter=",")
    return rows[:, :-1].reshape(-1, 28, 28), rows[:, -1]


def _sequences(paths: list[Path]) -> tuple[Any, Any]:
    with np.load(paths[0], allow_pickle=False) as arrays:
        return (arrays["X"], arrays["lengths"]), arrays["y"]


def _goemotions(paths: list[Path]) -> tuple[Any, Any]:
    """A line holds a comment and its emotions, as numbers of lines in the last file."""
    import pandas as pd

    names = paths[-1].read_text("utf-8").split()
    texts, tags, _ = zip(*(line.split("\t") for line in _lines(paths[:-1])), strict=True)
    return pd.DataFrame({"text": texts}), [{names[int(k)] for k in one.split(",")} for one in tags]


def _mulan(paths: list[Path]) -> tuple[Any, Any]:
    """Its training and test parts as one set. The last file names the tags."""
    import pandas as pd
    from scipy import sparse

    parts = [albench.read(path, task="multilabel") for path in paths[:-1]]
    X, y = [part.X for part in parts], [part.label_kind.decode(part.y) for part in parts]
    if isinstance(X[0], pd.DataFrame):
        return pd.concat(X, ignore_index=True), np.concatenate(y)
    return sparse.vstack(X, "csr") if sparse.issparse(X[0]) else np.vstack(X), np.concatenate(y)


#: From a data set's files to its items and labels.
READERS: dict[str, Callable[[list[Path]], tuple[Any, Any]]] = {
    "banking77": _texts(_banking77),
    "clinc150": _texts(_clinc150),
    "goemotions": _goemotions,
    "idx": _idx,
    "mulan": _mulan,
    "pixel_rows": _pixel_rows,
    "review": _review,
    "sequences": _sequences,
    "sms": _texts(_sms),
    "snips": _texts(_snips),
    "sst2": _texts(_sst2),
    "trec": _texts(_trec),
}
