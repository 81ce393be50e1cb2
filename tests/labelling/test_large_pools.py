"""Each shortcut for a large pool, forced on a small one and set against the plain way."""

import logging
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import albench
from albench import progress
from albench.contracts import model
from albench.data import streamed
from albench.data.preparation import Preparation
from albench.data.streamed import StoredRows, StreamedRows
from albench.labelling.matching.cells import digests, row_hashes
from albench.testing import make_state
from albench_plugins.kernels import PoolDensity, density, fit_bandwidth, pool_density
from albench_plugins.kernels import streamed as streamed_kernels
from albench_plugins.kernels.streamed import StreamedDensity
from albench_plugins.metrics import closeness
from albench_plugins.strategies import auto
from albench_plugins.strategies.combined import hybrid


def clouds(rows=1500, features=24, classes=5):
    """Rows in single precision whose columns differ in offset and scale, and their classes."""
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    X = rng.normal(size=(classes, features))[y] + rng.normal(size=(rows, features))
    return (X * np.geomspace(0.5, 2, features) + 100).astype(np.float32), y


def first(y, count):
    return np.where(np.arange(len(y)) < count, y, np.nan)


def as_streamed(X, scale="standard"):
    order = np.random.default_rng(1).permutation(len(X))
    stored = StoredRows([X[:100]]).above(X[100:])
    return StreamedRows(stored, order, order.argsort(), scale), order


@pytest.fixture
def stream(monkeypatch):
    """Once it is called, pools of over 200 rows are streamed. Smaller blocks make several."""
    for module in density, streamed_kernels:
        monkeypatch.setattr(module, "LANDMARKS", 128)
    monkeypatch.setattr(density, "EXACT_ROWS", 200)
    monkeypatch.setattr(streamed, "_BLOCK_CELLS", 5000)
    monkeypatch.setattr(streamed, "_MEDIAN_CELLS", 3000)
    monkeypatch.setattr(streamed_kernels, "_BLOCK_CELLS", 20_000)
    monkeypatch.setattr(model, "_BLOCK_CELLS", 5000)

    def begin(copying=False):
        monkeypatch.setattr(streamed, "MOST_ROWS_HELD", 200)
        monkeypatch.setattr(streamed, "MOST_CELLS_HELD", 0)
        monkeypatch.setattr("albench_plugins.strategies.matching.ise._MOST_CELLS_HELD", 0)
        if not copying:
            monkeypatch.delattr("albench.labelling.prepared.Preparation")

    return begin


@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize("kind", ["float32", "float16", "int64", "gaps"])
def test_streamed_rows_are_the_prepared_ones(stream, kind, scale):
    X = clouds()[0].astype(np.float32 if kind == "gaps" else kind)
    X[:, 1] = 7
    if kind == "gaps":
        X[::2, 0], X[:, 2], X[-1, 5] = np.nan, np.nan, np.nan
    rows, order = as_streamed(X, scale)
    whole = X[order].astype(float)
    expected, by_blocks = Preparation(whole, scale).apply(whole), np.full(X.shape, np.nan)
    for positions, block in rows.prepared_blocks(64):
        by_blocks[positions] = block
    assert np.allclose(by_blocks, expected, rtol=0, atol=1e-11)
    assert np.array_equal(rows[np.array([7, 0, 7])], by_blocks[[7, 0, 7]])


@pytest.mark.parametrize("wild", [np.inf, -1e200])
def test_a_streamed_pool_with_a_wild_value_is_refused(stream, wild):
    X = clouds()[0].astype(float)
    X[-1, -1] = wild
    stream()
    with pytest.raises(albench.InputError, match="beyond the limit"):
        albench.select(X, 3)


@pytest.mark.parametrize("labels", [0, 40])
@pytest.mark.parametrize("strategy", ["auto", "margin", "ise", "random"])
def test_streaming_keeps_the_picks(stream, strategy, labels):
    X, y = clouds()
    held = albench.select(X, 20, strategy, first(y, labels), "logistic")
    stream()
    assert albench.select(X, 20, strategy, first(y, labels)).tolist() == held.tolist()


@pytest.mark.parametrize(("classes", "features"), [(2, 3), (5, 27), (9, 16)])
@pytest.mark.parametrize(("kind", "offset"), [("float32", 0), ("float64", 0), ("float64", 1e9)])
def test_streamed_margins_are_those_of_the_prepared_rows(classes, features, kind, offset):
    X, y = clouds(301, features, classes)
    rows, order = as_streamed(X.astype(kind) + offset)
    sample = albench.Sample(rows, np.arange(60), y[order[:60]], classes + 1, 0)
    fitted = albench.make("model", "logistic").train(sample)
    margins = np.diff(np.sort(fitted.predict_proba(rows[:])))[:, -1]
    assert np.allclose(fitted.predictions(rows).uncertainty, 1 - margins, rtol=0, atol=1e-12)


@pytest.mark.parametrize("kind", ["plain", "gap", "id"])
def test_a_smaller_array_is_streamed_only_if_its_rows_can_be_read_as_they_are(monkeypatch, kind):
    class Telling(albench.Strategy):
        def can_stream(self, shape, model):
            return True

        def query(self, state, n):
            assert isinstance(state.X, np.ndarray) == (kind != "plain")
            return state.unlabeled[:n]

    monkeypatch.setattr(streamed, "_QUICKER_CELLS", 1000)
    X = clouds(rows=100)[0]
    X[:, 0] = {"plain": X[:, 0], "gap": np.nan, "id": np.arange(100)}[kind]
    assert len(albench.select(X, 2, Telling())) == 2


def test_a_streamed_pools_model_does_not_extrapolate_along_times(stream):
    X, y = clouds(rows=300, features=3)
    X[:, 0] = 19_000.5 + 20 * y + X[:, 0]
    later = X[:9] + np.array([5000, 0, 0])
    held = albench.Learner(X, y=first(y, 40), model="logistic").model().predict_proba(later)
    stream()
    streamed = albench.Learner(X, y=first(y, 40), model="logistic").model().predict_proba(later)
    assert np.allclose(streamed, held, atol=1e-6)


@pytest.mark.parametrize("shape", ["wide", "narrow", "outlier"])
def test_the_streamed_density_is_nystroms_and_its_sums_are_exact(stream, shape):
    X = clouds(features=2 if shape == "narrow" else 24)[0]
    order = as_streamed(X)[1]
    if shape == "outlier":
        X[order[0]] *= 1e12
    rows, whole = as_streamed(X, "none")[0], X[order].astype(float)
    ours, held = StreamedDensity(rows), PoolDensity(whole, method="nystrom")
    assert np.allclose(ours.p, held.p, rtol=0, atol=1e-5)
    for labelled in [0, 1, 2], [0, 1, 2, 3], [5, 6]:
        exact = np.exp(-held.gamma * cdist(whole, whole[labelled], "sqeuclidean")).sum(axis=1)
        assert np.allclose(ours._sums_over(np.array(labelled)), exact, rtol=0, atol=1e-5)


def test_any_strategy_that_declares_it_gets_the_pool_in_blocks(stream):
    class Farthest(albench.Strategy):
        def can_stream(self, shape, model):
            return True

        def score(self, state):
            lengths = np.empty(state.X.shape[0])
            for positions, block in state.X.prepared_blocks(64):
                lengths[positions] = (block**2).sum(axis=1)
            return lengths[state.unlabeled]

    X = np.random.default_rng(0).normal(size=(300, 3))
    stream()
    chosen = albench.select(X, 4, Farthest(), scale="none")
    assert chosen.tolist() == np.argsort(-(X**2).sum(axis=1))[:4].tolist()


def test_a_batch_keeps_equal_rows_only_if_its_strategy_declares_a_uniform_sample():
    class First(albench.Strategy):
        def query(self, state, n):
            return state.unlabeled[:n]

    class Uniform(First):
        is_uniform = True

    X = np.array([[0.0]] * 98 + [[1.0], [2.0]])
    assert sorted(X[albench.select(X, 3, First()), 0]) == [0, 1, 2]
    assert X[albench.select(X, 3, Uniform()), 0].tolist() == [0, 0, 0]


def test_a_streamed_batch_holds_no_copies(stream):
    X = np.repeat(clouds(rows=30)[0], 10, axis=0)
    stream()
    assert len(set(albench.select(X, 25, "margin", first(np.arange(300) // 10, 30)) // 10)) == 25


def test_what_cannot_stream_still_gets_a_copy(stream):
    class Own(type(albench.make("strategy", "margin"))):
        def score(self, state):
            return (state.X @ state.X[0])[state.unlabeled]

    X, y = clouds(rows=300)
    ways = [{"strategy": "coreset"}, {"strategy": Own}, {"model": "parzen"}, {"stop": "divergence"}]
    ways = [{"model": "logistic"} | way for way in ways]
    held = [albench.select(X, 5, y=first(y, 20), **way).tolist() for way in ways]
    stream(copying=True)
    assert [albench.select(X, 5, y=first(y, 20), **way).tolist() for way in ways] == held


@pytest.mark.parametrize("kind", ["float32", "float16"])
def test_a_streamed_file_takes_labels_from_itself_a_batch_and_a_pilot(
    cli, stream, monkeypatch, kind
):
    monkeypatch.setattr(density, "EXACT_ROWS", 1000)
    X, y = clouds(rows=420)
    table = np.column_stack([X, first(y, 10)]).astype(kind)
    np.save("pool.npy", table[:400])
    np.save("pilot.npy", np.column_stack([X, y]).astype(kind)[400:])
    words = "select", "pool.npy", "-n", 8, "--target", -1, "--drop", 3
    cli(*words, "--out", "batch.csv")
    batch = pd.read_csv("batch.csv")
    batch.iloc[:, -1] = y[batch.albench_row]
    batch.to_csv("batch.csv", index=False)
    words += "--labeled", "batch.csv", "--labeled", "pilot.npy"
    held = cli(*words, "-m", "logistic", "--out", "held.csv")
    stream()
    done = cli(*words, "--out", "streamed.csv")
    assert "420 rows, 23 features" in done.stderr
    assert Path("streamed.csv").read_text() == Path("held.csv").read_text()
    assert done.stdout.splitlines()[1:] == held.stdout.splitlines()[1:]


def test_a_digest_is_its_rows_hash():
    X = clouds(rows=100)[0]
    spelt = [f"h{one:016x}" for one in row_hashes(X, None, np.float32)]
    assert digests(X, None).to_pylist() == spelt
    assert len(digests(X[:0], None)) == 0


def peak_bytes(work):
    work()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("strategy", ["auto", "margin", "ise"])
def test_a_mapped_file_is_never_copied(cli, stream, monkeypatch, strategy):
    X, y = clouds(rows=12_000, features=256, classes=2)
    np.save("pool.npy", X)
    Path("pool.label").write_text("\n".join([*map(str, y[:12]), *[""] * (len(y) - 12), ""]))
    stream()
    monkeypatch.setattr(closeness, "_SAMPLED_WORK", 0)
    monkeypatch.setattr(auto, "_DRAWN", 256)
    words = "select", "pool.npy", "-n", 3, "-s", strategy, "--out", "next.csv", "--force"
    assert peak_bytes(lambda: cli(*words)) < X.nbytes
    assert len(pd.read_csv("next.csv")) == 3


@pytest.mark.parametrize("name", ["logistic", "parzen", "naive_bayes", "pipeline"])
def test_margins_by_blocks_are_those_of_the_whole_pool(stream, monkeypatch, name):
    X, y = clouds(rows=600)
    learner = make_pipeline(StandardScaler(), LogisticRegression()) if name == "pipeline" else name
    whole = albench.select(X, 500, "margin", first(y, 40), learner)
    monkeypatch.setattr(model, "_MOST_OUTPUTS", 0)
    assert albench.select(X, 500, "margin", first(y, 40), learner).tolist() == whole.tolist()


def test_auto_holds_no_matrix_of_rows_by_classes(stream, monkeypatch):
    X, y = clouds(rows=20_000, features=2, classes=100)
    monkeypatch.setattr(model, "_MOST_OUTPUTS", 100_000)
    monkeypatch.setattr(auto, "_DRAWN", 256)
    assert peak_bytes(lambda: albench.select(X, 3, y=first(y, 300))) < 8 * 20_000 * 100


def test_distances_at_the_drawn_rows_have_the_digits_of_those_at_all_rows():
    X = clouds(rows=500)[0].astype(float)
    pool, rows, labelled = hybrid._Pool(X, "auto"), np.arange(3, 500, 5), np.arange(9)
    drawn_only = pool.nearest(rows, labelled)
    assert pool._all is None
    assert np.allclose(drawn_only, cdist(X[rows], X[labelled], "sqeuclidean").min(axis=1))
    assert all(np.array_equal(pool.nearest(rows, labelled), drawn_only) for _ in range(9))
    assert pool._all is not None


@pytest.fixture
def sampling(monkeypatch):
    for name, value in ("_EXACT_WORK", 0), ("_SAMPLED_WORK", 0), ("_FEWEST_ROWS", 150):
        monkeypatch.setattr(closeness, name, value)


def literal_divergence(X, rows):
    kernel = np.exp(-cdist(X, X, "sqeuclidean") / (4 * fit_bandwidth(X) ** 2))
    weights = np.bincount(rows, minlength=len(X)) / len(rows) - 1 / len(X)
    return weights @ kernel @ weights / kernel.mean()


@pytest.mark.parametrize("count", [1, 20, 400])
def test_the_sampled_divergence_is_unbiased_and_knows_its_error(sampling, count):
    X = clouds(rows=1000)[0].astype(float)
    rows = X[:, -1].argsort()[:count]
    samples = (closeness._PoolSample(X, np.random.default_rng(seed), 1) for seed in range(60))
    values, errors = np.transpose([sample.compare(rows) for sample in samples])
    assert abs(values.mean() - literal_divergence(X, rows)) < 3 * values.std() / 60**0.5
    assert 0.7 < errors.mean() / values.std() < 1.5


def test_the_divergence_of_a_sparse_pool_is_sampled_too(sampling):
    X = clouds(rows=600)[0].astype(float)
    found = closeness._PoolSample(sparse.csr_array(X), np.random.default_rng(0), 1)
    value, error = found.compare(np.arange(9))
    assert abs(value - literal_divergence(X, np.arange(9))) < 3 * error < value


@pytest.mark.parametrize(("features", "picks", "rough"), [(24, 10, True), (2, 1995, False)])
def test_the_divergence_reuses_the_density_that_ise_paid_for(sampling, features, picks, rough):
    X = clouds(rows=2000, features=features)[0].astype(float)
    rows = np.arange(picks)
    state = make_state(X, rows, np.zeros(picks, int))
    pool_density(state).herd(rows, state.unlabeled, 0)
    found = closeness.closeness(state)
    assert found == (pytest.approx(literal_divergence(state.X, rows), rel=1e-3), 0)
    assert ("p" not in vars(pool_density(state))) == rough


def test_an_estimated_divergence_is_told_as_such(cli, request):
    np.save("pool.npy", clouds()[0])
    assert "±" not in cli("select", "pool.npy", "-n", 5).stdout
    request.getfixturevalue("sampling")
    told = cli("select", "pool.npy", "-n", 5).stdout
    assert "1 now" in told
    assert "± is the standard error" in told


def test_long_work_tells_how_far_it_has_come(monkeypatch):
    lines, told = [], threading.Event()

    def info(text, *values):
        lines.append(text % values)
        if "%" in lines[-1]:
            told.set()

    monkeypatch.setattr(logging.getLogger("albench"), "info", info)
    monkeypatch.setattr(progress, "_FIRST_LINE_SECONDS", 0.001)
    rows = StoredRows([np.zeros((100, 1))])
    with progress.working("choosing rows"):
        list(rows.blocks(25))
        blocks = rows.blocks(25)
        next(blocks), next(blocks)
        while not lines or not lines[-1].endswith("25% of pass 2 over the rows"):
            assert told.wait(60)
            told.clear()
    assert lines[-1].startswith("choosing rows: ")


def test_a_column_at_the_edge_of_single_precision_leaves_the_streamed_picks(stream):
    X = clouds(rows=400)[0] - 100
    X[:, 0] *= 1e-41
    held = albench.select(X, 10, "ise")
    stream()
    assert albench.select(X, 10, "ise").tolist() == held.tolist()


@pytest.fixture(params=["held", "streamed"])
def either_way(request, stream):
    if request.param == "streamed":
        stream()


@pytest.mark.usefixtures("either_way")
def test_a_masked_cell_is_a_gap():
    X, y = clouds(rows=300)
    X[::3, :4] = -9999
    masked, gaps = np.ma.masked_equal(X, -9999), np.where(X == -9999, np.nan, X)
    picks = [albench.select(rows, 9, "margin", first(y, 30)).tolist() for rows in (masked, gaps)]
    assert picks[0] == picks[1]
    assert np.array_equal(albench.Dataset(masked, y).given, gaps, equal_nan=True)


@pytest.mark.usefixtures("either_way")
def test_text_has_no_effect_on_a_matrix_and_that_is_told(cli):
    np.save("pool.npy", clouds(rows=300)[0])
    words = "select", "pool.npy", "-n", 2, "--missing", "-999", "--missing", "NA", "--text", 2
    assert "--text has no effect" in cli(*words).stderr
    assert "warning" not in cli(*words, "--drop", 2).stderr


@pytest.mark.usefixtures("either_way")
def test_a_mostly_empty_last_column_of_a_matrix_is_doubted(cli):
    X, y = clouds(rows=300)
    np.save("pool.npy", np.column_stack([X, first(y, 20)]))
    assert "pass --target -1" in cli("select", "pool.npy", "-n", 2).stderr
    assert "warning" not in cli("select", "pool.npy", "-n", 2, "--target", -1).stderr


@pytest.mark.usefixtures("either_way")
def test_a_labelled_matrix_may_have_its_labels_in_one_more_column(cli):
    X, y = clouds(rows=320)
    np.save("pool.npy", X[:300])
    np.save("pilot.npy", np.column_stack([X, y])[280:])
    cli("select", "pool.npy", "-n", 9, "-s", "margin", "--labeled", "pilot.npy", "--out", "b.csv")
    expected = albench.select(X, 9, "margin", np.where(np.arange(320) < 280, np.nan, y))
    assert pd.read_csv("b.csv").albench_row.tolist() == expected.tolist()


def test_a_streamed_pool_hands_over_the_same_model(stream):
    X, y = clouds(rows=300)
    held = albench.Learner(X, y=first(y, 30)).model().predict_proba(X)
    stream()
    found = albench.Learner(X, y=first(y, 30)).model().predict_proba(X)
    np.testing.assert_allclose(found, held, atol=1e-4)
