"""Copies of a row stay on one side of a split."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import albench
from albench.data.splits import draw_split
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins

RNG = np.random.default_rng(0)
ORIGINAL = RNG.permutation(np.arange(160) % 40)
TEXTS = np.array([" ".join(f"word{k}" for k in RNG.integers(0, 99, 6)) for _ in range(40)])[
    ORIGINAL
]
COPIED = {
    "texts": list(TEXTS),
    "respaced": [f" {text}" if row % 2 else text for row, text in enumerate(TEXTS)],
    "texts beside numbers": pd.DataFrame({"text": TEXTS, "x": RNG.normal(size=160)}),
    "images": RNG.integers(0, 255, (40, 6, 6), np.uint8)[ORIGINAL],
    "measurements": RNG.normal(size=(40, 2))[ORIGINAL],
    "table": pd.DataFrame({"x": RNG.normal(size=40), "c": ["u", "v"] * 20}).iloc[ORIGINAL],
    "counts": sparse.csr_array(RNG.poisson(0.05, (40, 200))[ORIGINAL]),
}


def split_of(X, y, seed):
    return draw_split(
        albench.Dataset(X, y).encoded(encoder_builder(load_plugins(()))), seed, 0.4, 5
    )


@pytest.mark.parametrize("kind", COPIED)
def test_no_test_row_has_a_copy_in_the_pool(kind):
    for seed in range(3):
        split = split_of(COPIED[kind], ORIGINAL % 2, seed)
        assert not set(ORIGINAL[split.pool]) & set(ORIGINAL[split.test])
        assert sorted([*split.pool, *split.test]) == list(range(160))
        assert np.bincount(ORIGINAL[split.test] % 2).tolist() == [32, 32]


def test_empty_texts_do_not_tip_the_split():
    texts = [*dict.fromkeys(TEXTS), *[""] * 120]
    frame = pd.DataFrame({"text": texts, "x": RNG.normal(size=160)})
    assert {len(split_of(frame, ORIGINAL % 2, seed).test) for seed in range(4)} == {64}


def test_a_table_of_few_values_is_split_by_rows_and_its_overlap_is_reported(tmp_path, no_figures):
    X = np.random.default_rng(1).integers(0, 2, (200, 6))
    split = split_of(X, X[:, 0], 0)
    assert len(split.test) == 80
    pool = {tuple(row) for row in X[split.pool]}
    share = np.mean([tuple(row) in pool for row in X[split.test]])
    data = albench.Dataset(X, X[:, 0])
    albench.compare(data, "random", seeds=1, budget=12, test_size=0.4, jobs=1, out=tmp_path)
    assert f"{share:.0%} of the test rows equal" in (tmp_path / "leaderboard.md").read_text("utf-8")
