"""The built-in models."""

from collections.abc import Callable

import albench
from albench_plugins.models import estimators
from albench_plugins.models.auto import AutoModel
from albench_plugins.models.committee import Committee
from albench_plugins.models.forest import FastForest
from albench_plugins.models.gaussian_process import GaussianProcess
from albench_plugins.models.logistic import Logistic
from albench_plugins.models.online import PassiveAggressive, Perceptron
from albench_plugins.models.parzen import Parzen
from albench_plugins.models.regularised import RegularisedLogistic
from albench_plugins.models.ridge import Ridge
from albench_plugins.models.semi_supervised import CoTraining, SelfTraining
from albench_plugins.networks import Network


@albench.hookimpl
def albench_models() -> dict[str, Callable[..., albench.Model]]:
    return {
        "auto": AutoModel,
        "co_training": CoTraining,
        "committee": Committee,
        "fast_forest": FastForest,
        "gaussian_process": GaussianProcess,
        "gradient_boosting": estimators.gradient_boosting,
        "knn": estimators.knn,
        "logistic": Logistic,
        "mlp": estimators.mlp,
        "naive_bayes": estimators.naive_bayes,
        "network": Network,
        "parzen": Parzen,
        "passive_aggressive": PassiveAggressive,
        "perceptron": Perceptron,
        "random_forest": estimators.random_forest,
        "regularised_logistic": RegularisedLogistic,
        "ridge": Ridge,
        "self_training": SelfTraining,
        "sklearn": estimators.any_estimator,
        "svm": estimators.svm,
    }
