"""Aggregation of votes that are sets of tags."""

from functools import cache

import numpy as np

import albench
from albench import Aggregator, Consensus, Target, Votes
from albench_plugins.aggregators.candidates import means

#: Tags that nobody gave to a row are left out as far as they would make more votes than this.
_MOST_VOTES = 1_000_000


@cache
def _yes_or_no() -> Target:
    target: Target = albench.make("task", "classification").numbered(2)
    return target


def tag_by_tag(aggregator: Aggregator, votes: Votes) -> Consensus:
    """Decide each tag of each row as a question of yes or no, on which the row's voters vote.

    All the questions are aggregated together, so an annotator's tendency to miss tags, or to give
    too many, is learnt from every tag. A row's confidence is the product of its questions'. An
    annotator's skill is how often their set of tags is the result, on rows with several votes.
    """
    from scipy import sparse

    target, n, count = votes.target, votes.n_rows, len(votes)
    given = target.indicator(votes.labels)
    voters = sparse.csr_array((np.ones(count), (votes.rows, np.arange(count))), (n, count))
    named, sizes = voters @ given, np.diff(voters.indptr)
    named.sort_indices()
    # The tags that nobody gave to a row all have the same votes, so only their number matters.
    n_named = np.diff(named.indptr)
    n_others = np.minimum(max(target.n_outputs, 1) - n_named, _MOST_VOTES // count + 1) * (
        sizes > 0
    )
    rows = np.append(np.arange(n).repeat(n_named), np.arange(n).repeat(n_others))
    questions, cast = voters[rows].nonzero()
    is_named, says_yes = questions < named.nnz, np.zeros(len(cast), np.intp)
    if named.nnz:
        says_yes[is_named] = given[cast[is_named], named.indices[questions[is_named]]]
    people = votes.annotators[cast]
    answers = aggregator.aggregate(
        Votes(
            questions.astype(np.intp), people, says_yes, len(rows), votes.n_annotators, _yes_or_no()
        )
    )
    kept = np.split(np.where(answers.labels[: named.nnz], named.indices, -1), named.indptr[1:-1])
    labels = target.pack(
        [
            tuple(tags[tags >= 0].tolist()) if size else None
            for tags, size in zip(kept, sizes, strict=True)
        ]
    )
    confidence = np.where(sizes > 0, 1.0, np.nan)
    np.multiply.at(confidence, rows, answers.confidence)
    shared, is_right = sizes[votes.rows] > 1, target.same(votes.labels, labels[votes.rows])
    skill = means(votes.annotators[shared], is_right[shared] * 1.0, votes.n_annotators)
    return Consensus(labels, confidence, skill)
