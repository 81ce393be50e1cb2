"""The model auto's ensemble, built from scikit-learn's estimators in the cheapest way we know.

Its trees are judged out of bag and its kernel by `RidgeCV`'s closed form, so neither is fitted
twice. Unlike auto, it does not calibrate.
"""

import itertools

import numpy as np
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import cross_val_predict

_CUTS = list(itertools.combinations_with_replacement(range(17), 3))
_MIXTURES = np.diff(_CUTS, prepend=0, append=16) / 16


def ensemble_proba(X, y, pool):
    """The probabilities for the rows ``pool``, from rows ``X`` of which each class has two."""
    squashed = np.arcsinh(X), y, np.arcsinh(pool)
    shrinkage = (extra := 3 + 0.3 * X.shape[1]) / (extra + len(y))
    held_out, outputs = zip(
        _by_folds(LogisticRegression(), X, y, pool),
        _trees(*squashed),
        _kernel(*squashed),
        _by_folds(LinearDiscriminantAnalysis("lsqr", shrinkage), *squashed),
        strict=True,
    )
    fits = np.log(_MIXTURES @ np.array(held_out)[:, np.arange(len(y)), y] + 0.01).sum(axis=1)
    shares = softmax(fits + 2 * np.log(_MIXTURES[:, 1] + 0.02)) @ _MIXTURES
    return np.tensordot(shares, outputs, 1)


def _by_folds(estimator, X, y, pool):
    held_out = cross_val_predict(estimator, X, y, cv=5, method="predict_proba")
    return held_out, estimator.fit(X, y).predict_proba(pool)


def _trees(X, y, pool):
    trees = ExtraTreesClassifier(max_features=1 / 3, bootstrap=True, oob_score=True, random_state=0)
    return trees.fit(X, y).oob_decision_function_, trees.predict_proba(pool)


def _kernel(X, y, pool):
    squares, targets, fits = euclidean_distances(X, squared=True), np.eye(y.max() + 1)[y], []
    for width in np.median(squares) * np.array([0.125, 0.5, 2, 8]):
        kernel = 1 + np.exp(-squares / width)
        penalties = (2 - kernel.mean()) * np.array([0.001, 0.01, 0.1, 0.5])
        features = np.linalg.cholesky(kernel + 1e-9 * np.eye(len(y)))
        search = RidgeCV(
            penalties, fit_intercept=False, scoring="neg_mean_squared_error", store_cv_results=True
        ).fit(features, targets)
        held_out = search.cv_results_[:, :, penalties.searchsorted(search.alpha_)]
        fits.append((search.best_score_, width, search.alpha_, kernel, held_out))
    _, width, penalty, kernel, held_out = max(fits, key=lambda fit: fit[0])
    to_pool = 1 + np.exp(-euclidean_distances(pool, X, squared=True) / width)
    scores = KernelRidge(penalty, kernel="precomputed").fit(kernel, targets).predict(to_pool)
    return softmax(5 * held_out, axis=1), softmax(5 * scores, axis=1)
