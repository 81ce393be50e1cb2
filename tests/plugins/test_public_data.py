"""Data sets by name. Downloads come from a server on this machine, and never from the internet."""

import hashlib
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import albench
from albench_plugins.datasets import downloads, public
from albench_plugins.datasets.catalogue import PublicSet, RemoteFile, catalogue
from albench_plugins.datasets.derived import distinct

TABLE = b"length,kind\n" + b"".join(b"%d,%s\n" % (i, b"ab"[i % 2 :][:1]) for i in range(40))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        status, body, length = (self.server.first_answers or [self.server.answer]).pop(0)
        if status is None:
            self.rfile.read(1)  # It says nothing until the client hangs up.
            return
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """It holds the file of `leaves`, which is then the only public data set."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as running:
        running.requests, running.answer = 0, (200, TABLE, len(TABLE))
        running.first_answers = []
        monkeypatch.setattr(time, "sleep", lambda seconds: None)
        running.url = f"http://127.0.0.1:{running.server_port}/leaves.csv"
        running.kept = tmp_path / "cache" / "data" / "tables" / "leaves.csv"
        digest = hashlib.sha256(TABLE).hexdigest()
        files = [RemoteFile("tables/leaves.csv", running.url, digest, len(TABLE))]
        leaves = PublicSet("leaves", "Leaves", "40 rows", "A. Botanist", "CC0", files)
        monkeypatch.setattr(public, "catalogue", lambda: {"leaves": leaves})
        monkeypatch.delenv("ALBENCH_DATA")
        monkeypatch.setenv("ALBENCH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield running
        running.shutdown()


def test_a_data_set_is_downloaded_once_with_its_credit_and_licence(server, cli):
    first, second = cli("fetch", "leaves"), cli("fetch", "leaves")
    assert (first.exit_code, second.exit_code, server.requests) == (0, 0, 1)
    assert "Credit: A. Botanist. Licence: CC0." in first.stderr
    assert "Downloading" not in second.stderr
    assert server.kept.read_bytes() == TABLE
    assert albench.make("dataset", "leaves").classes == ["a", "b"]


def test_a_suite_is_fetched_ahead_and_then_needs_no_server(server, cli, tmp_path):
    (tmp_path / "mine.toml").write_text('datasets = ["iris", "distinct(leaves)"]')
    assert "2 data sets are ready" in cli("fetch", "--suite", "mine.toml").stdout
    server.answer = 503, b"", 0
    assert albench.compare(suite="mine.toml", strategies=[], seeds=1, jobs=1).failed == 0
    assert server.requests == 1


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((404, b"", 0), "answered 404"),
        ((200, TABLE.replace(b"39", b"93"), len(TABLE)), "another checksum"),
        ((200, TABLE[:50], len(TABLE)), "the connection failed"),
    ],
    ids=["missing", "altered", "cut short"],
)
def test_a_failed_download_says_where_to_put_the_file_and_leaves_none(server, cli, answer, cause):
    server.answer = answer
    failed = cli("fetch", "leaves")
    assert failed.exit_code == 2
    assert all(part in failed.stderr for part in (cause, server.url, str(server.kept)))
    assert list(server.kept.parent.iterdir()) == []
    server.kept.write_bytes(TABLE)
    attempts = 4 if cause == "the connection failed" else 1
    assert (cli("fetch", "leaves").exit_code, server.requests) == (0, attempts)


def test_a_busy_silent_or_interrupted_server_is_asked_again(server, monkeypatch):
    monkeypatch.setattr(downloads, "_TIMEOUT_SECONDS", 0.5)
    server.first_answers = [(503, b"", 0), (None, b"", 0), (200, TABLE[:50], len(TABLE))]
    assert len(albench.make("dataset", "leaves").y) == 40
    assert server.requests == 4


@pytest.mark.skipif(os.name != "posix", reason="needs a umask")
def test_a_download_follows_the_umask(server):
    before = os.umask(0o002)
    try:
        albench.make("dataset", "leaves")
    finally:
        os.umask(before)
    assert server.kept.stat().st_mode & 0o777 == 0o664


def test_a_damaged_copy_is_downloaded_again(server):
    server.kept.parent.mkdir(parents=True)
    server.kept.write_bytes(TABLE[:-5])
    assert len(albench.make("dataset", "leaves").y) == 40


def test_the_users_folder_is_checked_and_never_written_to(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ALBENCH_DATA", str(tmp_path))
    with pytest.raises(albench.InputError, match=r"leaves\.csv is missing"):
        albench.make("dataset", "leaves")
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables" / "leaves.csv").write_bytes(TABLE[:-5])
    with pytest.raises(albench.InputError, match="is not the published file"):
        albench.make("dataset", "leaves")
    (tmp_path / "tables" / "leaves.csv").write_bytes(TABLE)
    assert len(albench.make("dataset", "leaves").y) == 40
    assert server.requests == 0


def test_the_list_shows_size_source_and_licence(cli):
    listed = " ".join(cli("list", "datasets").stdout.split())
    assert "1,372 rows, 4 features, 2 classes. 46 kB from github.com/jbrownlee/Datasets" in listed
    assert listed.count("Licence: ") == len(catalogue())


def test_every_address_is_pinned_to_a_commit():
    files = [file for one in catalogue().values() for file in one.files]
    assert all(re.match(r"https://.*/[0-9a-f]{40}/", file.url) for file in files)
    assert len({file.path for file in files}) == len(files)


@pytest.mark.slow
@pytest.mark.parametrize("name", list(catalogue()))
def test_each_data_set_has_the_size_that_is_listed(data, name):
    dataset, size = public.factory_for(catalogue()[name])(), catalogue()[name].size
    assert size.startswith(f"{len(dataset.y):,} ")
    assert size.endswith(repr(dataset).rpartition(",")[2].removesuffix(">"))
    assert "features" not in size or f" {dataset.X.shape[1]:,} features" in size


def _rows(dataset, **options):
    manifest = albench.compare(dataset, [], seeds=1, budget=12, jobs=1, **options).manifest
    return [facts["rows"] for facts in manifest["datasets"].values()]


def test_a_name_is_the_built_in_set_and_a_path_the_users_folder(server, cli, tmp_path, caplog):
    (tmp_path / "leaves").mkdir()
    (tmp_path / "leaves" / "short.csv").write_bytes(b"\n".join(TABLE.split()[:31]))
    assert _rows("leaves") == [40]
    assert "For your own, write ./leaves" in caplog.text
    assert _rows("./leaves") == [30]


ROWS = np.array([[0.0, 1], [2, 3], [-0.0, 1], [2, 4], [2, 3], [5, 0]])


@pytest.mark.parametrize(
    "X",
    [
        ROWS,
        np.where(ROWS == 3, np.nan, ROWS),
        sparse.csr_array(ROWS),
        pd.DataFrame({"a": ROWS[:, 0], "b": ["x", None, "x", "y", None, "z"]}, index=[9] * 6),
        [f"row {a + 0} and {b}" for a, b in ROWS],
        np.tile(ROWS, 2).reshape(6, 2, 2).astype(np.uint8),
    ],
    ids=["dense", "gaps", "sparse", "frame", "texts", "images"],
)
def test_distinct_keeps_the_first_of_equal_rows_whatever_their_labels(X):
    assert distinct(albench.Dataset(X, list("abcdef"))).classes == list("abdf")
