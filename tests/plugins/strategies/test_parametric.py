"""Fisher scores against numerical gradients, and herding on them against a literal search."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

import albench
from albench.testing import make_state
from albench_plugins.fisher_scores import HiddenMarkovScores, scores_under
from albench_plugins.strategies.matching.parametric import _LinearHerding

STEP = 1e-5


def slope(log_likelihood):
    return (log_likelihood(STEP) - log_likelihood(-STEP)) / (2 * STEP)


def nudged(logits, place, step):
    moved = np.array(logits)
    moved[place] += step
    return softmax(moved, axis=-1)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.integers(6, 600), st.integers(0, 2))
def test_each_pick_gives_the_shortest_sum_of_scores(seed, rows, labelled):
    scores = np.random.default_rng(seed).standard_t(3, (rows, 4)) + 5
    centred, chosen = scores - scores.mean(axis=0), list(range(labelled))
    for _ in range(4):
        lengths = np.linalg.norm(centred[chosen].sum(axis=0) + centred, axis=1)
        lengths[chosen] = np.inf
        chosen.append(lengths.argmin())
    herding = _LinearHerding(scores, np.ones(rows))
    picks = herding.herd(np.arange(labelled), np.arange(labelled, rows), 4)
    assert picks.tolist() == chosen[labelled:]


def test_a_mixtures_scores_are_its_gradients():
    X = np.random.default_rng(0).normal(size=(60, 2)) @ [[1, 0.7], [0, 1]]
    mixture = GaussianMixture(2, random_state=0).fit(X)
    weights, root = mixture.weights_, np.linalg.inv(mixture.precisions_cholesky_[0].T)

    def log_density(shift=(0, 0), stretch=((0, 0), (0, 0)), weights=weights):
        """With the first Gaussian changed in its own units."""
        covariance = root @ (np.eye(2) + stretch) @ root.T
        first = multivariate_normal(mixture.means_[0] + root @ shift, covariance).pdf(X)
        second = multivariate_normal(mixture.means_[1], mixture.covariances_[1]).pdf(X)
        return np.log(weights[0] * first + weights[1] * second)

    expected = {
        0: slope(lambda e: log_density(weights=nudged(np.log(weights), 0, e))),
        3: slope(lambda e: log_density(shift=(0, e))),
        4: slope(lambda e: log_density(stretch=((e, 0), (0, 0)))) * np.sqrt(2),
        6: slope(lambda e: log_density(stretch=((0, e), (e, 0)))),
    }
    scores = scores_under(mixture, X, mixture.predict_proba(X)) * np.sqrt(weights[0])
    for column, gradient in expected.items():
        assert np.allclose(scores[:, column], gradient, atol=1e-6)


def test_a_hidden_markov_models_scores_are_hmmlearns_gradients():
    pytest.importorskip("hmmlearn")
    rng = np.random.default_rng(0)
    pool = [rng.normal(size=(length, 2)).cumsum(axis=0) for length in rng.integers(1, 15, 20)]
    fitted = HiddenMarkovScores(pool, 3)
    model, steps = fitted.model, fitted.standardised(max(pool, key=len))
    variances = np.diagonal(model.covars_, axis1=1, axis2=2)
    unit = np.zeros((3, 2))
    unit[1, 0] = 1

    def score(name, value):
        changed = copy.deepcopy(model)
        setattr(changed, name, value)
        return changed.score(steps)

    expected = {
        2: slope(lambda e: score("startprob_", nudged(np.log(model.startprob_), 2, e))),
        8: slope(lambda e: score("transmat_", nudged(np.log(model.transmat_), (1, 2), e))),
        16: slope(lambda e: score("means_", model.means_ + e * unit * np.sqrt(variances))),
        18: slope(lambda e: score("covars_", variances * (1 + e * unit))) * np.sqrt(2),
    }
    gradient = fitted.of([max(pool, key=len)])[0] * np.sqrt(fitted.information)
    assert np.allclose(gradient[list(expected)], list(expected.values()), atol=1e-6)


def test_a_mixtures_picks_keep_its_weights():
    y = np.repeat([0, 1, 2], [300, 150, 50])
    X = np.random.default_rng(0).normal(size=(500, 2)) + 20 * np.eye(3)[y, :2]
    picks = albench.select(X, 50, "parametric(model=gmm, components=3)")
    assert np.abs(np.bincount(y[picks]) - [30, 15, 5]).max() <= 2


@pytest.mark.parametrize("bandwidth", [[[0.5, 0.4], [0.4, 0.6]], "covariance"])
def test_ise_takes_a_full_covariance_matrix(bandwidth):
    X = np.random.default_rng(0).normal(size=(50, 2)) @ [[1, 2], [0, 0.5]]
    H = np.cov(X.T, bias=True) * 50 ** (-1 / 3) if bandwidth == "covariance" else bandwidth
    overlap = multivariate_normal(cov=2 * np.array(H)).pdf(X[:, None] - X)
    chosen = []
    for _ in range(6):
        samples = [[*chosen, row] for row in range(50)]
        errors = np.array([overlap[np.ix_(s, s)].mean() - 2 * overlap[s].mean() for s in samples])
        errors[chosen] = np.inf
        chosen.append(errors.argmin())
    ise = albench.make("strategy", f"ise(bandwidth={bandwidth})")
    assert ise.query(make_state(X), 6).tolist() == chosen


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 1]], [[1, 0], [0.5, 1]], [[1]], [[1, 0], [1]]])
def test_ise_refuses_a_matrix_that_is_no_covariance(matrix):
    with pytest.raises(albench.InputError, match="symmetric, positive definite"):
        albench.select(np.eye(2), 1, f"ise(bandwidth={matrix})")


def test_each_pick_of_a_sequence_brings_the_score_per_step_closest_to_the_pools():
    pytest.importorskip("hmmlearn")
    rng = np.random.default_rng(0)
    steps = rng.integers(2, 30, 40)
    pool = [rng.normal(size=(length, 2)).cumsum(axis=0) for length in steps]
    scores, picks = HiddenMarkovScores(pool, 2).of(pool), []

    def gap(row):
        rows = [*picks, row]
        return np.linalg.norm(scores[rows].sum(0) / steps[rows].sum() - scores.sum(0) / steps.sum())

    for _ in range(8):
        picks.append(min(set(range(40)) - set(picks), key=gap))
    assert albench.select(pool, 8, "parametric(model=hmm, components=2)").tolist() == picks
