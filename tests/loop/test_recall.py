"""The test by which a search may end, and the stopping rule that applies it."""

import math

import buscarpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import albench
from tests.loop.test_search import review, search


def literal(found, size, recall):
    r, least = sum(found), 1.0
    for n in range(1, len(found) + 1):
        k, M = sum(found[-n:]), size - len(found) + n
        K = math.floor(r / recall + 1 - (r - k))
        ways = sum(math.comb(K, i) * math.comb(M - K, n - i) for i in range(k + 1))
        least = min(least, ways / math.comb(M, n))
    return least


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.booleans(), min_size=1, max_size=60),
    st.integers(25, 200),
    st.sampled_from([0.8, 0.95, 1.0]),
)
def test_p_values_equal_the_formula_and_buscarpy(found, unread, recall):
    size = len(found) + unread
    ours = albench.recall_p_value(found, size, recall)
    assert ours == pytest.approx(literal(found, size, recall), rel=1e-9)
    theirs = buscarpy.calculate_h0(np.array(found, int), size, recall)
    assert ours == pytest.approx(theirs, rel=1e-9)


@pytest.mark.parametrize("read", [400, 900, 1500])
def test_long_searches_equal_buscarpy(read):
    found = np.random.default_rng(read).random(read) < 0.8 * np.exp(-np.arange(read) / 300)
    theirs = buscarpy.calculate_h0(found.astype(int), 2000)
    assert albench.recall_p_value(found, 2000) == pytest.approx(theirs, rel=1e-12)


def test_too_few_unread_rows_cannot_hide_a_shortfall():
    assert albench.recall_p_value([True] * 40, 42) == 0
    assert albench.recall_p_value([True] * 40, 43) == 1
    assert albench.recall_p_value([], 5) == 1


@pytest.mark.parametrize("given", [([2], 5), ([0, 1], 1), ([[0]], 5), ([0], 5, 0), ([0], 5, 95)])
def test_impossible_input_is_refused(given):
    with pytest.raises(albench.InputError, match=r"must hold|is a share"):
        albench.recall_p_value(*given)


def test_the_report_gives_what_a_count_of_the_rows_read_gives(tmp_path):
    options = {"seeds": 5, "batch_size": 10, "out": tmp_path}
    results = search(review(300, 60), stop="recall(0.9, 0.6)", **options)
    expected = {}
    for (name, _), read in results.queries.groupby(["strategy", "seed"]):
        found = (read.row < 60).to_numpy()
        ends = range(10, len(found) + 1, 10)
        end = next(n for n in ends if buscarpy.calculate_h0(found[:n].astype(int), 300, 0.9) < 0.4)
        recall = found[:end].sum() / 60
        expected.setdefault(name, []).append([end, recall, recall < 0.9, 1 - end / 300])
    stops = results.stops.set_index("strategy")[["stopped_at", "recall", "short", "saved"]]
    for name, runs in expected.items():
        assert stops.loc[name].tolist() == pytest.approx(np.mean(runs, axis=0))
    assert stops.short["random"] > 0
    assert f"| {stops.saved['relevance']:.1%} |" in (tmp_path / "leaderboard.md").read_text()


def test_the_reading_goes_on_past_the_last_relevant_row_and_changes_no_score():
    plain, ruled = (search(review(shift=4), batch_size=10, stop=s) for s in ([], "recall"))
    assert (ruled.stops.fired == 1).all()
    assert len(ruled.queries) > len(plain.queries)
    assert np.allclose(plain.leaderboard[["aulc", "wss95"]], ruled.leaderboard[["aulc", "wss95"]])


def test_the_rule_is_refused_where_no_search_is_simulated():
    with pytest.raises(albench.InputError, match="--scenario search"):
        albench.compare("iris", "margin", stop="recall", jobs=1)
    with pytest.raises(albench.InputError, match="--recall"):
        albench.select(np.eye(5), stop="recall")
