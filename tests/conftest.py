import gc
import os
import random
import shutil
import sys
from pathlib import Path

import hypothesis
import numpy as np
import pytest
from click.testing import CliRunner
from threadpoolctl import threadpool_limits

from albench.cli import main
from albench.execution import user_modules

hypothesis.settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=30, database=None
)
hypothesis.settings.load_profile("quick")

# With this set, a data set that is named is never downloaded from its real address.
os.environ["ALBENCH_DATA"] = str(
    Path(__file__).parent.parent / (os.environ.get("ALBENCH_TEST_DATA") or "no-public-data")
)


# The tests start many processes, each of which would otherwise compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Keeps the garbage collector from searching the imported libraries again and again."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def fixed_global_generators():
    """A test that forgets a seed still repeats, whichever tests ran before it."""
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


@pytest.fixture(scope="session", autouse=True)
def send_no_test_module():
    """Workers get the variables of the user's modules. For all test files that takes seconds."""
    is_users = user_modules._is_users
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            user_modules, "_is_users", lambda name: not name.startswith("tests.") and is_users(name)
        )
        yield


@pytest.fixture
def no_figures(monkeypatch):
    """Reports are written without their figures, which take seconds to draw."""
    monkeypatch.setattr("albench.report.folder.all_figures", lambda *_: ())


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    import sklearn.cluster  # noqa: F401  (Limits reach only the libraries that are loaded.)

    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("ALBENCH_TEST_DATA"):
        pytest.skip("ALBENCH_TEST_DATA does not name the folder of public data sets")
    return Path(__file__).parent.parent / os.environ["ALBENCH_TEST_DATA"]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command line in an empty folder. An exception that escapes it fails the test."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def browser():
    binary, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and driver):
        pytest.skip("chromium and chromedriver are not installed")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = binary
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"]
    flags += ["disable-background-networking", "disable-component-update", "window-size=1280,900"]
    # Chromium's sandbox refuses to start as root.
    for flag in flags + ["no-sandbox"] * (os.name == "posix" and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened
