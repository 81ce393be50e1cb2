import json
import sys

import pytest

import albench
from tests.execution.conftest import SMALL, assert_same, wait_until


def test_two_workers_give_what_one_does(reference):
    assert_same(albench.compare(**SMALL, jobs=2), reference)


def test_merged_shards_give_the_whole(cli, reference, no_figures):
    for shard in "123":
        albench.compare(**SMALL, jobs=1, shard=f"{shard}/3", out=shard)
    assert "Incomplete: 6 of 24 runs" in repr(albench.load("1", "2"))
    assert cli("report", "3", "1", "2", "--out", "whole").exit_code == 0
    assert_same(albench.load("whole"), reference)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": 15}, "the option budget is 15, not 14"),
        ({"datasets": {"iris": "wine"}}, "the data of iris"),
        ({"strategies": {"qbc": "margin"}}, "the code of the strategy qbc"),
    ],
)
def test_shards_that_do_not_belong_together_are_refused(cli, tmp_path, change, message):
    albench.compare(**SMALL, jobs=1, shard="1/2", out="a")
    albench.compare(**{**SMALL, **change}, jobs=1, shard="2/2", out="b")
    refused = cli("report", "a", "b", "--out", "whole")
    assert (refused.exit_code, message in refused.stderr) == (2, True)
    assert not (tmp_path / "whole").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
def test_each_kind_of_fault_costs_only_its_own_run(cli, faults, no_figures):
    expected = {
        "'raise'": ("failed", "RuntimeError: it broke"),
        "exit": ("failed", "exited with status 3"),
        "killed": ("failed", "when memory runs out"),
        "memory": ("failed", "MemoryError"),
        "loop": ("timeout", "more than 4 s"),
        "fine": ("ok", ""),
    }
    words = [word for how in expected for word in ("-s", f"faulty(how={how})")]
    done = cli("compare", "-d", "iris", *words, "--plugin", faults, "--seeds", 1, "--timeout", 4)
    runs = albench.load("albench-results").runs.set_index("strategy")
    assert done.exit_code == 1
    assert "1 (1 timed out)" in done.stdout
    assert "a plugin may print" not in done.stdout
    for how, (status, error) in expected.items():
        assert runs.status[f"faulty(how={how})"] == status
        assert error in runs.error[f"faulty(how={how})"]


@pytest.mark.slow
def test_an_existing_dask_client_gives_the_same_results(reference):
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=2,
            host="127.0.0.1",
            processes=True,
            dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        assert_same(albench.compare(**SMALL, scheduler=client), reference)
        assert client.status == "running"


@pytest.mark.slow
def test_a_real_cluster_survives_a_killed_worker_and_a_crashing_plugin(spawn, tmp_path, faults):
    pytest.importorskip("distributed")
    from tests.execution.test_resume import SLOW, stored, without_waiting

    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    spawn("dask", "scheduler", *local, "--port", 0, "--scheduler-file", "at.json")
    wait_until(
        lambda: (tmp_path / "at.json").exists() and (tmp_path / "at.json").read_text()[-1:] == "}"
    )
    address = json.loads((tmp_path / "at.json").read_text())["address"]
    workers = [
        spawn("dask", "worker", address, *local, "--nthreads", 1, "--no-nanny") for _ in "ab"
    ]
    words = [*SLOW, "--scheduler", address, "--no-report"]
    command = spawn("albench", *words, "--seeds", 100)
    wait_until(lambda: stored(tmp_path / "out") > 4 and all(one.children() for one in workers))
    workers[0].kill()
    assert stored(tmp_path / "out") < 200
    assert command.wait(200) == 0
    assert_same(albench.load(tmp_path / "out"), without_waiting(faults, seeds=100))
    crashing = ["faulty(how=exit)", "faulty(how=loop)", "ise"]
    options = {"plugins": faults, "seeds": 1, "timeout": 4, "scheduler": address}
    statuses = albench.compare("iris", crashing, **options).runs.status.tolist()
    assert statuses == ["ok", "failed", "timeout", "ok"]
