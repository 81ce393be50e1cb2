"""Where scikit-activeml defines the same thing, it gives the same answer."""

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

import albench
from albench.testing import make_state
from tests.plugins.strategies.literal import Widths
from tests.samples import blobs, run, state_of, strategy

pool = pytest.importorskip("skactiveml.pool")
pytestmark = pytest.mark.filterwarnings("ignore")


def utilities(theirs, state, **arguments):
    y = np.full(len(state.X), np.nan)
    y[state.labeled] = state.y
    return theirs.query(state.X.copy(), y, return_utilities=True, **arguments)[1][
        0, state.unlabeled
    ]


def window(h):
    from skactiveml.classifier import ParzenWindowClassifier

    return ParzenWindowClassifier(metric_dict={"gamma": 1 / (2 * h * h)}, classes=[0, 1, 2])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("margin", "margin_sampling"),
        ("entropy", "entropy"),
        ("least_confidence", "least_confident"),
    ],
)
def test_uncertainty_with_parzen(ours, theirs):
    state = state_of(model="parzen(bandwidth=1)")
    expected = utilities(pool.UncertaintySampling(theirs), state, clf=window(1))
    assert np.allclose(strategy(ours).score(state), expected)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("zero_one", "misclassification_loss"), ("log", "log_loss")]
)
def test_expected_error_reduction(ours, theirs):
    state = state_of(25, model="parzen(bandwidth=1)")
    expected = utilities(
        pool.MonteCarloEER(theirs), state, clf=window(1), X_eval=state.X[9:].copy()
    )
    assert np.allclose(strategy(f"eer(loss={ours})").score(state), expected)


@pytest.mark.parametrize(
    ("ours", "theirs"), [("vote_entropy", "vote_entropy"), ("kl", "KL_divergence")]
)
def test_committees(ours, theirs):
    state, widths = state_of(), [0.6, 1, 4]
    members = ", ".join(f"parzen(bandwidth={h})" for h in widths)
    expected = utilities(pool.QueryByCommittee(theirs), state, ensemble=list(map(window, widths)))
    found = strategy(f"qbc(committee=[{members}], disagreement={ours})").score(state)
    assert np.corrcoef(found, expected)[0, 1] > 0.9999


def test_coreset_and_max_herding():
    state = state_of(80)
    assert np.allclose(strategy("coreset").score(state), utilities(pool.CoreSet(), state))
    theirs = pool.MaxHerding(normalize_samples=False, metric_dict={"gamma": 1 / 4})
    expected = state.unlabeled[utilities(theirs, state).argmax()]
    assert strategy("max_herding(bandwidth=1)").query(state, 1) == expected


def test_the_bridge_queries_with_the_runs_own_model():
    bridged = "skactiveml(UncertaintySampling, method=margin_sampling)"
    queries = run(albench.Dataset(*blobs(80, 3, 3, gap=1)), ["margin", bridged]).queries
    rows = queries.groupby("strategy").row.agg(list)
    assert rows["margin"] == rows[bridged] != rows["random"]


@pytest.mark.parametrize(
    "name", ["Badge", "Clue", "ContrastiveAL", "DropQuery", "Falcun", "ProbabilisticAL"]
)
def test_reading_the_runs_fit_picks_as_fitting_again_does(name, monkeypatch):
    def picks():
        options = {"models": "naive_bayes", "initial": 9, "batch_size": 3, "budget": 18, "seeds": 1}
        found = run("iris", f"skactiveml({name})", **options)
        assert not found.failed
        return found.queries.row.tolist()

    read = picks()
    monkeypatch.setattr("albench_plugins.bridge.strategy._READ_ONE_FIT", ())
    assert read == picks()


@pytest.mark.slow
def test_every_strategy_runs_or_is_refused_as_the_docs_say(pytestconfig):
    from skactiveml.base import SingleAnnotatorPoolQueryStrategy as Base

    from albench_plugins.bridge.strategy import refusal

    page = (pytestconfig.rootpath / "docs/scikit-activeml.md").read_text(encoding="utf-8")
    running, refused = page.split("## Those that do not run")
    names = [
        n for n in pool.__all__ if isinstance(c := getattr(pool, n), type) and issubclass(c, Base)
    ]
    for name in names:
        assert f"`{name}`" in (refused if refusal(name) else running)
    specs = [
        f"skactiveml({name}{', query_strategy=UncertaintySampling' * name.endswith('Wrapper')})"
        for name in names
        if not refusal(name)
    ]
    X, y = blobs(40)
    tables = {"classification": (X, y), "regression": (X[:24], X[:24, 0] ** 2)}
    for (task, table), least in zip(tables.items(), (20, 9), strict=True):
        serving = [spec for spec in specs if task in strategy(spec).tasks]
        model = "logistic" if task == "classification" else "ridge"
        results = run(albench.Dataset(*table, task=task), serving, model, seeds=1, budget=12)
        assert len(results.runs) == len(serving) + 1 > least


def test_a_bridged_strategy_gives_a_frozen_model_the_users_rows():
    X, y = blobs(40)
    X, labels = 1000 + 50 * X, np.array(["no", "yes"])[y]
    frozen = FrozenEstimator(GaussianNB().fit(X, labels))
    spec, known = 'skactiveml("UncertaintySampling")', [*labels[:4], *[None] * 36]
    doubt = frozen.predict_proba(X[4:]).max(axis=1)
    assert albench.select(X, 1, spec, known, frozen).tolist() == [4 + doubt.argmin()]


@pytest.mark.parametrize(
    ("name", "message"), [("Bagde", "try Badge"), ("RegressionTreeBasedAL", "only a tree")]
)
def test_the_bridge_refuses_with_a_reason(name, message):
    with pytest.raises(albench.InputError, match=message):
        strategy(f"skactiveml({name})")


def test_bald():
    state = state_of(model=Widths())
    members = list(map(window, Widths.WIDTHS))
    expected = utilities(pool.GreedyBALD(), state, ensemble=members)
    assert np.allclose(strategy("bald").score(state), expected, atol=1e-5)


@pytest.mark.parametrize("radius", [0.6, 1.2])
def test_prob_cover(radius):
    X, y = blobs(120, 2, 3)
    made, rows = strategy("prob_cover", radius=radius), [0, 1, 2]
    for pick in made.query(make_state(X, rows, y[rows]), 5):
        # Counts tie, and scikit-activeml breaks ties at random.
        state = make_state(X, rows, y[rows])
        held = utilities(pool.ProbCover(deltas=[radius]), state)
        assert pick == state.unlabeled[held.argmax()]
        rows.append(pick)


def test_prob_cover_finds_the_radius_that_a_fine_grid_finds():
    X = np.random.default_rng(0).normal(size=(200, 2)) + 7 * (np.arange(200) % 2)[:, None]
    state, theirs = make_state(X), pool.ProbCover(2, np.arange(4, 9, 0.005), random_state=0)
    held = utilities(theirs, state)
    assert 4 < theirs.delta_max_ < 8.9
    assert strategy("prob_cover").query(state, 1) == held.argmax()


def test_uherding_without_a_model_is_max_herding():
    state = make_state(blobs(80)[0])
    expected = utilities(pool.MaxHerding(metric_dict={"gamma": 1}), state)
    assert strategy("uherding").query(state, 1) == expected.argmax()
