"""A search that ends by a test of its recall."""

import pickle

import buscarpy
import numpy as np
import pandas as pd
import pytest

import albench


def points(rows=300, relevant=60, shift=4.0, first=0):
    """The rows whose ID starts with y are the relevant ones."""
    X = np.random.default_rng(first).normal(size=(rows, 2))
    X[:relevant] += shift
    ids = [f"{'y' if row < relevant else 'n'}{first + row}" for row in range(rows)]
    return pd.DataFrame({"id": ids, "a": X[:, 0], "b": X[:, 1]}).sample(frac=1, random_state=0)


def start(folder, pool=None, **options):
    (points() if pool is None else pool).to_csv(folder / "pool.csv", index=False)
    options = {"id": "id", "relevant": "yes", "recall": 0.9, "classes": "yes,no"} | options
    return albench.Campaign.new(folder / "search", folder / "pool.csv", **options)


def answered(batch):
    return batch.assign(label=np.where(batch.id.str.startswith("y"), "yes", "no"))


def finish(campaign, n=30):
    """The batches that it takes."""
    batches = []
    while len(batch := campaign.next(n)):
        batches.append(answered(batch))
        campaign.add(batches[-1])
    return batches


def p_value(batches, size):
    return buscarpy.calculate_h0((pd.concat(batches).label == "yes").to_numpy(int), size, 0.9)


def test_it_ends_with_the_first_batch_that_passes_buscarpys_test(tmp_path):
    batches = finish(campaign := start(tmp_path))
    assert p_value(batches, 300) < 0.05 <= p_value(batches[:-1], 300)
    status, read = campaign.status(), 30 * len(batches)
    assert (status["done"], status["held_out"], status["notes"]) == (True, 0, [])
    assert f"p = {p_value(batches, 300):.3g} " in status["progress"]
    assert status["counts"] == {
        "identified": 300,
        "duplicates removed": 0,
        "screened": read,
        "not screened": 300 - read,
        "excluded": read - 60,
        "included": 60,
    }
    assert status["model"] == "regularised_logistic"
    assert pickle.loads(pickle.dumps(campaign.model())).predict(points()[:1]).shape == (1,)
    assert "not screened" in (campaign.folder / "status.html").read_text()


def test_a_late_batch_keeps_its_place_and_is_waited_for(tmp_path):
    campaign = start(tmp_path)
    campaign.add(first := answered(campaign.next(30)))
    late = answered(campaign.next(20, annotator="Ann"))
    assert (late.label == "yes").all()
    others = []
    with pytest.raises(albench.InputError, match="pending or skipped"):  # noqa: PT012
        while len(others) < 8:
            others.append(answered(campaign.next(30, annotator="Bob")))
            campaign.add(others[-1])
    assert not campaign.status()["done"]
    campaign.add(late)
    others += finish(campaign)
    assert f"p = {p_value([first, late, *others], 300):.3g} " in campaign.status()["progress"]


def test_skipped_rows_count_as_missed_and_come_first_once_released(tmp_path):
    campaign = start(tmp_path)
    campaign.add(answered(campaign.next(30)))
    campaign.add(skipped := campaign.next(10).assign(label="?"))
    with pytest.raises(albench.InputError, match="pending or skipped"):
        finish(campaign)
    assert "10 skipped or overdue rows" in campaign.status()["progress"]
    campaign.release(skipped=True)
    assert set(finish(campaign)[0].id) == set(skipped.id)
    assert campaign.status()["done"]


def test_labels_from_elsewhere_are_no_part_of_the_sequence(tmp_path):
    """As a run of rows read, these 200 irrelevant ones would end the search at once."""
    pool = answered(points())
    campaign = start(tmp_path, labeled=pool[pool.label == "yes"][:30])
    campaign.add(pool[pool.label == "no"][:200])
    assert not campaign.status()["done"]
    finish(campaign, 10)
    assert campaign.status()["counts"]["included"] == 60


def test_a_machines_labels_are_not_found_rows(tmp_path):
    campaign = start(tmp_path)
    campaign.add(answered(points()), machine="model")
    status = campaign.status()
    assert (status["done"], status["counts"]["screened"]) == (False, 0)


def test_corrections_can_reopen_a_search(tmp_path):
    last = finish(campaign := start(tmp_path))[-1]
    campaign.add(last.tail(12).assign(label="yes"), correct=True)
    assert not campaign.status()["done"]


def test_new_rows_in_the_pool_start_the_test_anew(tmp_path):
    finish(campaign := start(tmp_path, recall=0.8))
    pd.concat([points(), points(20, 20, first=1000)]).to_csv(tmp_path / "pool.csv", index=False)
    assert not campaign.status()["done"]
    finish(campaign, 10)
    assert campaign.status()["counts"]["included"] == 80


def test_equal_rows_keep_their_rank(tmp_path):
    """If copies came last, the test would pass with three in four relevant rows unread."""
    pool = points(300, 20)
    copies = [pool[pool.id.str.startswith("y")].assign(id=lambda f, k=k: f.id + k) for k in "abc"]
    finish(campaign := start(tmp_path, pd.concat([pool, *copies])))
    assert campaign.status()["counts"]["included"] == 80


def test_a_goal_can_be_set_later_but_only_on_a_ranking(tmp_path):
    campaign = start(tmp_path, recall=None, strategy="margin")
    campaign.add(answered(campaign.next(100)))
    with pytest.raises(albench.InputError, match="--strategy relevance"):
        campaign.change(recall=0.9)
    campaign.change(recall=0.9, strategy="relevance")
    assert "p = 1 " in campaign.status()["progress"]
    finish(campaign)
    assert campaign.status()["counts"]["included"] == 60


@pytest.mark.parametrize(("relevant", "is_said"), [(8, True), (60, False)])
def test_too_few_relevant_rows_are_reported_early(tmp_path, relevant, is_said):
    campaign = start(tmp_path, points(600, relevant), recall=0.95)
    for _ in range(3):
        campaign.add(answered(campaign.next(40)))
    advice = campaign.status()["advice"]
    assert ("nearly every row" in advice and "--recall 0.75" in advice) == is_said


def papers(missing):
    """The first 20 have ``missing`` for an abstract and an irrelevant title, yet 8 are relevant."""
    rng = np.random.default_rng(0)

    def text(topic, words):
        return " ".join(f"{topic}{word}" for word in rng.integers(30, size=words))

    rows = [(f"{'y' if k < 8 else 'n'}{k}", text("dull", 9), missing) for k in range(20)]
    rows += [(f"y{k}", text("apt", 9), text("apt", 60)) for k in range(20, 60)]
    rows += [(f"n{k}", text("other", 9), text("other", 60)) for k in range(60, 170)]
    rows += [(f"n{k}", text("dull", 9), text("other", 60)) for k in range(170, 200)]
    return pd.DataFrame(rows, columns=["id", "heading", "body"])


@pytest.mark.parametrize("missing", ["", "[No abstract available]"])
def test_rows_that_lack_a_text_are_read_first_and_are_no_part_of_the_sequence(tmp_path, missing):
    pool = papers(missing)
    campaign = start(tmp_path, pool.sample(frac=1, random_state=0))
    campaign.add(first := answered(campaign.next(20)))
    assert set(first.id) == set(pool.id[:20])
    rest = pd.concat(finish(campaign, 45))
    # The 8 count as found, so they stand first, where no run that matters reaches them.
    expected = p_value([first[first.label == "yes"], rest], 188)
    status = campaign.status()
    assert f"p = {expected:.3g} " in status["progress"]
    assert status["counts"]["included"] == 48
    assert status["counts"]["not screened"] > 0


def test_the_goal_waits_for_rows_that_lack_a_text(tmp_path):
    campaign = start(tmp_path, papers(""))
    campaign.next(20)
    campaign.add(answered(papers("")[20:]))
    status = campaign.status()
    assert (status["done"], status["labels_left"]) == (False, 20)
    assert "20 rows with a missing text" in status["progress"]


def test_blank_rows_within_the_pool_are_reported(tmp_path, caplog):
    (tmp_path / "pool.csv").write_text("a,b\n1,2\n,\n\n3,5\n,\n4,1\n,\n,\n")
    albench.Campaign.new(tmp_path / "search", tmp_path / "pool.csv", classes="yes,no")
    assert "blank rows are left out: 2, the first on line 3" in caplog.text
