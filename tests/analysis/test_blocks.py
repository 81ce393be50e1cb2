"""Data sets of one size, whose seeds may share their luck."""

import dataclasses

import numpy as np
import pytest
from scipy import stats

import albench
from albench.analysis.budgets import mean_gain_curve
from tests.analysis.curves import areas, board, noise
from tests.samples import made_up

TESTED = ["gain", "gain_low", "gain_high", "p_value", "saved", "saved_low", "saved_high"]


def with_sizes(curves, sizes):
    comparison = made_up(curves)._comparison
    facts = comparison.manifest.datasets
    for name, size in zip(facts, sizes, strict=True):
        facts[name] = dataclasses.replace(facts[name], rows=size, classes={"a": size - 9, "b": 9})
    return albench.Results(comparison)


def test_the_same_rows_under_other_names_are_no_further_evidence():
    rng = np.random.default_rng(0)
    y = rng.choice(["cat", "dog"], 80)
    X = rng.normal(size=(80, 3)) + (y == "cat")[:, None]
    copies = [albench.Dataset(X * 2**i, y, f"view{i}") for i in range(3)]
    once, thrice = (
        albench.compare(sets, "coreset", seeds=5, budget=16, batch_size=3, metrics="mcc", jobs=1)
        for sets in (copies[:1], copies)
    )
    assert np.allclose(*(board(one).loc["coreset", TESTED].astype(float) for one in (once, thrice)))
    bands = (mean_gain_curve(one._study.boards[0].datasets).band for one in (once, thrice))
    assert np.allclose(*bands)


def test_data_sets_of_one_size_get_the_paired_t_test_of_each_seeds_mean():
    curves = noise(1, 4, 2, 8)
    by_seed = areas(curves).mean(axis=0)
    expected = stats.ttest_rel(by_seed[1], by_seed[0])
    found = board(with_sizes(curves, [40] * 4)).loc["s1"]
    assert found.p_value == pytest.approx(expected.pvalue)
    assert [found.gain_low, found.gain_high] == pytest.approx(list(expected.confidence_interval()))


def test_every_data_set_weighs_the_same_whatever_its_block_and_its_seeds():
    curves = noise(2, 3, 2, 8)
    curves[0, 0, :3] = np.nan
    gains = np.nanmean(areas(curves[:, 1]) - areas(curves[:, 0]), axis=1)
    assert board(with_sizes(curves, [40, 40, 50])).gain["s1"] == pytest.approx(gains.mean())


def test_twins_are_named_where_the_sign_test_would_count_each():
    curves = noise(3, 6, 2, 3)
    assert "d0, d2 have the same counts" in repr(with_sizes(curves, [40, 41, 40, 43, 44, 45]))
    assert "the same counts" not in repr(with_sizes(curves, range(40, 46)))
