"""Supplies what each of scikit-activeml's ``query`` methods asks for."""

import difflib
import inspect
from collections.abc import Collection
from typing import Any

import numpy as np
from skactiveml import classifier, pool
from skactiveml.base import SingleAnnotatorPoolQueryStrategy

from albench import Floats, Ints, State, Strategy
from albench_plugins.bridge.classifier import RunModel, RunRegressor, Shared

REVISION = 2

_COMMITTEE = 5
_MODEL_ARGUMENTS = ("clf", "reg", "estimator", "ensemble", "discriminator")
# These accept only one kind of classifier, so the run's model cannot choose their rows.
_OWN_CLASSIFIER = {
    "EpistemicUncertaintySampling": "ParzenWindowClassifier",
    "FourDs": "MixtureModelClassifier",
}
# These never refit the model within a query, so they can read the run's own fit.
_READ_ONE_FIT = (
    "Badge",
    "Clue",
    "ContrastiveAL",
    "DropQuery",
    "Falcun",
    "ProbabilisticAL",
    "UncertaintySampling",
)
_EITHER_TASK = ("RandomSampling", "GreedySamplingX", "CoreSet", "TypiClust")
# The other strategies for regression read the distribution of a label.
_READ_THE_MEAN = ("GreedySamplingTarget", "ExpectedModelChangeMaximization")


def refusal(name: str) -> str | None:
    """Why a name cannot run, or None if it can."""
    found: Any = getattr(pool, name, None)
    if not (isinstance(found, type) and issubclass(found, SingleAnnotatorPoolQueryStrategy)):
        close = " or ".join(difflib.get_close_matches(name, pool.__all__, cutoff=0.5))
        return f"skactiveml.pool has no single-annotator strategy {name}; try {close or 'Badge'}"
    if name == "ExpectedErrorReduction":
        return "it is an abstract base; use MonteCarloEER or ValueOfInformationEER"
    if name == "RegressionTreeBasedAL":
        return "it takes only a tree of scikit-learn's, and not the run's model"
    return None


def _arguments(name: str) -> Collection[str]:
    return inspect.signature(getattr(pool, name).query).parameters


def dense(state: State) -> Floats:
    return np.array(state.X if isinstance(state.X, np.ndarray) else state.X.toarray())


class Bridged(Strategy):
    """A wrapper such as SubSamplingWrapper takes its ``query_strategy`` as a name."""

    def __init__(self, name: str, parameters: dict[str, Any]) -> None:
        self._name, self._parameters = name, parameters
        self._inner = str(parameters.get("query_strategy", name))
        for one in (name, self._inner):
            if reason := refusal(one):
                raise ValueError(reason)
        if "query_kwargs" in _arguments(self._inner):
            raise ValueError('name the strategy to wrap, as in query_strategy="CoreSet"')
        self._takes = next(
            (key for key in _MODEL_ARGUMENTS if key in _arguments(self._inner)), None
        )
        if self._takes == "reg":
            self.tasks = ("regression",)
        elif self._inner in _EITHER_TASK:
            self.tasks = ("classification", "regression")
        self._strategy: Any = None
        self._fitted: RunModel | None = None
        self._build(name, parameters, 2, 0)

    @property
    def needs(self) -> Collection[str]:
        if self._takes == "reg":
            return () if self._inner in _READ_THE_MEAN else ("variance",)
        return ("probabilities",) if self._takes and self._inner not in _OWN_CLASSIFIER else ()

    def prepared(self, state: State, X: Floats) -> tuple[Any, dict[str, Any]]:
        """scikit-activeml's strategy, and the model that its ``query`` takes, as a keyword."""
        arguments = {self._takes: self._model(state, X)} if self._takes else {}
        if self._strategy is None:
            seed = int(state.rng.integers(2**31))
            self._strategy = self._build(self._name, self._parameters, state.n_classes, seed)
        return self._strategy, arguments

    def query(self, state: State, n: int) -> Ints:
        X = dense(state)
        strategy, arguments = self.prepared(state, X)
        y = np.full(len(X), np.nan)
        y[state.labeled] = state.y
        if len(state.labeled) + len(state.unlabeled) < len(X):
            arguments["candidates"] = np.array(state.unlabeled)
        if self._takes and self._inner in _READ_ONE_FIT:
            # scikit-activeml's checks in fit can cost as much as the query, so they run only once.
            model = arguments[self._takes]
            self._fitted = self._fitted or model.fit(X, y)
            self._fitted.fitted_ = model.shared
            arguments |= {self._takes: self._fitted, f"fit_{self._takes}": False}
        return np.asarray(strategy.query(X, y, batch_size=n, **arguments))

    def _build(self, name: str, given: dict[str, Any], classes: int, seed: int) -> Any:
        defaults: dict[str, Any] = {"classes": list(range(classes)), "n_classes": classes}
        # A generator, since an integer would start the same draws again in every round.
        defaults["random_state"] = np.random.RandomState(seed)
        if name == "ProbabilisticAL":
            defaults["metric"] = "rbf"  # With a kernel of its own, it takes any classifier.
        accepted = inspect.signature(getattr(pool, name)).parameters
        parameters = {**{key: v for key, v in defaults.items() if key in accepted}, **given}
        if "query_strategy" in given:
            parameters["query_strategy"] = self._build(self._inner, {}, classes, seed)
        return getattr(pool, name)(**parameters)

    def _model(self, state: State, X: Floats) -> Any:
        shared, seeds = Shared(state.model, X), state.rng.integers(2**31, size=_COMMITTEE).tolist()
        if self._takes == "reg":
            return RunRegressor(shared, random_state=seeds[0])
        common = {"classes": list(range(state.n_classes)), "random_state": seeds[0]}
        if self._inner in _OWN_CLASSIFIER:
            state.note(f"It queries with scikit-activeml's {_OWN_CLASSIFIER[self._inner]}.")
            return getattr(classifier, _OWN_CLASSIFIER[self._inner])(**common)
        if self._takes == "ensemble":
            return [RunModel(shared, seed, **common) for seed in seeds]
        return RunModel(shared, **common)
