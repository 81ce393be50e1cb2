"""Query by committee."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

from albench import Floats, Model, Predictions, Sample, State, Strategy
from albench_plugins.models.committee import bootstrap
from albench_plugins.parameters import BOTH_TASKS
from albench_plugins.strategies.informative.uncertainty import entropy

_Members = list[tuple[Predictions, float]]


@dataclass(eq=False)
class QueryByCommittee(Strategy):
    """The rows on which several models disagree most.

    ``bagging`` fits the run's model to ``size`` bootstrap resamples. ``boosting`` draws each
    resample towards the rows that the last member got wrong, and weighs members as SAMME does. A
    list of models is fitted to all labels, but a model named again gets a resample. It maximises

        −Σ_y V_y ln V_y                  vote_entropy, with V_y the share of votes for y
        mean of KL(member ‖ mean)        kl, members weighing alike
        H(mean) − mean of H(member)      jensen_shannon, members weighing as they vote

    The last two are equal unless the committee is boosted. In regression it maximises the variance
    of the members' predictions, with no boosting and no choice of ``disagreement``.

    Source: Seung, Opper and Sompolinsky (1992); Abe and Mamitsuka (1998); Krogh and Vedelsby
    (1995), for regression.

    Cost: one fit and one prediction of the pool for each member.
    """

    size: Annotated[int, Ge(2)] = 5
    committee: Literal["bagging", "boosting"] | list[Model] = "bagging"
    disagreement: Literal["vote_entropy", "kl", "jensen_shannon"] = "vote_entropy"
    tasks = BOTH_TASKS
    _last: _Members = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.committee == "boosting" or self.disagreement != "vote_entropy":
            self.tasks = ("classification",)
        if isinstance(self.committee, str):
            return
        served = (task for task in self.tasks if all(task in m.tasks for m in self.committee))
        self.tasks = tuple(served)
        if len(self.committee) < 2:
            raise ValueError("a committee needs at least two models")
        soft = self.disagreement != "vote_entropy"
        if soft and any("probabilities" not in model.offers for model in self.committee):
            raise ValueError(f"{self.disagreement} needs members that give class probabilities")

    @property
    def needs(self) -> Collection[str]:
        own_model = isinstance(self.committee, str)
        return ("probabilities",) if own_model and self.disagreement != "vote_entropy" else ()

    def score(self, state: State) -> Floats:
        members = self._members(state)
        if state.task == "regression":
            return np.asarray(np.var([one.labels for one, _ in members], axis=0)[state.unlabeled])
        weights = np.array([1 if self.disagreement == "kl" else weight for _, weight in members])
        weights = weights / weights.sum()
        if self.disagreement == "vote_entropy":
            votes, classes = (
                np.zeros((state.n_classes, state.X.shape[0])),
                np.arange(state.n_classes),
            )
            for (member, _), weight in zip(members, weights, strict=True):
                votes += weight * (member.labels == classes[:, None])
            return np.maximum(entropy(votes.T)[state.unlabeled], 0)
        mean, own = np.zeros((state.X.shape[0], state.n_classes)), np.zeros(state.X.shape[0])
        for (member, _), weight in zip(members, weights, strict=True):
            mean += weight * member.proba
            own += weight * entropy(member.proba)
        return np.maximum((entropy(mean) - own)[state.unlabeled], 0)

    def _members(self, state: State) -> _Members:
        """Each member's predictions on the pool, and the weight of its vote."""
        model, sample = state.model, state.sample
        if self.committee == "boosting":
            return self._boosted(state)
        if isinstance(self.committee, str):
            fitted = [model.refit(_resample(state)) for _ in range(self.size)]
        else:
            # Equal models on equal rows would always agree.
            first: dict[str, Model] = {}
            for member in self.committee:
                first.setdefault(_identity(member), member)
            fitted = [
                member.train(sample if member in first.values() else _resample(state))
                for member in self.committee
            ]
        layout = self._last[0][0] if self._last else None
        self._last = [(member.predictions(state.X, layout), 1.0) for member in fitted]
        return self._last

    def _boosted(self, state: State) -> _Members:
        members: _Members = []
        emphasis = np.full(len(state.y), 1 / len(state.y))
        for _ in range(self.size):
            member = state.model.refit(_resample(state, emphasis)).predictions(state.X)
            wrong = member.labels[state.labeled] != state.y
            # Smoothed by half a row, since few labels are often fitted without error.
            error = (emphasis[wrong].sum() + 0.5 / len(wrong)) / (1 + 1 / len(wrong))
            weight = max(np.log((1 - error) / error * (len(state.sample.classes) - 1)), 0.01)
            members.append((member, float(weight)))
            emphasis = emphasis * np.exp(weight * wrong)
            emphasis /= emphasis.sum()
        return members


def _resample(state: State, emphasis: Floats | None = None) -> Sample:
    return bootstrap(state.sample, state.rng, emphasis)


def _identity(model: Model) -> str:
    """Equal for models of one class with equal public parameters."""
    public = {name: value for name, value in vars(model).items() if not name.startswith("_")}
    return f"{type(model)}{public}"
