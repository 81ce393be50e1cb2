"""Combines a model's predictions with the labels of machines, by weights that are learnt.

The weights are few, and start from trust in the machines. So they serve with no labels at all, and
some dozen labels overrule them.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp, softmax

from albench.contracts.arrays import Floats, Ints
from albench.contracts.model import Constant, Predictions
from albench.contracts.target import Labels, Target
from albench.targets.classes import Classes
from albench.targets.numbers import Numbers
from albench.targets.tags import Tags

#: The confidence of a machine that states none, and the most that is believed unchecked.
_USUAL, _SUREST = 0.8, 0.95
#: How far the weights may stray from their start, as standard deviations: that of the model, of a
#: machine's label, of its confidence, and of one class given the machine's label.
_MODEL_SD, _LABEL_SD, _CONFIDENCE_SD, _CONFUSION_SD = 0.3, 2.0, 1.0, 0.3
#: With more classes than this, all weights are tied over the classes.
_MOST_CONFUSED = 30
_FEWEST_NUMBERS = 5
#: The usual share of a tag counts as so many rows beside the model's own.
_SMOOTHING = 5


@dataclass
class MachineLabels:
    """One machine's encoded label or a gap for each row, and its confidence or NaN, (N,)."""

    labels: Labels
    confidence: Floats


class Stacking:
    """The weights for some machines. Rows are positions in their `MachineLabels`."""

    def __init__(self, target: Target, machines: Sequence[MachineLabels]) -> None:
        self._target = target
        self._labels = np.column_stack([one.labels for one in machines])
        self._known = np.column_stack([target.known(one.labels) for one in machines])
        # Machines tend to err together, so several count as much as one until labels say more.
        self._share = self._known / np.maximum(self._known.sum(axis=1, keepdims=True), 1)
        stated = np.column_stack([one.confidence for one in machines])
        self._confidence = np.where(np.isnan(stated), _USUAL, stated)

    def offers(self, of_model: Collection[str]) -> set[str]:
        """What the combination offers, given what the model does."""
        raise NotImplementedError

    def evidence(self, predictions: Predictions) -> Floats:
        """The model's part, with one entry for each of its rows."""
        raise NotImplementedError

    def fit(self, evidence: Floats, rows: Ints, y: Labels) -> None:
        """Learn the weights from the `evidence` of models that had not seen these rows."""
        raise NotImplementedError

    def outputs(self, predictions: Predictions, rows: Ints | None) -> dict[str, Any]:
        """Attributes of the combined `Predictions`. ``rows`` is None if they are not the pool's."""
        raise NotImplementedError

    def _centred(self, values: Floats) -> tuple[Floats, Floats]:
        """Each machine's mean over the rows that it has labelled, (M,), and the values less it."""
        means = (values * self._known).sum(axis=0) / np.maximum(self._known.sum(axis=0), 1)
        return means, values - means


class _OfClasses(Stacking):
    """A multinomial logit, in which a class k has the score

    a · log p(k) + Σ over machines of ([its label is k] · (w + v · confidence) + b[its label, k])
    """

    def __init__(self, target: Target, machines: Sequence[MachineLabels]) -> None:
        super().__init__(target, machines)
        classes, count = target.n_classes, len(machines)
        # The log-odds of its label against one other class, if its confidence is about right.
        right = 1 / classes + (1 - 1 / classes) * np.clip(self._confidence, 0.02, _SUREST)
        means, self._sureness = self._centred(logit(right) + np.log(classes - 1))
        self._cells = count * classes**2 if classes <= _MOST_CONFUSED else 0
        self._start = np.concatenate([[1], means, np.ones(count), np.zeros(self._cells)])
        self._spread = np.repeat(
            [_MODEL_SD, _LABEL_SD, _CONFIDENCE_SD, _CONFUSION_SD], [1, count, count, self._cells]
        )
        self._weights = self._start

    def offers(self, of_model: Collection[str]) -> set[str]:
        return {"probabilities"}

    def evidence(self, predictions: Predictions) -> Floats:
        """Log-probabilities, smoothed so that a class that the model has not met is possible."""
        size, classes = predictions.X.shape[0], self._target.n_classes
        if isinstance(predictions.classifier, Constant):
            return np.zeros((size, classes))
        if "probabilities" in predictions.offers:
            proba = predictions.proba
        elif "decision" in predictions.offers:
            scores = predictions.decision
            proba = softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, 1)
        else:
            proba = 0.2 / classes + 0.8 * (predictions.labels[:, None] == np.arange(classes))
        return np.log(proba + 1 / len(predictions.classifier.sample.rows))

    def _design(self, rows: Ints) -> Any:
        """The matrix (n · K, weights) that gives the machines' part of the scores."""
        classes, count = self._target.n_classes, self._labels.shape[1]
        at, machine = np.nonzero(self._known[rows])
        label, share, sureness = (
            one[rows[at], machine] for one in (self._labels, self._share, self._sureness)
        )
        entries = [
            (share, at * classes + label, 1 + machine),
            (share * sureness, at * classes + label, 1 + count + machine),
        ]
        for k in range(classes if self._cells else 0):
            cell = (machine * classes + label) * classes + k
            entries.append((share, at * classes + k, 1 + 2 * count + cell))
        values, *places = map(np.concatenate, zip(*entries, strict=True))
        return sparse.coo_array((values, places), (len(rows) * classes, len(self._start)))

    def fit(self, evidence: Floats, rows: Ints, y: Labels) -> None:
        design, truth = self._design(rows), (np.arange(len(rows)), y)

        def loss(steps: Floats) -> tuple[float, Floats]:
            weights = self._start + self._spread * steps
            scores = weights[0] * evidence + (design @ weights).reshape(evidence.shape)
            scores -= logsumexp(scores, axis=1, keepdims=True)
            errors = np.exp(scores)
            errors[truth] -= 1
            slope = design.T @ errors.ravel()
            slope[0] = np.vdot(errors, evidence)
            return steps @ steps / 2 - scores[truth].sum(), steps + self._spread * slope

        steps = minimize(loss, np.zeros(len(self._start)), jac=True, method="L-BFGS-B").x
        self._weights = self._start + self._spread * steps

    def outputs(self, predictions: Predictions, rows: Ints | None) -> dict[str, Any]:
        scores = max(self._weights[0], 0.01) * self.evidence(predictions)
        if rows is not None:
            scores += (self._design(rows) @ self._weights).reshape(scores.shape)
        return {"proba": softmax(scores, axis=1), "labels": scores.argmax(axis=1)}


class _OfNumbers(Stacking):
    """A ridge regression that corrects the model's prediction f by

    Σ over machines of ((w + v · its confidence) · (its label − f) + s · f + b)
    """

    def __init__(self, target: Target, machines: Sequence[MachineLabels]) -> None:
        super().__init__(target, machines)
        self._sureness, self._centre = self._centred(self._confidence)[1], 0.0
        self._start = self._weights = np.repeat([1.0, 0, 0, 0], len(machines))

    def offers(self, of_model: Collection[str]) -> set[str]:
        return {"variance"} & set(of_model)

    def evidence(self, predictions: Predictions) -> Floats:
        return predictions.labels

    def _design(self, evidence: Floats, rows: Ints) -> Floats:
        share, model = self._share[rows], evidence[:, None]
        gap = share * np.nan_to_num(self._labels[rows] - model)
        return np.hstack([gap, gap * self._sureness[rows], share * (model - self._centre), share])

    def fit(self, evidence: Floats, rows: Ints, y: Labels) -> None:
        if len(rows) < _FEWEST_NUMBERS:
            return
        self._centre = y.mean()
        design = self._design(evidence, rows)
        errors = y - evidence - design @ self._start
        noise = min(np.mean(errors**2), np.mean((y - evidence) ** 2))
        # The prior counts as much as one row. The offsets b have the labels' own unit.
        penalty = np.diag(np.repeat([noise, noise, noise, 0.1], self._labels.shape[1]) ** 0.5)
        wanted = np.append(errors, np.zeros(len(penalty)))
        self._weights = self._start + np.linalg.lstsq(np.vstack([design, penalty]), wanted)[0]

    def outputs(self, predictions: Predictions, rows: Ints | None) -> dict[str, Any]:
        labels, kept = predictions.labels, np.ones(1)
        if rows is not None:
            labels = labels + self._design(labels, rows) @ self._weights
            trust = self._share[rows] @ self._weights[: self._labels.shape[1]]
            kept = np.clip(1 - trust, 0.1, 1)
        if "variance" not in predictions.offers:
            return {"labels": labels}
        return {"labels": labels, "variance": kept * predictions.variance}


class _OfTags(Stacking):
    """One logistic regression for all tags, in which a tag has the score

    a · logit p + Σ over machines of (w if it gives the tag, else −v)
    """

    def __init__(self, target: Target, machines: Sequence[MachineLabels]) -> None:
        super().__init__(target, machines)
        given = [target.shares(one.labels[target.known(one.labels)]).mean() for one in machines]
        self._base = logit(np.clip(given, 1e-4, 0.5))
        # The log-odds that a machine adds, if its precision and its recall are the usual ones.
        absent = np.full(len(machines), -np.log(1 - _USUAL))
        self._start = self._weights = np.concatenate([[1], logit(_USUAL) - self._base, absent])

    def offers(self, of_model: Collection[str]) -> set[str]:
        return {"probabilities"}

    def evidence(self, predictions: Predictions) -> Floats:
        """Log-odds, (n, T), smoothed so that a tag that the model has not met is possible."""
        base, seen = expit(self._base.mean()), len(predictions.classifier.sample.rows)
        if isinstance(predictions.classifier, Constant):
            return np.full((predictions.X.shape[0], self._target.n_outputs), logit(base))
        if "probabilities" in predictions.offers:
            proba = predictions.proba
        elif "decision" in predictions.offers:
            proba = expit(predictions.decision)
        else:
            proba = 0.2 * base + 0.8 * self._target.indicator(predictions.labels).toarray()
        return np.asarray(logit((seen * proba + _SMOOTHING * base) / (seen + _SMOOTHING)))

    def _design(self, evidence: Floats, rows: Ints) -> Floats:
        """What each weight is multiplied by, (weights, n, T)."""
        labels, shares = self._labels[rows].T, self._share[rows].T[:, :, None]
        filled = (self._target.pack([one or () for one in theirs]) for theirs in labels)
        given = np.array([self._target.indicator(one).toarray() for one in filled])
        return np.concatenate([evidence[None], shares * given, shares * (given - 1)])

    def fit(self, evidence: Floats, rows: Ints, y: Labels) -> None:
        design = self._design(evidence, rows).reshape(len(self._start), -1)
        truth = self._target.indicator(y).toarray().ravel()
        spread = np.append(_MODEL_SD, np.full(len(design) - 1, _LABEL_SD))

        def loss(steps: Floats) -> tuple[float, Floats]:
            scores = (self._start + spread * steps) @ design
            value = steps @ steps / 2 + np.logaddexp(0, scores).sum() - scores @ truth
            return value, steps + spread * (design @ (expit(scores) - truth))

        steps = minimize(loss, np.zeros(len(design)), jac=True, method="L-BFGS-B").x
        self._weights = self._start + spread * steps

    def outputs(self, predictions: Predictions, rows: Ints | None) -> dict[str, Any]:
        scores = self.evidence(predictions)
        if rows is not None:
            scores = np.tensordot(self._weights, self._design(scores, rows), 1)
        return {"proba": expit(scores), "labels": self._target.likeliest(scores, 0)}


def stacking_for(target: Target) -> type[Stacking] | None:
    """The stacking that suits a target's labels, if there is one."""
    kinds: dict[type[Target], type[Stacking]] = {
        Classes: _OfClasses,
        Numbers: _OfNumbers,
        Tags: _OfTags,
    }
    return kinds.get(type(target))
