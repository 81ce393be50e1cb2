"""The docs' code blocks run as they are written, and their links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pandas as pd
import pytest

import albench
from docs import catalogue

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("leaderboards/README.md")]

# Tests use no network and leave the environment as it is, so these stand in for the installers.
INSTALLERS = r"""
set -e
python3() { mkdir -p .venv/bin; touch .venv/bin/activate; }
pip() {
    [ "$2" != "./far_margin[test]" ] || python -m pip install -q --no-deps --no-build-isolation \
        --no-index --target site ./far_margin
}
pytest() {
    if [ "$1" = far_margin ]; then command pytest -q "$@"; else command pytest --version; fi
}
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the blocks are for a POSIX shell")


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", text, flags=re.M | re.S)


def follow(*pages):
    """A block with a file's name is saved; others are run. Returns what the commands print."""
    names, printed = {"__name__": "__main__"}, ""
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "PYTHONPATH": str(Path("site").absolute())}
    for language, file, code in (block for page in pages for block in blocks(page)):
        if file:
            Path(file).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            done = subprocess.run(
                ["bash", "-c", INSTALLERS + code], env=env, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stdout + done.stderr
            printed += done.stdout
    return printed


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_readme_prints_the_leaderboard_that_it_shows():
    printed = follow("README.md")
    shown = next(code for language, _, code in blocks("README.md") if language == "text")
    rows = [
        re.findall(r"^(\w+) +\d\.\d\d +(0\.\d+)", text, flags=re.M) for text in (shown, printed)
    ]
    expected, found = ({name: float(aulc) for name, aulc in one[:8]} for one in rows)
    assert set(found) == {"random", "auto", "ise", "margin", "qbc", "eer", "density", "asymmetric"}
    assert found == pytest.approx(expected, abs=0.002)


@pytest.mark.slow
def test_the_tutorial_ends_with_the_example_package_on_a_leaderboard():
    assert "density(base=far_margin)" in follow("docs/tutorial.md")
    assert set(pd.read_csv("albench-results/leaderboard.csv").strategy) == {"far_margin", "random"}
    example = ROOT / "plugins/example/src/albench_far_margin/__init__.py"
    assert Path("far.py").read_text() == example.read_text()


@pytest.mark.slow
def test_the_four_new_components_pass_their_checks_and_make_a_leaderboard(cli, monkeypatch):
    """Its commands are all albench's own, so they run in this process."""
    monkeypatch.setattr("albench.report.folder.write_reports", lambda *_: None)
    monkeypatch.setattr("albench.execution.schedule.uses_workers", lambda *_: False)
    (_, file, plugin), *commands = blocks("docs/extending.md")
    Path(file).write_text(plugin, encoding="utf-8")
    for line in "".join(code for *_, code in commands).replace("\\\n", "").splitlines():
        result = cli(*shlex.split(line)[1:])
        assert result.exit_code == 0, result.output
    board = albench.load("albench-results").leaderboard
    assert set(board.model + " " + board.metric) == {"balanced(C=0.5) worst_recall"}
    assert board.aulc.min() > 0.6
    assert Path("my_model/tests/test_my_model.py").exists()


@pytest.mark.slow
def test_the_walk_through_gives_two_rounds_rich_in_the_rare_class():
    assert re.search(
        r"Use (auto|margin).*saves about \d+ labels",
        follow("docs/what-to-label.md", "docs/selecting.md"),
    )
    first, second = (pd.read_csv(f"round{n}.csv", dtype={"id": str}) for n in (1, 2))
    assert len({*first.id, *second.id}) == 100
    assert second.id.tolist() == [f"{2000 + row:06}" for row in second.albench_row]
    assert (first.fraud == "yes").mean() > 0.25
    assert 10 < len(pd.read_csv("small.csv")) < 600


@pytest.mark.slow
def test_the_campaign_with_a_goal_ends_with_a_certificate():
    follow("docs/goals.md")
    assert "at most 5% of the labels are wrong" in Path("job/certificate.txt").read_text()


@pytest.mark.slow
def test_the_campaigns_walk_through_ends_with_an_honest_export_in_spite_of_a_kill(data):
    Path("sms.tsv").write_bytes((data / "text/sms_spam/sms.tsv").read_bytes())
    printed = follow("docs/campaigns.md")
    assert "nothing of two.csv was added" in printed
    assert "249 labelled, 0 pending and 1 skipped" in printed
    command = [sys.executable, "-m", "albench", "campaign"]
    killed = subprocess.Popen([*command, "next", "spam", "-n", "3000", "--out", "never.csv"])
    while killed.poll() is None and not Path("spam/campaign.sqlite-journal").exists():
        time.sleep(0.001)
    killed.kill()
    killed.wait()
    status = albench.Campaign("spam").status()
    assert (status["labeled"], status["pending"]) == (249, 3000 * Path("never.csv").exists())
    truth = pd.read_csv("sms.tsv", sep="\t", names=["label", "text"], quoting=3).label
    export = pd.read_csv("all.csv")
    truth = truth[export.id.str[1:].astype(int)].to_numpy()
    assert (export.label == truth).sum() == export.label.count() == 249
    assert (
        status["low"]
        <= (export.predicted == truth).sum() / export.predicted.count()
        <= status["high"]
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", ["comparing", "long-comparisons", "regression", "scikit-activeml"])
def test_the_manuals_examples_run(page):
    assert "95% interval" in follow(f"docs/{page}.md")


def test_the_language_model_of_the_annotators_page_is_asked_once_for_each_vote(monkeypatch):
    monkeypatch.setenv("ALBENCH_CACHE", "cache")
    [code] = [code for language, _, code in blocks("docs/annotators.md") if language == "python"]
    exec(code, names := {"__name__": "__main__"})
    bought = names["results"].queries.query("annotator == 'machine'")
    assert not names["results"].failed
    assert len(names["prompts"]) == bought.row.nunique() < len(bought)


@pytest.mark.slow
def test_the_annotators_page_runs(monkeypatch):
    monkeypatch.setenv("ALBENCH_CACHE", "cache")
    assert "the oracle recorded" in follow("docs/annotators.md")


@pytest.mark.slow
def test_the_reports_page_ends_with_a_subsets_tables_and_figure():
    follow("docs/reports.md")
    assert "& 15 & 30" in Path("small/tables/budgets-logistic-accuracy.tex").read_text("utf-8")
    assert Path("wine.pdf").exists()


@pytest.mark.slow
def test_a_suite_of_ones_own_is_published_and_joined():
    assert "Published runs stand for 2 of the suite's entrants" in follow("docs/open-benchmark.md")


@pytest.mark.parametrize("page", ["models", "plugins"])
def test_the_examples_of_models_run(page):
    names = {"__name__": "__main__"}
    for code in (code for language, _, code in blocks(f"docs/{page}.md") if language):
        exec(code, names)
        assert set(names["results"].runs.status) == {"ok"}


@pytest.mark.slow
def test_a_convolutional_net_takes_under_30_lines_and_gives_the_same_result_twice(data):
    pytest.importorskip("torch")
    for file in (data / "images").glob("fashion-*"):
        Path(file.name.removeprefix("fashion-")).symlink_to(file.resolve())
    [code] = [code for _, _, code in blocks("docs/networks.md")]
    assert len(code.splitlines()) < 30
    first, second = {}, {}
    for names in (first, second):
        exec(code, names)
    runs, curves = first["results"].runs, first["results"].curves
    assert set(runs.strategy[runs.status == "ok"]) == {"random", "badge", "bald"}
    assert curves[curves.n_labeled == 120].value.min() > 0.4
    assert curves.equals(second["results"].curves)
    assert first["results"].queries.equals(second["results"].queries)


@pytest.mark.slow
def test_the_pages_on_text_and_sequences_run():
    pytest.importorskip("hmmlearn")
    assert "Wrote 5 rows" in follow("docs/text-and-images.md")
    follow("docs/sequences.md")


def test_the_strategies_page_is_up_to_date():
    assert (ROOT / "docs/strategies.md").read_text(encoding="utf-8") == catalogue.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https:)([^)"#]+)', page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
def test_the_search_pages_example_ranks_relevance_first():
    assert "relevance has the best mean WSS@95" in follow("docs/search.md")


def test_the_learners_page_ends_with_a_good_model():
    follow("docs/learner.md")  # Its block asserts the score.
