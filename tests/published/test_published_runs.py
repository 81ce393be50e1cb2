"""Published runs, on a tiny suite: joining it, what leads to a rerun, and contributed entries."""

import dataclasses
import hashlib
import lzma
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import albench
from albench.api import publishing
from albench.planning import keys
from albench.published.files import entry_path, read_entries, write_entry
from tests import outdated

SUITE = """
datasets = ["iris", "wine"]
strategies = ["margin", "entropy", "egl"]
reference = ["full"]
metrics = ["accuracy"]
seeds = 3
budget = 16
report = false

[published]
name = "tiny"
version = 1
folder = "runs"
cpu_hours = 7.2
parts = { development = ["iris"], confirmation = ["wine"] }
"""
MINE = """
import albench

class Mine(albench.Strategy):
    def query(self, state, n):
        return state.unlabeled[::{step}][:n]

@albench.hookimpl
def albench_strategies():
    return {{"mine": Mine}}
"""
HERE = {"jobs": 1}


@pytest.fixture(scope="module", autouse=True)
def quick_commands():
    """No worker is started."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("albench.execution.schedule.uses_workers", lambda *_: False)
        yield


@pytest.fixture(scope="module")
def original(tmp_path_factory, quick_commands):
    folder = tmp_path_factory.mktemp("suite")
    (folder / "tiny.toml").write_text(SUITE)
    publishing.publish(str(folder / "tiny.toml"), {"out": folder / "computed"}, None, None)
    return folder


@pytest.fixture
def tiny(original, tmp_path, cli, caplog):
    """The published suite, and a plugin, in the current folder."""
    shutil.copytree(original / "runs", tmp_path / "runs")
    shutil.copytree(original / "computed", tmp_path / "computed")
    (tmp_path / "tiny.toml").write_text(SUITE)
    (tmp_path / "mine.py").write_text(MINE.format(step=-1))
    caplog.set_level("INFO", "albench")
    return tmp_path


def join(strategies=None, **options):
    return albench.compare(suite="tiny.toml", strategies=strategies, **HERE, **options)


def with_mine(cli, *words):
    return cli(*words, "--suite", "tiny.toml", "-s", "mine", "--plugin", "mine.py")


def shift(folder, spec, dataset, by):
    entry = read_entries(folder)[spec]
    for record in entry.series[dataset, "logistic"].records:
        record.scores += by
    write_entry(folder, entry)


def test_a_new_strategy_runs_alone_and_is_ranked_as_if_all_had_run(tiny, caplog):
    joined = join("mine", plugins="mine.py")
    assert "36 runs: 24 published, 0 stored, 12 to run" in caplog.text
    assert "gave the published scores exactly" in repr(joined)
    computed = join("mine", plugins="mine.py", rerun=True)
    assert computed.manifest["published"] == {}
    pd.testing.assert_frame_equal(joined.curves, computed.curves, atol=5.1e-5, rtol=0)
    columns = ["strategy", "mean_rank", "aulc", "gain", "gain_low", "gain_high", "finding"]
    pd.testing.assert_frame_equal(
        joined.leaderboard[columns], computed.leaderboard[columns], atol=2e-4, rtol=0
    )
    first = [one.queries.query("seed == 0").reset_index(drop=True) for one in (joined, computed)]
    pd.testing.assert_frame_equal(*first)


def test_the_verdict_places_a_newcomer_as_the_leaderboard_does(tiny):
    joined = join("mine", plugins="mine.py")
    row = joined.leaderboard.set_index("strategy").loc["mine"]
    assert row.finding == "inconclusive"
    place = 1 + (joined.leaderboard.query("role != 'reference'").aulc > row.aulc).sum()
    first = repr(joined).splitlines()[0]
    assert re.match(rf"mine is (joint )?{place}\w\w of 5 by AULC, and cannot be told apart", first)
    assert f"(gain {row.gain:+.4f}, " in first
    assert joined.verdict.startswith(first)
    assert "by AULC" not in join().verdict


def test_runs_count_whichever_libraries_are_installed(tiny, caplog):
    for entry in read_entries(tiny / "runs").values():
        entry.code.update({"package hmmlearn": "9", "package numpy": "0.1"})
        write_entry(tiny / "runs", entry)
    join()
    assert "24 published" in caplog.text


def test_a_twin_of_a_published_entrant_ties_with_it_exactly(tiny):
    aulc = join("cost_aware").leaderboard.set_index("strategy").aulc
    assert aulc["cost_aware"] == aulc["margin"]


@pytest.mark.slow
def test_the_store_reports_published_runs_and_never_takes_them_for_computed(tiny, cli, caplog):
    shown = with_mine(cli, "compare", "--out", "out").stdout
    assert re.search(r"mine is \w+ on the development sets and \w+ on the confirmation sets", shown)
    part = pd.read_csv("out/parts/leaderboard-confirmation.csv").set_index("strategy").aulc
    stored = albench.load("out")
    wine = stored.per_dataset.query("dataset == 'wine'").set_index("strategy").aulc
    assert part.to_dict() == pytest.approx(wine.to_dict())
    assert (stored.missing, len(stored.runs)) == (0, 36)
    again = "compare", "--out", "out", "--resume"
    assert "24 published, 12 stored, 0 to run" in with_mine(cli, *again).stderr
    assert "12 stored, 24 to run" in with_mine(cli, *again, "--rerun").stderr


@pytest.mark.slow
def test_shards_of_a_published_suite_merge_into_the_whole(tiny):
    for shard in (1, 2):
        join("coreset", shard=f"{shard}/2", out=str(shard))
    merged = albench.load("1", "2")
    pd.testing.assert_frame_equal(merged.curves, join("coreset").curves)


@pytest.mark.parametrize(
    ("options", "published", "reason"),
    [
        ({"seeds": 2}, 16, None),
        ({"datasets": "wine"}, 12, None),
        ({"seeds": 4}, 24, "only 3 seeds are published"),
        ({"budget": 12}, 0, "the option budget went from 16 to 12"),
        ({"metrics": "f1"}, 0, "the list of metrics has changed"),
        ({"datasets": {"wine": "subsample(wine, rows=90)"}}, 0, "the data has changed"),
        ({"models": "parzen"}, 0, "no run with the model parzen is published"),
    ],
)
def test_other_options_lead_to_a_rerun_with_the_reason(tiny, caplog, options, published, reason):
    assert join(**options).missing == 0
    assert f" {published} published" in caplog.text
    assert f"in place of published ones: {reason}" in caplog.text or not reason
    assert ("egl is left out: egl needs" in caplog.text) == ("models" in options)


def test_a_raised_revision_reruns_and_republishes_only_what_it_touches(tiny, cli, monkeypatch):
    entry = read_entries(tiny / "runs")["egl"]
    for series in entry.series.values():
        series.identity["the revision of egl"] = "0"
    write_entry(tiny / "runs", entry)
    write_entry(tiny / "runs", dataclasses.replace(entry, spec="retired"))
    done = cli("publish", "--suite", "tiny.toml")
    assert (
        "6 to run in place of published ones: the revision of egl went from 0 to 1" in done.stderr
    )
    assert "Wrote 1 file to" in done.stdout
    assert set(read_entries(tiny / "runs")) == {"random", "margin", "entropy", "egl", "full"}
    monkeypatch.setattr(keys, "PROTOCOL_REVISION", keys.PROTOCOL_REVISION + 1)
    told = cli("compare", "--suite", "tiny.toml", "--seeds", 1).stderr
    assert "10 to run in place of published ones: the revision of the protocol went" in told


def test_the_checks_of_ci_notice_runs_that_no_longer_belong_to_the_code(tiny):
    assert outdated.by_revisions("tiny.toml") == outdated.by_plan("tiny.toml") == []
    entry = read_entries(tiny / "runs")["egl"]
    entry.code["built-in albench_plugins.strategies.gradients"] = "0"
    write_entry(tiny / "runs", entry)
    (tiny / "tiny.toml").write_text(SUITE.replace('"entropy"', '"qbc"').replace("= 16", "= 17"))
    raised, *entrants = outdated.by_revisions("tiny.toml")
    assert "went from revision 0 to" in raised
    assert entrants == ["the entrant entropy", "the entrant qbc"]
    assert "the option budget went from 16 to 17" in outdated.by_plan("tiny.toml")


def test_where_random_has_drifted_no_published_run_counts(tiny, original, caplog):
    for spec in ("random", "margin"):
        shift(tiny / "runs", spec, "wine", 0.003)
    joined = join()
    assert "12 to run in place of published ones: on wine, the scores of random" in caplog.text
    assert "could not be repeated on wine" in repr(joined)
    true = albench.load(original / "computed").curves
    pd.testing.assert_frame_equal(joined.curves, true, atol=5.1e-5, rtol=0)


def test_a_suite_with_no_published_runs_says_so_and_what_they_cost(tiny, cli):
    shutil.rmtree("runs")
    refused, alone = cli("compare", "--suite", "tiny.toml"), with_mine(cli, "compare")
    assert (refused.exit_code, alone.exit_code) == (2, 0)
    for told in (refused.stderr, alone.stderr):
        assert "tiny has no published runs" in told
        assert "about 7 hours of one core" in told
    assert set(albench.load("albench-results").runs.strategy) == {"random", "mine"}


@pytest.mark.slow
def test_an_entry_is_contributed_ranked_without_its_code_and_verified(tiny, cli):
    assert with_mine(cli, "publish").exit_code == 2
    assert with_mine(cli, "publish", "--credit", "A. Author").exit_code == 0
    own = join("mine", plugins="mine.py").leaderboard.set_index("strategy").aulc
    entry_path(tiny, "mine").rename(entry_path(tiny / "runs", "mine"))

    later = join(out="later")
    assert later.leaderboard.set_index("strategy").aulc.to_dict() == own.to_dict()
    assert "mine was contributed by A. Author (no version, source " in repr(albench.load("later"))
    assert "mine is left out: it was run with other options" in repr(join(budget=12, seeds=1))
    assert "your own of that name ran in its place" in repr(join("mine", plugins="mine.py"))

    assert with_mine(cli, "publish", "--verify").exit_code == 0
    shift(tiny / "runs", "mine", "iris", 0.01)
    refuted = with_mine(cli, "publish", "--verify")
    assert (refuted.exit_code, "the published scores differ" in refuted.stdout) == (1, True)


@pytest.mark.slow
def test_verifying_a_suite_finds_an_altered_file(tiny, cli):
    shift(tiny / "runs", "margin", "iris", 0.002)
    checked = cli("publish", "--suite", "tiny.toml", "--verify")
    assert checked.exit_code == 1
    assert "margin: on iris, the published scores differ" in checked.stdout
    assert checked.stdout.count("are confirmed") == 4


def bump(record, point, by):
    return {"scores": record.scores + by * (np.arange(len(record.scores)) == point)}


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda record: {"horizon": 1000}, "the points at which they lie"),
        (lambda record: {"cost": np.sqrt(record.n_labeled)}, "the points at which they lie"),
        (lambda record: {"scores": record.scores + 0.0009}, "AULC of accuracy, by +0.0009"),
        (lambda record: bump(record, 6, 0.001), "final score of accuracy"),
        (lambda record: {"fallback_rounds": 3}, "counts of fallbacks"),
        (lambda record: {"notes": ["The best of all."]}, "notes"),
        (lambda record: {"stops": {"confidence": 12.0}}, "stops"),
        (lambda record: {"summaries": {"chosen": 6000}}, "counts of picks"),
        (lambda record: {"rows": record.rows[::-1]}, "picks"),
        (lambda record: {"query_seconds": 0.0}, "times"),
    ],
)
def test_verifying_finds_whatever_a_report_shows(tiny, change, named):
    entry = read_entries(tiny / "runs")["margin"]
    for series in entry.series.values():
        series.records[:] = [dataclasses.replace(one, **change(one)) for one in series.records]
    write_entry(tiny / "runs", entry)
    lines, agree = publishing.verify("tiny.toml", HERE | {"out": "computed"})
    (refused,) = [line for line in lines if "are confirmed" not in line]
    assert (agree, refused.startswith("margin:"), named in refused) == (False, True, True), refused


def test_verifying_checks_each_metric_so_that_a_loss_in_one_hides_no_gain_in_another(tiny):
    (tiny / "tiny.toml").write_text(
        'datasets = ["iris"]\nstrategies = ["margin"]\nmetrics = ["accuracy", "f1"]\nseeds = 2\n'
        "report = false\ninitial = 4\nbudget = 60\nbatch_size = [1, 1, 1, 1, 1, 1, 1, 1, 24]\n"
        'published = { name = "two", version = 1, folder = "two" }'
    )
    publishing.publish("tiny.toml", {"out": "two-computed"}, None, None)
    assert publishing.verify("tiny.toml", HERE)[1]
    entry = read_entries(tiny / "two")["margin"]
    for record in entry.series["iris", "logistic"].records:
        record.curve(0)[-2] += 0.01
        record.curve(1)[1] -= 0.01
    write_entry(tiny / "two", entry)
    lines, agree = publishing.verify("tiny.toml", HERE)
    assert not agree
    assert lines[1] == "margin: on iris, the published scores differ in the AULC of accuracy."


def test_verifying_refuses_runs_that_it_cannot_compute(tiny):
    entry = read_entries(tiny / "runs")["margin"]
    entry.series["digits", "logistic"] = entry.series["iris", "logistic"]
    write_entry(tiny / "runs", entry)
    lines, _ = publishing.verify("tiny.toml", HERE | {"out": "computed"})
    assert (
        "margin: it holds runs on digits with logistic, which are not part of the suite." in lines
    )


def test_an_entry_is_computed_again_after_a_file_that_it_reads_changed(tiny):
    (tiny / "mine.py").write_text(MINE.format(step="int(open('step.txt').read())"))
    given = HERE | {"strategies": ["mine"], "plugins": ["mine.py"], "out": "computed"}
    for step in ("1", "-1"):
        (tiny / "step.txt").write_text(step)
        publishing.publish("tiny.toml", given, "A. Author", tiny / "runs")
        assert publishing.verify("tiny.toml", given | {"out": None})[1]


def sha(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def test_an_entry_is_tied_to_the_version_and_source_of_its_file_and_helpers(tiny, caplog):
    plugin, helper = tiny / "mine.py", tiny / "step_of_mine.py"
    source = "import step_of_mine\n" + MINE.format(step="step_of_mine.STEP") + "Mine.version = 3\n"
    plugin.write_text(source)
    helper.write_text("STEP = -1\n")
    given = HERE | {"strategies": ["mine"], "plugins": ["mine.py"], "out": "computed"}
    publishing.publish("tiny.toml", given, "A. Author", tiny / "runs")
    published = sha(plugin), sha(helper)
    whole = hashlib.sha256(" ".join(sorted(published)).encode()).hexdigest()[:16]
    assert f"by A. Author (version 3, source {whole})." in repr(join(out="computed"))

    shutil.copy(plugin, tiny / "renamed.py")
    assert publishing.verify("tiny.toml", given | {"plugins": ["renamed.py"]})[1]

    plugin.write_text(source.replace("= 3", "= 4"))
    helper.write_text("STEP = -1  # It gives the same runs.\n")
    caplog.clear()
    differences = (
        f"the strategy has version 4, not 3; mine.py has the hash {sha(plugin)}, not "
        f"{published[0]}; step_of_mine.py has the hash {sha(helper)}, not {published[1]}"
    )
    line = f"mine: this is not the code that was published: {differences}."
    assert publishing.verify("tiny.toml", given) == ([line], False)
    assert "to run" not in caplog.text


def test_an_entry_is_tied_to_the_version_and_every_file_of_its_package(tiny, monkeypatch):
    package, info = tiny / "site/labs_own", tiny / "site/labs_own-1.2.dist-info"
    for folder in (package, info):
        folder.mkdir(parents=True)
    (package / "__init__.py").write_text(MINE.format(step=-1))
    (package / "maths.py").write_text("")
    (info / "METADATA").write_text("Name: labs-own\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[albench]\nlab = labs_own\n")
    monkeypatch.syspath_prepend(tiny / "site")
    given = HERE | {"strategies": ["mine"], "out": "computed"}
    (written,) = publishing.publish("tiny.toml", given, "A. Author", tiny / "runs")
    assert "by A. Author (version 1.2, source " in written

    (info / "METADATA").write_text("Name: labs-own\nVersion: 1.3\n")
    (package / "maths.py").unlink()
    (package / "tricks.py").write_text("A = 1")
    assert publishing.verify("tiny.toml", given)[0] == [
        "mine: this is not the code that was published: the package labs-own has version 1.3, not "
        "1.2; labs_own/maths.py is missing; labs_own/tricks.py is new."
    ]


def test_verifying_an_entry_that_is_not_in_place_computes_nothing(tiny, cli):
    refused = with_mine(cli, "publish", "--verify")
    assert "holds no entry of that name. Move its file there first." in refused.stdout
    assert (refused.exit_code, "to run" in refused.stderr) == (1, False)


def test_verifying_takes_no_run_that_publishing_stored(tiny, cli):
    assert with_mine(cli, "publish", "--credit", "A. Author", "--to", "runs").exit_code == 0
    assert "24 published, 0 stored, 12 to run" in with_mine(cli, "publish", "--verify").stderr
    lines, _ = publishing.verify("tiny.toml", HERE)
    assert "mine: it was contributed, and is not checked" in lines[-1]


def test_no_entrant_is_replaced_by_another_of_its_name(tiny, cli):
    with pytest.raises(albench.InputError, match="the suite has an entrant named margin"):
        join({"margin": "coreset"})
    margin = read_entries(tiny / "runs")["margin"]
    write_entry(tiny / "runs", dataclasses.replace(margin, spec="mine", credit="A. Author"))
    assert "by A. Author" in with_mine(cli, "publish", "--credit", "B. Author").stderr
    shutil.copy(entry_path(tiny / "runs", "mine"), tiny / "runs/copy.json.xz")
    with pytest.raises(albench.InputError, match="two files with the runs of mine"):
        join()


def test_the_report_names_a_data_set_that_is_not_the_suites(tiny):
    shown = repr(join(datasets={"iris": "iris", "wine": "subsample(wine, rows=90)"}))
    assert "The data of wine is not what the suite's runs were published with" in shown
    assert "on 1 of the 2 data sets" in shown
    assert "The data of" not in repr(join(budget=12, seeds=1))


def test_a_sweep_gets_one_verdict_with_a_caveat(tiny):
    assert join("qbc(size=sweep(3, 4))").verdict.count("It is the best of 2 variants") == 1


@pytest.mark.slow
def test_no_entry_is_written_where_random_has_drifted(tiny, cli):
    shift(tiny / "runs", "random", "iris", 0.01)
    refused = with_mine(cli, "publish", "--credit", "A. Author")
    assert "does not repeat the published runs of random" in refused.stderr
    assert not entry_path(tiny, "mine").exists()


@pytest.mark.parametrize("content", [b"", lzma.compress(b"[]"), lzma.compress(b'{"format": 2}')])
def test_a_file_that_cannot_be_read_is_named(tiny, content):
    entry_path(tiny / "runs", "margin").write_bytes(content)
    with pytest.raises(albench.InputError, match=r"margin-\w+\.json\.xz.*--rerun"):
        join()


def test_a_search_keeps_its_uneven_curves_and_the_work_saved(tiny):
    (tiny / "tiny.toml").write_text(
        'scenario = "search"\ndatasets = ["imbalanced(gaussians(rows=200), share=0.1)"]\n'
        'strategies = ["relevance", "margin"]\nseeds = 3\nbatch_size = 10\nreport = false\n'
        'published = { name = "rare", version = 1, folder = "rare", rechecked = ["margin"] }'
    )
    publishing.publish("tiny.toml", {"out": "computed"}, None, None)
    joined, computed = join(), albench.load("computed")
    assert joined.manifest["published"] == {"relevance": ""}
    assert np.array_equal(joined.leaderboard.wss95, computed.leaderboard.wss95)
    pd.testing.assert_frame_equal(joined.curves, computed.curves, atol=5.1e-5, rtol=0)


def test_published_runs_stand_in_for_their_oracle_among_several(tiny, caplog):
    results = join(oracle=["noisy", "exact"], seeds=1)
    assert "20 runs: 8 published, 0 stored, 12 to run" in caplog.text
    exact = results.curves.query("oracle == 'exact'").reset_index(drop=True)
    pd.testing.assert_frame_equal(exact, join(seeds=1).curves)


def test_publishing_more_seeds_and_an_entrant_computes_only_what_is_missing(tiny, caplog):
    more = SUITE.replace("seeds = 3", "seeds = 4").replace('"egl"]', '"egl", "coreset"]')
    (tiny / "tiny.toml").write_text(more)
    publishing.publish("tiny.toml", HERE, None, None)
    assert "48 runs: 24 published, 0 stored, 24 to run" in caplog.text
    assert publishing.verify("tiny.toml", HERE)[1]
