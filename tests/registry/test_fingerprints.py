import copy
import dataclasses
import functools
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

import albench_plugins
from albench.registry.fingerprints import fingerprint
from albench.registry.plugins import load_plugins
from albench.registry.recipes import recipe_for


@dataclasses.dataclass(slots=True)
class Slotted:
    k: int


def network(k):
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(2, 1, bias=False)
    torch.nn.init.constant_(layer.weight, k)
    return layer


VALUES = {
    "frame": lambda k: pd.DataFrame({"a": [1.0, k], "b": ["x", "y"]}),
    "column names": lambda k: pd.DataFrame({f"a{k}": [1.0]}),
    "categories": lambda k: pd.DataFrame({"a": pd.Categorical([f"c{k}"])}),
    "series": lambda k: pd.Series([1, k]),
    "regex": lambda k: re.compile("a" * k),
    "generator": np.random.default_rng,
    "slots": Slotted,
    "sparse": lambda k: sparse.csr_array([[0, k]]),
    "mask": lambda k: np.ma.array([1, 2], mask=[k == 1, k == 2]),
    "long list": lambda k: ["word"] * 200 + [k],
    "order of a dict": lambda k: dict.fromkeys([k, 3 - k]),
    "set": lambda k: {"a", frozenset({k})},
    "closure": lambda k: lambda: k,
    "partial": lambda k: functools.partial(max, k),
    "method": lambda k: np.random.default_rng(k).random,
    "ufunc": lambda k: [np.sin, np.cos][k - 1],
    "fitted model": lambda k: LogisticRegression().fit([[0], [k]], [0, 1]),
    "weights": pytest.param(network, marks=pytest.mark.slow),
}


@pytest.mark.parametrize("make", VALUES.values(), ids=VALUES)
def test_a_value_counts_by_its_content(make):
    first = fingerprint(make(1))
    assert first.unhashable == ()
    assert first.digest == fingerprint(make(1)).digest != fingerprint(make(2)).digest


atoms = st.none() | st.booleans() | st.integers(-3, 3) | st.floats() | st.text("ab", max_size=2)
nested = st.recursive(
    atoms,
    lambda one: st.lists(one) | st.tuples(one, one) | st.dictionaries(st.text("ab"), one),
    max_leaves=6,
)


@given(nested, nested)
def test_hashes_are_equal_when_values_are(first, second):
    assert fingerprint(first).digest == fingerprint(copy.deepcopy(first)).digest
    if repr(first) != repr(second):
        assert fingerprint(first).digest != fingerprint(second).digest


def test_what_cannot_be_hashed_is_told_and_a_cycle_ends():
    cycle = [threading.Lock()]
    cycle.append(cycle)
    assert fingerprint(cycle).unhashable == ("lock",)


@pytest.mark.slow
def test_another_process_gives_the_same_hash():
    script = (
        "import dataclasses, enum, pandas as pd\n"
        "from albench.registry.fingerprints import fingerprint\n"
        "Side = enum.Enum('Side', 'left right')\n"
        "@dataclasses.dataclass\n"
        "class A:\n"
        "    words: frozenset = frozenset('abcdef')\n"
        "    def f(self, x): return x in {'u', 'v', 'w'} and Side.left\n"
        "found = fingerprint([A(), pd.DataFrame({'a': ['x'], 'b': [1]})])\n"
        "print(found.digest, found.unhashable)"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "12"
    )
    assert (first, first.split()[1]) == (second, "()")


def test_a_built_in_counts_those_that_it_holds_and_no_others():
    def counted(spec):
        stamps = recipe_for("strategy", spec, load_plugins(())).fingerprint.stamps
        return {label.rpartition(".")[2] for label in stamps}

    assert {"hybrid", "ise", "uncertainty", "package numba"} <= counted("hybrid")
    assert {"density", "committee"} <= counted("density(base=qbc)")
    assert not {"networks", "package torch"} & counted("qbc")
    assert not {"ise", "committee", "package numba"} & counted("random")


def test_no_two_files_of_a_kind_share_the_name_under_which_their_revision_counts():
    for folder in Path(albench_plugins.__file__).parent.iterdir():
        names = [file.name for file in folder.rglob("[a-z]*.py")]
        assert len(names) == len(set(names)), folder


@pytest.mark.parametrize("kind", ["strategy", "model", "metric", "oracle", "stopping rule"])
def test_every_built_in_is_reused_without_a_version(kind):
    registry = load_plugins(())
    for name, entry in registry.entries[kind].items():
        if entry.origin == "albench" and name not in ("skactiveml", "sklearn", "scorer", "network"):
            component, found = recipe_for(kind, name, registry).identified(registry)
            assert (name, found.sources, fingerprint(component).caveat) == (name, {}, "")
