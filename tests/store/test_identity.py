"""After any edit a used folder equals a fresh one, and what may be reused does not run again."""

import importlib
import logging
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import albench
import albench_plugins
from tests.release import RECORDED
from tests.samples import blobs

DATA = albench.Dataset(*blobs(40))
SIGN = "SIGN = +1\n"
READ = "int(__import__('pathlib').Path('sign.txt').read_text())"


def strategy(top="", body="", sign="SIGN", version=None):
    return (
        f"import albench\n{top}\nclass Mine(albench.Strategy):\n    version = {version!r}\n"
        "    def score(self, state):\n"
        f"        {body}\n        return {sign} * state.X[state.unlabeled, 0]\n"
        "@albench.hookimpl\ndef albench_strategies():\n    return {'mine': Mine}\n"
    )


class Project:
    """A user's folder. It imitates a new process by forgetting the modules that lie in it."""

    def __init__(self, folder, caplog):
        self.folder, self._caplog = folder, caplog

    def write(self, files):
        for name, source in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(textwrap.dedent(source))
        importlib.invalidate_caches()

    def flip(self, name):
        self.write({name: (self.folder / name).read_text().replace("+1", "-1")})

    def restart(self):
        for name, module in sys.modules.copy().items():
            home = vars(module).get("__file__") if module else None
            if name.startswith("albench_plugin_") or str(home).startswith(str(self.folder)):
                del sys.modules[name]
        sys.path[:] = [entry for entry in sys.path if not entry.endswith("hidden")]

    def compare(self, strategies, out="out", datasets=DATA, **options):
        self._caplog.clear()
        options = {"seeds": 1, "initial": 4, "budget": 8, "jobs": 1, "report": False} | options
        results = albench.compare(datasets, strategies, out=out and self.folder / out, **options)
        assert not any(results.runs.error), list(results.runs.error)
        self.said = self._caplog.text
        self.due = int(re.search(r"stored, (\d+) to run", self.said)[1])
        return results.queries.row.tolist(), results.curves.value.tolist()

    def check_unknown(self, compare, edit, due=1):
        """Code without a version runs again, unless the user says to resume."""
        before = compare()
        assert (compare(resume=True), self.due) == (before, 0), self.said
        edit()
        used = compare()
        assert (self.due, "add --resume" in self.said) == (due, True), self.said
        assert before != used == compare(out=None)
        assert (compare(resume=True), self.due) == (used, 0), self.said

    def check(self, compare, edit, due=1, naming=""):
        """Known code runs again after the edit alone."""
        before = compare()
        assert (compare(), self.due) == (before, 0), self.said
        edit()
        used = compare()
        assert (self.due, naming in self.said) == (due, True), self.said
        assert used != before
        assert (compare(), self.due) == (used, 0), self.said
        assert used == compare(out=None)


@pytest.fixture
def project(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ALBENCH_CACHE", str(tmp_path / "cache"))
    caplog.set_level(logging.INFO, "albench")
    yield (project := Project(tmp_path, caplog))
    project.restart()


def sign():
    return int(Path("sign.txt").read_text())


def shifted(X):
    return X if sign() > 0 else X[:, :1]


def signed_hits(y, predicted):
    return (y == predicted).mean() + sign()


def labeler(points):
    return (points[:, 0] > 0.5 + 0.2 * sign()).astype(int)


class Signed(albench.Strategy):
    def score(self, state):
        return np.exp(sign() * state.X[state.unlabeled, 0])


class Holder(albench.Strategy):
    version = 1

    def __init__(self, inner):
        self.inner = inner

    def score(self, state):
        return self.inner.score(state)


class SignedMargin(type(albench.make("strategy", "margin"))):
    def score(self, state):
        return sign() * super().score(state)


class Net(LogisticRegression):
    def predict(self, X):
        return super().predict(sign() * X)


class Letters(albench.Encoder):
    def encode(self, items):
        return np.array([[text.count("ab"[sign() < 0])] for text in items])


TEXTS = ["a" * (i % 2 + 1) + "b" * (i // 2) for i in range(40)], np.arange(40) % 2
LINE = np.linspace(0, 1, 40)[:, None], np.arange(40) // 20
#: The ways in which the user's code enters a run: the options, and the runs that it has a part in.
WAYS_IN = {
    "object": (lambda: {"strategies": Signed()}, 1),
    "plugin file": (lambda: {"strategies": "mine", "plugins": "mine.py"}, 1),
    "top of a plugin file": (lambda: {"strategies": "mine", "plugins": "top.py"}, 1),
    "inside a spec": (lambda: {"strategies": "diverse(base=mine)", "plugins": "mine.py"}, 1),
    "inside a built-in": (
        lambda: {"strategies": albench.make("strategy", "power", base=Signed())},
        1,
    ),
    "inside a versioned component": (lambda: {"strategies": Holder(Signed())}, 1),
    "subclass of a built-in": (lambda: {"strategies": SignedMargin()}, 1),
    "named in a spec": (lambda: {"models": "sklearn('net.Net')"}, 2),
    "function in a pipeline": (
        lambda: {"models": make_pipeline(FunctionTransformer(shifted), LogisticRegression())},
        2,
    ),
    "scorer": (lambda: {"metrics": make_scorer(signed_hits)}, 2),
    "encoder": (lambda: {"datasets": albench.Dataset(*TEXTS, embed=Letters())}, 2),
    "labeler": (
        lambda: {
            "datasets": albench.Dataset(*LINE, labeler=labeler),
            "strategies": "bisection",
            "scenario": "synthesis",
        },
        2,
    ),
}


@pytest.mark.parametrize("way", WAYS_IN)
def test_code_without_a_version_runs_again_after_a_file_that_it_reads_changed(project, way):
    options, due = WAYS_IN[way]
    project.write({"net.py": f"from {__name__} import Net"})
    project.write({"sign.txt": "+1", "top.py": strategy(f"SIGN = {READ}")})
    project.write({"mine.py": strategy("import numpy", sign=f"9 + {READ}")})

    def compare(**more):
        return project.compare(**{"strategies": "margin", **options(), **more})

    project.check_unknown(compare, lambda: project.flip("sign.txt"), due)


def test_an_installed_plugin_runs_again(project, monkeypatch):
    info = "site-packages/mine-1.dist-info"
    project.write({f"{info}/METADATA": "Name: mine\nVersion: 1\n", "sign.txt": "+1"})
    project.write({f"{info}/entry_points.txt": "[albench]\nmine = mine\n"})
    project.write({"site-packages/mine.py": strategy(sign=READ)})
    monkeypatch.syspath_prepend(project.folder / "site-packages")
    project.check_unknown(
        lambda **o: project.compare("mine", **o), lambda: project.flip("sign.txt")
    )


def test_a_notebooks_class_runs_again_after_a_variable_changed(project):
    exec(strategy(SIGN), notebook := {"__name__": "__main__"})
    project.check_unknown(
        lambda **options: project.compare(notebook["Mine"](), **options),
        lambda: notebook.update(SIGN=-1),
    )


def test_objects_of_built_ins_and_of_scikit_learn_count_by_their_values(project):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    project.check(
        lambda **options: project.compare(
            albench.make("strategy", "margin"), models=model, **options
        ),
        lambda: model.set_params(logisticregression__C=1e-4),
        2,
    )


def test_a_data_set_from_a_plugin_counts_by_its_content(project):
    source = f"""
        import albench
        from tests.samples import blobs
        @albench.hookimpl
        def albench_datasets():
            return {{"mine": lambda: albench.Dataset(*blobs(40 + {READ}))}}
        """
    project.write({"mine.py": source, "sign.txt": "+1"})
    project.check(
        lambda **options: project.compare("random", datasets="mine", plugins="mine.py", **options),
        lambda: project.flip("sign.txt"),
    )


@pytest.mark.parametrize("form", ["plugin", "module", "cell"])
def test_a_versioned_component_runs_again_once_its_source_changes(project, form):
    project.write({"mine.py": strategy(sign="+1", version=1)})

    def compare(**options):
        if form == "plugin":
            return project.compare("mine", plugins="mine.py", **options)
        if form == "module":
            return project.compare(importlib.import_module("mine").Mine(), **options)
        exec(Path("mine.py").read_text(), notebook := {"__name__": "__main__"})
        return project.compare(notebook["Mine"](), **options)

    project.check(compare, lambda: (project.flip("mine.py"), project.restart()), 1, "has changed")


@pytest.mark.parametrize("change", [{"version": 2}, {"factor": 3}, {"rule": lambda x: -x}])
def test_a_versioned_component_runs_again_once_its_version_or_a_parameter_changes(project, change):
    project.write({"mine.py": strategy(sign=READ, version=1), "sign.txt": "+1"})
    mine = importlib.import_module("mine").Mine()
    mine.factor, mine.rule = 2, lambda x: x
    project.check(
        lambda **options: project.compare(mine, **options),
        lambda: (project.flip("sign.txt"), vars(mine).update(change)),
    )


def test_a_version_on_a_function_covers_the_pipeline_that_holds_it(project, monkeypatch):
    project.write({"sign.txt": "+1"})
    monkeypatch.setattr(shifted, "version", 1, raising=False)
    model = make_pipeline(FunctionTransformer(shifted), LogisticRegression())
    project.check(
        lambda **options: project.compare("margin", models=model, **options),
        lambda: (project.flip("sign.txt"), setattr(shifted, "version", 2)),
        2,
    )


@pytest.mark.parametrize(("value", "due"), [(READ, 1), ("__import__('time').time_ns()", 0)])
def test_what_a_constructor_sets_counts_unless_it_differs_at_every_build(project, value, due):
    source = strategy(sign="1", version=1)
    constructor = f"    def __init__(self):\n        self.value = {value}\n    def score"
    project.write({"mine.py": source.replace("    def score", constructor), "sign.txt": "+1"})
    project.compare("mine", plugins="mine.py")
    project.flip("sign.txt")
    project.compare("mine", plugins="mine.py")
    assert project.due == due


@pytest.mark.parametrize(("version", "resume"), [(1, False), (None, True)])
def test_what_old_code_in_memory_gave_is_not_taken_for_the_edited_file(project, version, resume):
    project.write({"mine.py": strategy(SIGN, version=version)})
    mine = importlib.import_module("mine")
    project.flip("mine.py")
    old = project.compare(mine.Mine())
    assert project.compare(importlib.reload(mine).Mine(), resume=resume) != old
    assert "mine was written while Python ran" in project.said


def test_workers_run_the_users_modules_as_the_program_holds_them(project):
    settings = """
        import numba, threading
        K, LOCK, UNSET, NAMES = 0, threading.Lock(), object(), []
        class Config:
            sign = 1
        @numba.njit
        def compiled(x):
            return x
        def column(given=UNSET):
            with LOCK:
                return K if given is UNSET and NAMES == ["mine"] else None
        """
    top = "import settings\nsettings.NAMES.append('mine')"
    body = "import late; return settings.Config.sign * late.f(state.X[state.unlabeled, "
    project.write({"mine.py": strategy(top, body + "settings.column()])")})
    project.write({"settings.py": settings, "late.py": "A = 0\ndef f(x):\n    return +1 * A * x"})
    mine, settings, late = map(importlib.import_module, ["mine", "settings", "late"])
    settings.K, settings.Config.sign, late.A = 1, -1, 2
    project.flip("late.py")
    expected = project.compare(mine.Mine(), out=None)
    assert project.compare(mine.Mine(), out=None, timeout=600) == expected
    late.A = settings.LOCK
    runs = albench.compare(DATA, mine.Mine(), seeds=1, budget=12, jobs=1, timeout=600).runs
    assert "late.A has changed since its import" in runs.set_index("strategy").error["Mine"]


def test_a_module_that_is_edited_during_the_runs_runs_again_even_if_the_edit_is_undone(project):
    source = strategy("import pathlib", "pathlib.Path(__file__).write_text('')", "1", version=1)
    project.write({"mine.py": source})
    mine = importlib.import_module("mine").Mine()
    project.compare(mine)
    project.write({"mine.py": source})
    project.compare(mine)
    assert project.due == 1


class Stopped(Signed):
    """It is interrupted, as by Ctrl-C, in the run that stop.txt counts down to."""

    def score(self, state):
        if len(state.labeled) == 4 and Path("stop.txt").exists():
            left = int(Path("stop.txt").read_text())
            Path("stop.txt").write_text(str(left - 1))
            if left == 0:
                raise KeyboardInterrupt
        return super().score(state)


@pytest.mark.parametrize(("new_sign", "due"), [("+1", 0), ("-1", 2)])
def test_an_interrupted_rerun_replaces_nothing_and_resumes_without_mixing(project, new_sign, due):
    project.write({"sign.txt": "+1"})
    before = project.compare(Stopped(), seeds=3)
    project.write({"sign.txt": new_sign, "stop.txt": "1"})
    with pytest.raises(KeyboardInterrupt):
        project.compare(Stopped(), seeds=3)
    assert albench.load("out").queries.row.tolist() == before[0]
    Path("stop.txt").unlink()
    resumed = project.compare(Stopped(), seeds=3, resume=True)
    assert project.due == due
    assert resumed == project.compare(Stopped(), seeds=3, out=None)
    assert albench.load("out").queries.row.tolist() == resumed[0]


def test_resuming_does_not_keep_runs_from_before_an_edit_of_the_components_own_file(project):
    project.write({"mine.py": strategy(SIGN)})
    project.check(
        lambda **options: project.compare("mine", plugins="mine.py", resume=True, **options),
        lambda: project.flip("mine.py"),
    )


def test_a_library_that_a_spec_names_counts_by_its_version(project, monkeypatch):
    def install(version, sign):
        for old in project.folder.glob("site-packages/*.dist-info"):
            shutil.rmtree(old)
        info = f"site-packages/lib-{version}.dist-info/METADATA"
        source = f"""
            from sklearn.linear_model import LogisticRegression
            class Net(LogisticRegression):
                def predict(self, X):
                    return super().predict({sign} * X)
            """
        project.write({info: f"Name: lib\nVersion: {version}\n", "site-packages/lib.py": source})
        project.restart()

    install("1.0", 1)
    monkeypatch.syspath_prepend(project.folder / "site-packages")
    project.check(
        lambda **options: project.compare("random", models="sklearn('lib.Net')", **options),
        lambda: install("1.1", -1),
    )


def test_an_encoders_rows_are_cached_until_its_model_revision_changes(project):
    class Pretrained(Letters):
        def model_revision(self):
            return Path("revision.txt").read_text()

    def compare():
        return project.compare("random", datasets=albench.Dataset(*TEXTS, embed=Pretrained()))

    project.write({"sign.txt": "+1", "revision.txt": "first"})
    before = compare()
    Path("sign.txt").unlink()
    assert compare() == before
    project.write({"sign.txt": "-1", "revision.txt": "second"})
    assert compare() != before


def test_a_value_that_cannot_be_hashed_runs_again(project):
    class Handle:
        def __deepcopy__(self, memo):
            return self

        def __reduce_ex__(self, protocol):
            raise TypeError

    project.write({"mine.py": strategy(SIGN, version=1)})
    mine = importlib.import_module("mine").Mine()
    mine.handle = Handle()
    project.compare(mine), project.compare(mine)
    assert (project.due, "a Handle cannot be hashed" in project.said) == (1, True)


def test_runs_from_before_an_edit_are_not_reported_beside_those_after(project):
    project.write({"mine.py": strategy(sign=READ), "sign.txt": "+1"})
    project.compare("mine", plugins="mine.py", seeds=2)
    project.flip("sign.txt")
    project.compare("mine", plugins="mine.py", seeds=2, shard="1/2")
    assert albench.load("out").missing == 1


def test_shards_merge_unless_the_source_differs(project):
    project.write({"mine.py": strategy(SIGN)})
    for out, shard in [("one", "1/2"), ("two", "2/2")]:
        project.compare("mine", out, plugins="mine.py", seeds=2, shard=shard)
    assert albench.load("one", "two").missing == 0
    project.flip("mine.py")
    project.compare("mine", "two", plugins="mine.py", seeds=2, shard="2/2")
    with pytest.raises(albench.InputError, match="the code of the strategy mine"):
        albench.load("one", "two")


def test_folders_whose_unversioned_runs_contradict_each_other_do_not_merge(project):
    for out, sign in [("one", "+1"), ("two", "+1"), ("three", "-1")]:
        project.write({"sign.txt": sign})
        project.compare(Signed(), out)
    assert albench.load("one", "two").missing == 0
    with pytest.raises(albench.InputError, match="seed 0 of Signed on data has another result"):
        albench.load("one", "three")


@pytest.mark.slow
def test_a_script_that_is_edited_to_resume_keeps_its_runs(project):
    call = (
        "import logging; logging.basicConfig(level='INFO')\n"
        "albench.compare('iris', Mine(), seeds=1, budget=12, jobs=1, report=False, out='out'{})"
    )
    for more, said in [("", "0 stored, 2 to run"), (", resume=True", "2 stored, 0 to run")]:
        project.write({"study.py": strategy(SIGN) + call.format(more)})
        done = subprocess.run([sys.executable, "study.py"], capture_output=True, text=True)
        assert (done.returncode, said in done.stderr) == (0, True), done.stderr


def test_the_runs_of_release_0_2_0_are_not_reused_since_data_is_prepared_in_another_way(project):
    (project.folder / "out").mkdir()
    shutil.copy(RECORDED / "0.2.0/stores/plugin.sqlite", "out/runs.sqlite")
    project.compare("margin", datasets="moons(rows=60)", seeds=2, resume=True)
    assert "4 to run again: the preparation of data has changed" in project.said


def test_the_name_shown_plays_no_part(project):
    rows, _ = project.compare({"a": "qbc", "b": "qbc"})
    assert rows[8:16] == rows[16:]
    project.compare({"c": "qbc"}, models={"other": "logistic"}, datasets={"renamed": DATA})
    assert project.due == 0


def test_all_that_a_data_set_holds_counts(project):
    X, y = blobs(40)
    frame, marks = pd.DataFrame(X).add_prefix("x"), np.arange(40)
    for features, labels, more in [
        (frame, y, {}),
        (frame.add_prefix("z"), y, {}),
        (frame, y + 1, {}),
        (frame, y.astype(str), {}),
        (frame, y, {"test": marks < 10}),
        (frame, y, {"groups": marks // 2}),
        (frame, y, {"times": marks}),
    ]:
        for due in (1, 0):
            project.compare("random", datasets=albench.Dataset(features.copy(), labels, **more))
            assert project.due == due


@pytest.mark.slow
def test_in_new_processes_a_comment_in_albench_reruns_nothing_and_a_revision_does(project):
    for package in (albench, albench_plugins):
        shutil.copytree(Path(package.__file__).parent, project.folder / package.__name__)
    project.write({"mine.py": strategy(SIGN, version=1)})
    script = (
        "import albench, logging; logging.basicConfig(level='INFO')\n"
        "albench.compare('iris', ['mine', 'margin'], 'knn', plugins='mine.py', seeds=1, budget=12,"
        " jobs=1, timeout=600, report=False, out='out')"
    )

    def compare(**appended):
        for name, text in appended.items():
            with next(project.folder.glob(f"albench*/**/{name}.py")).open("a") as file:
                file.write(text)
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, capture_output=True, text=True, env=environment).stderr

    assert "0 stored, 3 to run" in compare()
    comments = dict.fromkeys(["simulation", "state", "uncertainty", "estimators"], "# A comment\n")
    assert "3 stored, 0 to run" in compare(**comments)
    project.flip("mine.py")
    said = compare(uncertainty="REVISION = 99\n")
    assert "1 stored, 2 to run" in said
    assert "the content of the strategy has changed" in said
    assert re.search(r"uncertainty went from \d+ to 99", said)


def test_importing_albench_leaves_python_as_it_was():
    script = (
        "import sys\n"
        "sys.addaudithook(lambda event, _: event == 'sys.addaudithook' and print(event))\n"
        "finders = list(sys.meta_path)\n"
        "import albench\n"
        "print(finders == sys.meta_path, [name for name in sys.modules if 'albench.' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "True []\n"


def test_a_plugin_file_imports_what_lies_beside_it_and_never_the_helper_of_another(project):
    for folder in ("a/hidden", "b/hidden"):
        project.write({f"{folder}/mine.py": strategy("", "from settings import SIGN")})
        project.write({f"{folder}/settings.py": SIGN})
    project.compare("mine", plugins="a/hidden/mine.py")
    with pytest.raises(albench.InputError, match="broken plugin"):
        project.compare("mine", plugins="b/hidden/mine.py")
    assert "settings already stands for" in project._caplog.text
