import pytest

GOOD = '''
import albench

class Leftmost(albench.Strategy):
    """Query the rows with the smallest first feature."""

    def __init__(self, column=0):
        self.column = column

    def query(self, state, n):
        return state.unlabeled[state.X[state.unlabeled, self.column].argsort()[:n]]

@albench.hookimpl
def albench_strategies():
    return {"leftmost": Leftmost}
'''
BROKEN = {
    "import missing_library": "No module named 'missing_library'",
    "raise SystemExit(3)": "SystemExit",
    "def (": "SyntaxError",
    GOOD.replace("albench_strategies", "albench_strategys"): "Did you mean albench_strategies",
    GOOD.replace('"leftmost"', '"margin"'): "'margin' is taken by albench",
    GOOD.replace("@albench.hookimpl", ""): "offers nothing",
    GOOD.replace('{"leftmost": Leftmost}', "[Leftmost]"): "must return a mapping",
}


@pytest.mark.parametrize(("source", "message"), BROKEN.items(), ids=BROKEN.values())
def test_a_broken_package_is_named_and_all_else_works(cli, tmp_path, monkeypatch, source, message):
    module = f"broken_{list(BROKEN).index(source)}"
    info = tmp_path / "their_package-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: their-package\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[albench]\ntheirs = {module}\n")
    (tmp_path / f"{module}.py").write_text(source)
    (tmp_path / "good.py").write_text(GOOD)
    monkeypatch.syspath_prepend(tmp_path)
    listed = cli("list", "strategies", "--plugin", "good.py")
    assert listed.exit_code == 0
    assert "plugin their-package" in listed.stderr
    assert message in listed.stderr
    assert "  margin  [albench]" in listed.stdout
    assert "leftmost(column=0)  [good.py]\n      Query the rows with the smallest" in listed.stdout


@pytest.mark.slow
def test_a_plugin_file_runs_in_several_workers(cli, tmp_path, no_figures):
    (tmp_path / "good.py").write_text(GOOD)
    words = ["-d", "iris", "-s", "leftmost(column=1)", "--seeds", 3, "--budget", 15, "--jobs", 2]
    done = cli("compare", "--plugin", "good.py", *words)
    assert done.exit_code == 0
    assert "leftmost(column=1)" in done.stdout


@pytest.mark.slow
def test_a_class_from_a_notebook_cell_runs_in_several_workers():
    import albench

    cell = {"__name__": "__main__"}
    exec(GOOD, cell)
    runs = albench.compare("iris", cell["Leftmost"](2), seeds=3, budget=15, jobs=2).runs
    assert runs.groupby("strategy").status.agg(set).to_dict() == {
        "Leftmost(column=2)": {"ok"},
        "random": {"ok"},
    }


def test_a_plugin_cannot_take_a_built_in_name(cli, tmp_path):
    (tmp_path / "old.py").write_text(GOOD.replace('"leftmost"', '"bald"'))
    listed = cli("list", "strategies", "--plugin", "old.py")
    assert "the strategy name 'bald' is taken by albench. Rename it." in listed.stderr
    assert "bald(column=0)" not in listed.stdout
