"""A file past a stated limit is refused, and the message names the limit."""

import subprocess
import sys

import numpy as np
import pytest

import albench
from benchmarks.oversized import FILES
from tests.data.test_json import lines
from tests.data.test_reading import read


@pytest.mark.parametrize("name", FILES)
def test_a_file_past_a_limit_is_refused(tmp_path, name):
    limit, write = FILES[name]
    write(tmp_path / name)
    with pytest.raises(albench.InputError, match=f"limit of {limit}"):
        albench.read(tmp_path / name)
    (tmp_path / name).unlink()


def test_an_array_past_a_limit_is_refused():
    with pytest.raises(albench.InputError, match="limit of 5,000"):
        albench.Dataset(np.zeros((12_000, 1)), np.arange(12_000) // 2)
    with pytest.raises(albench.InputError, match="limit of 20,000,000 rows"):
        albench.Dataset(np.broadcast_to(0.0, (20_000_001, 1)), [])


def test_a_file_at_a_limit_is_read(tmp_path):
    assert read(tmp_path, "1 1:1\n0 2000000:1 # 9999999:1\n", "t.svm").X.shape == (2, 2_000_000)
    counts = lines({"counts": {f"w{row}": 1}, "y": row % 2} for row in range(150))
    assert np.nansum(read(tmp_path, counts, "t.jsonl").X) == 150


@pytest.mark.skipif(sys.platform != "linux", reason="it caps the address space")
def test_a_cap_on_memory_counts(tmp_path):
    (tmp_path / "t.csv").write_text("0,1,0,1,0,1,0,1,0,1\n" * 3_000_000)
    code = (
        "import albench, resource; read = albench.read; "
        "resource.setrlimit(resource.RLIMIT_AS, (12 * 10**8,) * 2); read('t.csv')"
    )
    run = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "needs about 1.2 GB of memory" in run.stderr
