"""What programs may rely on. A name, argument, hook or flag may be added, but never removed."""

import inspect

import albench
import albench.testing
from albench.cli import main
from albench.contracts import hooks
from albench_plugins import kernels

NAMES = {
    albench: """Answers Classifier Dataset EstimatorModel Evaluation Floats InputError Ints Matrix
        Metric Model Oracle Predictions Results Sample State StoppingRule Strategy Truth best
        compare hookimpl load make read select""",
    albench.testing: "check checks_for make_state",
    kernels: "Points PoolDensity fit_bandwidth pool_density pool_points",
}
READING = """--target --drop --text --encoding --delimiter --decimal --header --skip-rows --missing
    --date-order --sheet --label-case --scale --jobs --plugin --out --stop -s --strategy -m
    --model"""
FLAGS = {
    "compare": f"""{READING} -d --dataset --metric --suite --seeds --budget --initial --batch-size
        --eval-every --test-size --splits --scenario --oracle --query-model --envelope --cost
        --scheduler --timeout --shard --retry-failed --dry-run""",
    "select": f"{READING} -n --labeled --seed --force",
    "report": "--out",
    "list": "--plugin",
    "check": "--kind --plugin",
    "new": "--kind",
    "reproduce": "--data --seeds --jobs --out",
}


def test_names():
    for module, names in NAMES.items():
        assert sorted(module.__all__) == sorted(names.split())
        assert all(getattr(module, name) is not None for name in names.split())


def test_positional_arguments():
    for function, names in [
        (albench.select, "X n strategy y model scale seed jobs"),
        (albench.compare, "datasets strategies models"),
        (albench.Dataset, "X y name"),
    ]:
        assert " ".join(inspect.signature(function).parameters).startswith(names)


def test_flags():
    for command, flags in FLAGS.items():
        assert {flag for one in main.commands[command].params for flag in one.opts} >= set(
            flags.split()
        )


def test_hooks():
    for plural in [
        "strategies",
        "models",
        "datasets",
        "metrics",
        "oracles",
        "stopping_rules",
        "suites",
        "reproductions",
    ]:
        assert hasattr(getattr(hooks, f"albench_{plural}"), "albench_spec")
