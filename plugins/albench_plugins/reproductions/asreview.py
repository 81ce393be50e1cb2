"""The order in which ASReview 3.0.8 reads the review of Kitchenham et al. (2010)."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import albench
from albench import Floats, Ints, Matrix, Sample
from albench_plugins.reproductions.findings import command, completed, find_file, table

#: The rows that ASReview was started from: the first relevant one, and the first other.
INITIAL = [0, 45]
_COLUMNS = ["title", "abstract", "label_included"]


@dataclass(frozen=True)
class Published:
    """What ASReview's simulator gave. ``digest`` is that of its rows in order: see `digest`."""

    picks: int
    wss95: float
    digest: str


PUBLISHED = {
    "elas_u3": Published(939, 0.5458, "62c9216c4c65c819"),
    "elas_u4": Published(520, 0.6703, "ceadca3da95c942d"),
}

_TEXT = """# ASReview 3.0.8 on Kitchenham_2010

**For {agree} of its {total} models, albench reads the same rows in the same order.**

{table}

The rows read include the two initial ones, and end with the last relevant row.

![Recall against rows read](recall.png)

## Method

{command}

`relevance` picks one row a round, starting from rows 0 and 45. The features are the TF-IDF of title
and abstract, fitted on all rows. In a fit a relevant row weighs 1 and another n₊ / (r n₋), scaled
to a mean of 1.

| Its model | TF-IDF | Classifier | r |
|---|---|---|---|
| elas_u3 | English stop words | `MultinomialNB(alpha=3.822)` | 1.2 |
| elas_u4 | 1- and 2-grams, sublinear, `max_df=0.95` | `LinearSVC(C=0.11)` | 9.8 |

ASReview's figures are the output of its simulator with scikit-learn 1.9.1, and the orders are
compared by their SHA-256. The data is the systematic review of Kitchenham et al. (2010), from
ASReview's collection, under CC BY 4.0.
"""


class Balanced(albench.Model):
    """A binary scikit-learn classifier, fitted with ASReview's weights for the two classes."""

    def __init__(self, estimator: Any, ratio: float) -> None:
        self.estimator, self.ratio = estimator, ratio
        self._pool: tuple[Matrix, Any] | None = None

    @property
    def offers(self) -> tuple[str]:
        return ("probabilities" if hasattr(self.estimator, "predict_proba") else "decision",)

    def as_sparse(self, X: Matrix) -> Any:
        """A small pool arrives dense, which would make each round fifty times as slow."""
        if self._pool is None or self._pool[0] is not X:
            from scipy import sparse

            self._pool = X, sparse.csr_array(X)
        return self._pool[1]

    def fit(self, sample: Sample, previous: albench.Classifier | None) -> albench.Classifier:
        from sklearn.base import clone

        others, relevant = np.bincount(sample.y)
        weights = np.where(sample.y == 1, 1, relevant / (self.ratio * others))
        X = self.as_sparse(sample.X)[sample.rows]
        fitted = clone(self.estimator).fit(X, sample.y, sample_weight=weights / weights.mean())
        return _Fitted(self, sample, fitted)


class _Fitted(albench.Classifier):
    learner: Balanced

    def __init__(self, learner: Balanced, sample: Sample, estimator: Any) -> None:
        super().__init__(learner, sample)
        self._estimator = estimator

    def predict_proba(self, X: Matrix) -> Floats:
        return np.asarray(self._estimator.predict_proba(self.learner.as_sparse(X)))

    def decision_function(self, X: Matrix) -> Floats:
        return np.asarray(self._estimator.decision_function(self.learner.as_sparse(X)))


def asreview(out: Path, data: Path | None, seeds: int | None, jobs: int | None) -> str:
    """The picks of relevance on a systematic review, beside ASReview's."""
    texts, y = _read(data)
    if seeds not in (None, 1):
        raise albench.InputError("asreview repeats one fixed run of each model. Leave out --seeds.")
    rows, orders, agree = [], {}, 0
    for name, theirs in PUBLISHED.items():
        orders[name], wss95 = search(name, texts, y, jobs=jobs, out=out / name)
        same = digest(orders[name]) == theirs.digest
        agree += same
        counts = str(len(orders[name])), str(theirs.picks)
        rows.append([name, *counts, "yes" if same else "no", f"{wss95:.4f}", f"{theirs.wss95:.4f}"])
    _draw(orders, y, out / "recall.png")
    header = ["Its model", "Rows read", "Theirs", "Same order", "WSS@95", "Theirs"]
    return _TEXT.format(
        agree=agree,
        total=len(PUBLISHED),
        table=table(header, rows),
        command=command("asreview", data, None),
    )


def vectoriser_and_model(name: str) -> tuple[Any, Balanced]:
    """One of ASReview's models, by its name there."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.svm import LinearSVC

    return {
        "elas_u3": (
            TfidfVectorizer(stop_words="english"),
            Balanced(MultinomialNB(alpha=3.822), 1.2),
        ),
        "elas_u4": (
            TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, max_df=0.95),
            Balanced(LinearSVC(C=0.11, random_state=0), 9.8),
        ),
    }[name]


def search(name: str, texts: Any, y: Ints, **options: Any) -> tuple[Ints, float]:
    """The rows in the order read with one of ASReview's models, and that run's WSS@95."""
    words, model = vectoriser_and_model(name)
    results = completed(
        datasets=albench.Dataset(words.fit_transform(texts), y, "Kitchenham_2010"),
        strategies="relevance",
        models={name: model},
        scenario="search",
        scale="none",
        splits=[{"pool": _mixed(y), "initial": INITIAL}],
        **options,
    )
    order = results.queries.query("strategy == 'relevance'").row.to_numpy()
    return order, float(results.leaderboard.set_index("strategy").wss95["relevance"])


def _mixed(y: Ints) -> Ints:
    """The rows with the classes mixed at random, and each class in the file's order.

    The file is sorted by label, which would hand random every relevant row first. A full shuffle
    would change which of two duplicates comes first.
    """
    order, places = np.empty_like(y), np.random.default_rng(0).permutation(y)
    for label in (0, 1):
        order[places == label] = np.flatnonzero(y == label)
    return order


def digest(order: Any) -> str:
    """The start of the SHA-256 of 0-based row numbers, joined by commas."""
    return hashlib.sha256(",".join(map(str, order)).encode()).hexdigest()[:16]


def _read(data: Path | None) -> tuple[Any, Ints]:
    import pandas as pd

    if data is None or (file := find_file(data, "kitchenham_2010.csv")) is None:
        raise albench.InputError(
            "asreview needs --data, a folder that holds Kitchenham_2010.csv from ASReview's "
            "collection of data sets. docs/search.md says where to get it."
        )
    try:
        review = pd.read_csv(file, usecols=_COLUMNS).fillna({"title": "", "abstract": ""})
    except ValueError as error:
        raise albench.InputError(f"{file} is not ASReview's file: {error}.") from None
    y = review.label_included.to_numpy()
    if len(y) != 1704 or (y == 1).sum() != 45 or (y == 0).sum() != 1659:
        raise albench.InputError(
            f"{file} is not ASReview's file, which has 1,704 rows, 45 of them included. "
            "docs/search.md says where to get it."
        )
    return review.title + " " + review.abstract, y


def _draw(orders: dict[str, Ints], y: Ints, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.add_subplot()
    for (name, order), colour in zip(orders.items(), ["#E69F00", "#0072B2"], strict=True):
        recall = y[order].cumsum() / y.sum()
        axes.step(1 + np.arange(len(order)), recall, where="post", color=colour, label=name)
    axes.plot([0, len(y)], [0, 1], "--", color="#444444", label="random, expected")
    axes.set(xlabel="Rows read", ylabel="Recall")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)
