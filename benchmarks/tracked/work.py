"""The work that asv measures. Each function prepares a job of a size, and returns it to be run."""

import tempfile

import numpy as np

import albench
from albench.testing import make_state
from albench_plugins import kernels
from albench_plugins.kernels import Points, PoolDensity


def data(rows, features=10, classes=2):
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    return rng.normal(size=(rows, features)) + 0.5 * rng.normal(size=(classes, features))[y], y


def numbers(rows, features=10):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    return X, np.sin(X[:, 0]) + X[:, 1:].mean(axis=1) + rng.normal(size=rows) / 10


def learner_steps(X, y, labels, strategy, **options):
    """A learner that knows its first rows' labels, and its step. It has taken one already."""
    known = np.where(np.arange(len(y)) < labels - 1, y, np.nan)
    learner = albench.Learner(X, strategy, known, **options)

    def step():
        rows = learner.ask(1)
        learner.tell(rows, y[rows])
        return int(rows[0])

    step()
    return learner, step


def _steps(strategy, model, features, factor):
    def prepare(rows):
        X, y = data(int(factor * rows), features, 10)
        return learner_steps(X.astype(np.float32), y, 100, strategy, model=model)[1]

    return prepare


def _select(rows):
    X, y = data(8 * rows, 384, 10)
    X, known = X.astype(np.float32), np.where(np.arange(len(y)) < 500, y, np.nan)
    return lambda: albench.select(X, 1, "margin", known, "logistic")


def _density(features, method="exact", factor=1):
    def prepare(rows):
        X = data(factor * rows, features)[0]
        return lambda: PoolDensity(X, 1.0, method).p

    return prepare


def _rough_density(features, factor=1):
    def prepare(rows):
        X = data(rows, features)[0]
        h = factor * kernels.fit_bandwidth(X)
        return lambda: PoolDensity(X, h).herd(np.empty(0, np.intp), np.arange(rows), 1)

    return prepare


def _herding(rows):
    pool = PoolDensity(data(rows, 16)[0])
    pool.p  # noqa: B018  (So that the picks alone are timed.)
    return lambda: pool.herd(np.empty(0, np.intp), np.arange(rows), 500)


def _reading(rows):
    folder = tempfile.TemporaryDirectory()
    np.savetxt(f"{folder.name}/table.csv", np.column_stack(data(5 * rows, 12, 3)), "%g", ",")
    return lambda: albench.read(f"{folder.name}/table.csv")


def _suite_queries(spec):
    """Of a size that is typical of the suite tables."""

    def prepare(rows):
        X, y = data(rows // 4, 30, 4)
        state, strategy = make_state(X, range(30), y[:30]), albench.make("strategy", spec)
        return lambda: [strategy.query(state, 2) for _ in range(20)]

    return prepare


def _distances(rows):
    points = Points(data(rows, 16)[0])
    return lambda: [points.sq_distances(points.X[i : i + 8]).size for i in range(200)]


def _parzen_updates(rows):
    X, y = data(rows, classes=4)
    model = albench.make("model", "parzen")

    def update():
        predictions = None
        for size in range(4, 200):
            sample = albench.Sample(X, np.arange(size), y[:size], 4, 0)
            predictions = model.train(sample).predictions(X, predictions)
            predictions.labels, predictions.margin  # noqa: B018

    return update


def _regression_updates(spec):
    def prepare(rows):
        (X, y), model = numbers(rows), albench.make("model", spec)

        def update():
            fitted = predictions = None
            for size in range(4, 100):
                fitted = model.train(albench.Sample(X, np.arange(size), y[:size], 0, 0), fitted)
                predictions = fitted.predictions(X, predictions)
                predictions.labels, predictions.variance  # noqa: B018

        return update

    return prepare


def _logistic_fits(rows):
    X, y = data(rows // 4, 30, 5)
    sample, model = albench.Sample(X, np.arange(len(y)), y, 5, 0), albench.make("model", "logistic")
    return lambda: [model.train(sample) for _ in range(10)]


def _embeddings(rows):
    """The shape of sentence embeddings with many classes, which overlap as theirs do."""
    X, y = data(rows, 48, 77)
    return X @ np.random.default_rng(0).normal(size=(48, 384)) / 8, y


def _wide_fit(spec):
    def prepare(rows):
        (X, y), model = _embeddings(rows // 8), albench.make("model", spec)
        return lambda: model.train(albench.Sample(X, np.arange(len(y)), y, 77, 0))

    return prepare


def _wide_query(spec, n=77):
    def prepare(rows):
        X, y = _embeddings(rows // 2)
        state = make_state(X, range(154), y[:154])
        return lambda: albench.make("strategy", spec).query(state, n)

    return prepare


def _query(spec, model):
    def prepare(rows):
        X, y = data(rows // 4)
        state = make_state(X, range(30), y[:30], model=model)
        strategy = albench.make("strategy", spec)
        return lambda: strategy.query(state, 20)

    return prepare


def _loop(strategy, model):
    def prepare(rows):
        if model == "ridge":
            dataset = albench.Dataset(*numbers(2 * rows), task="regression")
        else:
            dataset = albench.Dataset(*data(2 * rows))
        return lambda: albench.compare(dataset, strategy, model, seeds=5, jobs=1)

    return prepare


_FULL_EER = "eer(candidates=None, sample=None, loss={})"
KERNELS = {
    "ise_density_2": _density(2),
    "ise_density_16": _density(16),
    "ise_density_92": _density(92),
    "ise_nystrom": _density(16, "nystrom", 10),
    "ise_single_precision": _rough_density(16),
    "ise_wide_kernel": _rough_density(92, 4),
    "ise_grid": _rough_density(2, 4),
    "ise_picks": _herding,
    "distances": _distances,
    "read_csv": _reading,
    "eer_tables": _suite_queries("eer(candidates=10, look_ahead=laplace, sample=200)"),
    "bait_tables": _suite_queries("bait(candidates=100, form=binary, sample=200)"),
    "variance_reduction_tables": _suite_queries(
        "variance_reduction(candidates=100, form=per_class, sample=200)"
    ),
    "parzen_updates": _parzen_updates,
    "logistic_fits": _logistic_fits,
    "logistic_wide": _wide_fit("logistic"),
    "logistic_wide_tol": _wide_fit("logistic(tol=1e-4)"),
    "eer_wide": _wide_query("eer(candidates=8)", 1),
    "variance_reduction_wide": _wide_query("variance_reduction"),
    "typiclust_wide": _wide_query("typiclust"),
    "badge_wide": _wide_query("badge"),
    "ridge_updates": _regression_updates("ridge"),
    "gaussian_process_updates": _regression_updates("gaussian_process"),
    "eer_parzen": _query(_FULL_EER.format("zero_one"), "parzen"),
    "eer_parzen_log": _query(_FULL_EER.format("log"), "parzen"),
    "eer_logistic": _query(_FULL_EER.format("zero_one"), "logistic"),
    "coverage": _query("hybrid(sample=2000)", "parzen"),
}
STEPS = {
    "step_auto_model": _steps("margin", "auto", 64, 0.5),
    "step_margin": _steps("margin", "logistic", 384, 8),
    "step_auto": _steps("auto", "logistic", 384, 8),
    "select_margin": _select,
}
LOOPS = {
    f"{strategy}_{model}": _loop(strategy, model)
    for strategy, model in [
        ("margin", "parzen"),
        ("margin", "logistic"),
        ("qbc", "logistic"),
        ("greedy_sampling", "ridge"),
    ]
}
