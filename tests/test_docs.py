"""The manual's code blocks run as they are written, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

import albench
from docs import catalogue

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("leaderboards/README.md")]

# Tests use no network and leave the environment as it is, so these stand in for the installers.
# The README's first comparison gets one seed in place of 30.
STAND_INS = r"""
set -e
python3() { mkdir -p .venv/bin; touch .venv/bin/activate; }
pip() {
    [ "$2" != "./far_margin[test]" ] || python -m pip install -q --no-deps --no-build-isolation \
        --no-index --target site ./far_margin
}
pytest() {
    if [ "$1" = far_margin ]; then command pytest -q "$@"; else command pytest --version; fi
}
albench() {
    [ "$*" != compare ] || set -- compare --seeds 1 --jobs 1 --no-report
    command albench "$@"
}
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the blocks are for a POSIX shell")


def blocks(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+) ?(\S*)\n(.*?)^```$", text, flags=re.M | re.S)


def in_a_shell(code):
    path = f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "PYTHONPATH": str(Path("site").absolute())}
    done = subprocess.run(["bash", "-c", STAND_INS + code], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def follow(cli, no_figures):
    """Saves a page's blocks that name a file, and runs the others in an empty folder.

    It returns what the commands print, and the names that the Python blocks define. To save time,
    albench's own commands run in this process, and a comparison writes no report.
    """

    def command(line):
        words = shlex.split(line)[1:]
        if words[0] == "compare":
            words += [] if "--jobs" in words else ["--jobs", "1"]
            words += [] if "--no-report" in words else ["--no-report"]
        result = cli(*words)
        assert result.exit_code == 0, result.output
        return result.output

    def follow(page):
        names, printed = {"__name__": "__main__"}, ""
        for language, file, code in blocks(page):
            lines = code.replace("\\\n", "").splitlines()
            if file:
                Path(file).write_text(code, encoding="utf-8")
            elif language == "python":
                exec(code, names)
            elif language == "sh" and all(line.startswith("albench ") for line in lines):
                printed += "".join(command(line) for line in lines)
            elif language == "sh":
                printed += in_a_shell(code)
        return printed, names

    return follow


def quoted(page):
    [text] = [code for language, _, code in blocks(page) if language == "text"]
    return text


def aulcs(leaderboard):
    rows = re.findall(r"^(?:► )?(\w+) +(0\.\d{4}) ", leaderboard, flags=re.M)
    return {name: float(aulc) for name, aulc in rows}


@pytest.mark.slow
def test_the_readme_ranks_eight_strategies_and_then_one_of_the_readers(follow):
    printed, _ = follow("README.md")
    eight = {"random", "auto", "ise", "margin", "qbc", "eer", "density", "asymmetric"}
    assert set(aulcs(printed)) == eight | {"unsure"}


@pytest.mark.slow
def test_the_tutorial_prints_the_leaderboard_that_it_shows_and_ends_with_the_example(follow):
    printed, _ = follow("docs/tutorial.md")
    shown = aulcs(quoted("docs/tutorial.md"))
    assert set(shown) == {"far_margin", "margin", "random"}
    assert aulcs(printed) == pytest.approx(shown, abs=0.002)
    example = ROOT / "plugins/example/src/albench_far_margin/__init__.py"
    assert Path("far.py").read_text() == example.read_text()


@pytest.mark.slow
def test_the_labelling_tutorial_meets_its_goal_with_a_third_of_the_labels(follow):
    _, names = follow("docs/label-a-data-set.md")
    assert quoted("docs/label-a-data-set.md") in Path("digits/certificate.txt").read_text()
    export = pd.read_csv("labels.csv", index_col="id")
    assert (export.label.fillna(export.predicted) != names["truth"]).mean() <= 0.05
    assert (export.source == "person").mean() < 1 / 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "says"),
    [
        ("comparing", "qbc(size=7)"),
        ("protocol", "bisection"),
        ("studies", "Gain over random by rate of the oracle noisy"),
        ("long-comparisons", "rare_digit"),
        ("studies", "noisy(rate=0.4)"),
        ("regression", "max_variance"),
        ("tags", "micro_f1"),
        ("scikit-activeml", "ProbabilisticAL"),
        ("search", "relevance has the best mean WSS@95"),
        ("open-benchmark", "Published runs stand for 2 of the suite's entrants"),
    ],
)
def test_a_pages_commands_succeed(follow, page, says):
    assert says in follow(f"docs/{page}.md")[0]


@pytest.mark.slow
def test_four_new_components_make_a_leaderboard(follow):
    follow("docs/extending.md")
    board = albench.load("albench-results").leaderboard
    assert set(board.model + " " + board.metric) == {"balanced(C=0.5) worst_recall"}
    assert board.aulc.min() > 0.6
    assert Path("my_model/tests/test_my_model.py").exists()


@pytest.mark.slow
def test_the_selected_batch_is_rich_in_the_rare_class(follow):
    _, names = follow("docs/selecting.md")
    batch = pd.read_csv("round1.csv")
    assert batch.id.tolist() == (500 + batch.albench_row).tolist()
    assert (names["claims"].fraud[batch.id] == "yes").mean() > 0.2
    assert 10 < len(pd.read_csv("small.csv")) < 300


@pytest.mark.slow
def test_the_language_model_is_asked_once_for_each_vote(follow, monkeypatch):
    monkeypatch.setenv("ALBENCH_CACHE", "cache")
    _, names = follow("docs/annotators.md")
    bought = names["results"].queries.query("annotator == 'machine'")
    assert not names["results"].failed
    assert len(names["prompts"]) == bought.row.nunique() < len(bought)


@pytest.mark.slow
def test_the_reports_page_ends_with_a_subsets_tables_and_figure(follow):
    follow("docs/reports.md")
    assert "& 15 & 30" in Path("small/tables/budgets-logistic-accuracy.tex").read_text("utf-8")
    assert Path("wine.pdf").exists()


@pytest.mark.parametrize("page", ["models", "plugins"])
def test_the_examples_of_models_run(page):
    names = {"__name__": "__main__"}
    for *_, code in blocks(f"docs/{page}.md"):
        exec(code, names)
        assert set(names["results"].runs.status) == {"ok"}


@pytest.mark.slow
def test_the_convolutional_net_learns_and_gives_the_same_result_twice(follow):
    pytest.importorskip("torch")
    first, second = (follow("docs/networks.md")[1]["results"] for _ in range(2))
    assert set(first.runs.strategy[first.runs.status == "ok"]) == {"random", "badge", "bald"}
    assert first.curves.query("n_labeled == 80").value.min() > 0.4
    assert first.curves.equals(second.curves)
    assert first.queries.equals(second.queries)


@pytest.mark.slow
def test_ten_sequences_are_selected(follow):
    pytest.importorskip("hmmlearn")
    assert len(set(follow("docs/sequences.md")[1]["rows"])) == 10


@pytest.mark.slow
def test_scikit_activemls_loop_and_the_learners_buy_the_same_rows(follow):
    _, names = follow("docs/other-libraries.md")
    theirs = pd.Series(names["labels"]).dropna()
    assert theirs.to_dict() == names["learner"].labels


def test_the_learners_page_ends_with_a_good_model(follow):
    follow("docs/learner.md")  # Its block asserts the score.


def test_the_votes_are_aggregated(follow):
    _, names = follow("docs/aggregation.md")
    assert albench.aggregate(names["votes"]).label.to_dict() == {"a": "cat", "b": "dog"}


def test_the_table_of_strategies_is_up_to_date():
    assert (ROOT / "docs/strategies.md").read_text(encoding="utf-8") == catalogue.page()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r'(?:\]\(|src=")(?!https:)([^)"#]+)', page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
