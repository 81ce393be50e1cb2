"""A small job loads only what it needs."""

import subprocess
import sys

import pytest

SELECT = """
import sys
from albench.cli import main
main(["select", "pool.csv", "-n", "3", "--force", "--out", "next.csv"], standalone_mode=False)
print(*sys.modules)
"""
SLOW = {"sklearn", "scipy.sparse", "scipy.linalg", "scipy.stats", "matplotlib", "rich", "joblib"}


@pytest.mark.slow
def test_a_small_select_with_cached_kernels_imports_no_slow_library(tmp_path):
    (tmp_path / "pool.csv").write_text("a,b\n" + "".join(f"{i % 3},{i / 7}\n" for i in range(10)))
    for _ in "compiling", "cached":
        told = subprocess.check_output([sys.executable, "-c", SELECT], cwd=tmp_path, text=True)
    assert "Wrote 3 rows" in told
    assert not SLOW & set(told.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "unneeded"),
    [
        ("albench.compare('wine', 'margin', seeds=2, budget=12, jobs=1).leaderboard", "sklearn"),
        ("import albench.execution.runner; albench.registry.plugins.Registry()", "pandas"),
    ],
)
def test_a_small_comparison_and_its_worker_import_no_library_that_they_do_not_use(code, unneeded):
    program = f"import sys, albench; {code}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "numba" in loaded
    assert not {unneeded, "scipy.stats"} & set(loaded)
