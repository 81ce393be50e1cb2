"""Kernels are right however they are compiled, and whatever is in their cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from albench_plugins.kernels import jit, target

DISTANCES = """
import numpy as np
from albench_plugins.kernels import Points, target
X = np.random.default_rng(0).normal(size=(50, 3))
assert np.allclose(Points(X).sq_distances(X), ((X[:, None] - X) ** 2).sum(axis=2))
print(target.LANES)
"""
EVERY_KERNEL = """
import numpy as np, albench
from scipy import sparse
from albench.testing import make_state
from albench_plugins.kernels import Points, PoolDensity
from albench_plugins.kernels.grid import grid_density
from albench_plugins.kernels.products import relative_odds
from albench_plugins.kernels.rough import rough_density, sums_at
X, y = np.random.default_rng(0).normal(size=(300, 2)), np.arange(300) % 3
found = [Points(sparse.csr_array(X)).sq_distances(X[:2]), rough_density(X[:70], 1.0, 1)[0]]
found += [rough_density(np.tile(X[:20], 4), gamma, 1)[0] for gamma in (1e-3, 0.1)]
found += [grid_density(np.tile(X[:, :1], (2, 1)), 0.01)[0][:9]]
found += [sums_at(X, np.arange(2), np.arange(9), 1.0)]
found += [PoolDensity(X).herd([0, 1], range(2, 300), 5)]
for model in "logistic", "parzen":
    for spec in "margin", "eer", "eer(candidates=2)", "eer(loss=log, candidates=2)":
        state = make_state(X[:21], range(5), y[:5], model=model)
        found += [albench.make("strategy", spec).score(state), state.predictions.labels]
found += [albench.make("strategy", "max_herding").query(state, 3)]
found += [relative_odds(np.float32(X[:45].reshape(5, 18)), X[:38].reshape(4, 19))]
found += [make_state(X[:21], range(8), y[:8], model="auto").predictions.proba]
values = np.concatenate([np.ravel(one) for one in found]).tolist()
"""


def python(script, **variables):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "ALBENCH_LANES"))}
    return subprocess.check_output([sys.executable, "-c", script], env=kept | variables, text=True)


@pytest.mark.slow
def test_processors_of_both_widths_can_share_a_cache(tmp_path):
    shared = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    assert python(DISTANCES, ALBENCH_LANES="8", **shared).split() == ["8"]
    assert python(DISTANCES, **shared).split() == ["4"]
    assert len(list(tmp_path.rglob("*sq_distances*.nbi"))) == 2


@pytest.mark.slow
def test_kernels_give_the_same_values_as_plain_python():
    compiled = {}
    exec(EVERY_KERNEL, compiled)
    plain = python(EVERY_KERNEL + "print(*values)", NUMBA_DISABLE_JIT="1")
    assert np.allclose(np.array(plain.split(), float), compiled["values"], 1e-6, 1e-7)


def test_numba_still_puts_our_tag_in_the_names_of_its_cache_files():
    def seven():
        return 7

    compiled = jit._compiled(seven)
    assert compiled() == 7
    assert list(Path(compiled.stats.cache_path).glob(f"*seven_{jit.CACHE_TAG}*.nbi"))


def test_the_tag_follows_every_file_of_the_package_and_the_processor(tmp_path, monkeypatch):
    for file in Path(jit.__file__).parent.glob("*.py"):
        shutil.copy(file, tmp_path)
    monkeypatch.setattr(jit, "__file__", str(tmp_path / "jit.py"))
    tags = [jit._cache_tag()]
    for file in tmp_path.iterdir():
        file.write_bytes(file.read_bytes() + b"WIDTH = 1\n")
        tags.append(jit._cache_tag())
    monkeypatch.setattr(jit, "TARGET", "another processor")
    assert tags[0] == jit.CACHE_TAG
    assert len({*tags, jit._cache_tag()}) == len(tags) + 1


@pytest.mark.parametrize(("features", "lanes"), [("", 4), ("+avx2,-avx512f", 4), ("+avx512f", 8)])
def test_the_width_follows_what_numba_compiles_for(features, lanes, monkeypatch):
    monkeypatch.delenv("ALBENCH_LANES", raising=False)
    monkeypatch.setattr(target.config, "CPU_FEATURES", features)
    assert target._lanes(target._features()) == lanes
