"""Adds a commit to asv's history, in about two minutes once its kernels are compiled.

    python -m benchmarks.record COMMIT [--bench REGEX]

The commit is installed into ``.asv`` without its dependencies, and runs with this environment's.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_HISTORY = _ROOT / "benchmarks" / "history"
_ONE_CORE = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
_PYTHON = "{}.{}".format(*sys.version_info)
# asv would name the environment after the interpreter's path, and start a new line for it.
_ENVIRONMENT = f"virtualenv-py{_PYTHON}-OMP_NUM_THREADS1-OPENBLAS_NUM_THREADS1"


def _git(*words):
    return subprocess.check_output(["git", *words], cwd=_ROOT)


def _hash(commit):
    return _git("rev-parse", f"{commit}^{{commit}}").decode().strip()


def installed(commit):
    """The folder of a commit's albench, for ``PYTHONPATH``. It is kept, with its kernels."""
    folder = _ROOT / ".asv" / "commits" / _hash(commit)
    if not folder.exists():
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "x"], input=_git("archive", commit), cwd=source, check=True)
            pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target"]
            subprocess.run([*pip, folder, source], check=True)
    return folder


def record(commit, pattern):
    commit = _hash(commit)
    variables = _ONE_CORE | {"ASV_PYTHONPATH": str(installed(commit))}
    if commit != _hash("HEAD"):
        variables["ALBENCH_SKIP_LACKING"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        places = {"repo": str(_ROOT), "benchmark_dir": str(_ROOT / "benchmarks" / "tracked")}
        config = {"version": 1, "branches": ["HEAD"], "default_benchmark_timeout": 600, **places}
        config["environment_type"] = "existing"
        Path(scratch, "asv.conf.json").write_text(json.dumps(config))
        run = ["--python=same", "--set-commit-hash", commit, "--bench", pattern, "--show-stderr"]
        for command, *words in ["machine", "--yes"], ["run", *run]:
            asv = [sys.executable, "-m", "asv", command, "--machine", "reference", *words]
            subprocess.run(
                asv, cwd=scratch, env=os.environ | variables | {"HOME": scratch}, check=True
            )
        (path,) = Path(scratch, "results", "reference").glob(f"{commit[:8]}-*.json")
        results = json.loads(path.read_text()) | {
            "env_name": _ENVIRONMENT,
            "python": _PYTHON,
            "params": {"machine": "reference", "python": _PYTHON},
            "env_vars": _ONE_CORE,
        }
        (_HISTORY / "reference" / f"{commit[:8]}-{_ENVIRONMENT}.json").write_text(
            json.dumps(results)
        )
        shutil.copy(Path(scratch, "results", "benchmarks.json"), _HISTORY)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("--bench", default="Ratios|Quality|Command")
    options = parser.parse_args()
    record(options.commit, options.bench)
