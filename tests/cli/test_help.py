"""The help pages and ``albench list``."""

import re
import shlex

import click
import pytest

from albench.cli import help, main
from albench.registry.plugins import load_plugins

COMMANDS = {
    **main.commands,
    **{f"campaign {name}": one for name, one in main.commands["campaign"].commands.items()},
}


def listed(result):
    return set(re.findall(r"^  (\w+)\S*.*  \[\S+\]$", result.stdout, flags=re.M))


@pytest.mark.parametrize("name", ["compare", "select", "campaign new", "campaign change"])
def test_a_long_help_shows_each_option_once_under_its_purpose(cli, name):
    text = cli(*name.split(), "--help").stdout
    below = text[re.search(r"^\w.*:$", text, flags=re.M).start() :]
    options = [one for one in COMMANDS[name].params if isinstance(one, click.Option)]
    for option in options:
        assert len(re.findall(rf"^  (-\w, )?{option.opts[-1]}\s", below, flags=re.M)) == 1
        assert option.help
    assert "\nColumns of a file:\n  --target" in text
    assert help.OTHERS not in text, "give the new option its place in help.PURPOSES"


@pytest.mark.parametrize(
    "name", [name for name in COMMANDS if getattr(COMMANDS[name], "examples", ())]
)
def test_a_commands_examples_are_shown_and_parse(cli, name):
    text = cli(*name.split(), "--help").stdout
    for _, line in COMMANDS[name].examples:
        assert f"    {line}\n" in text
        COMMANDS[name].make_context(name, shlex.split(line.removeprefix(f"albench {name}")))


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "campaign"])
def test_no_command_drops_an_option_that_is_given_twice(cli, name):
    for option in COMMANDS[name].params:
        if isinstance(option, click.Option) and not option.multiple:
            first, last = option.opts[0], [*option.opts, *option.secondary_opts][-1]
            words = [first, last] if option.is_flag else [first, "1", last, "2"]
            result = cli(*name.split(), *words)
            assert result.exit_code == 2
            assert f"{last} is given 2 times" in result.stderr


def test_one_component_is_shown_in_full(cli):
    text = cli("list", "qbc").stdout
    assert text.startswith("strategy qbc(size=5, ")
    for part in ("Source:", "Tasks: classification, regression", "size: a whole number of at"):
        assert part in text
    assert re.findall(r"^(\w+) ise", cli("list", "ise").stdout, flags=re.M) == [
        "strategy",
        "metric",
    ]
    assert "strategy ise" not in cli("list", "metrics", "ise").stdout


def test_every_component_can_be_shown_without_its_data(monkeypatch):
    from albench.report.components import in_full

    monkeypatch.setenv("ALBENCH_DATA", "no-such-folder")
    registry = load_plugins(())
    for kind, entries in registry.entries.items():
        for name in entries:
            assert f"{kind} {name}" in in_full(name, None, registry)


def test_a_list_is_filtered_by_task_and_scenario(cli):
    numbers = cli("list", "--task", "regression")
    assert {"ridge", "max_variance", "rmse", "waves", "abalone", "diverse"} <= listed(numbers)
    assert not {"logistic", "margin", "accuracy", "iris", "heart", "quick"} & listed(numbers)
    assert re.search(r"diverse\(.*\n[^[]*For\s+regression,\s+let", numbers.stdout)
    stream = listed(cli("list", "--scenario", "stream"))
    assert {"asymmetric", "uncertainty_threshold"} <= stream
    assert not {"margin", "logistic"} & stream
    both = listed(cli("list", "--scenario", "stream", "--task", "regression"))
    assert {"asymmetric", "uncertainty_threshold"} & both == {"uncertainty_threshold"}


@pytest.mark.parametrize("name", ["iris", "imbalanced", "moons", "friedman", "plane", "waves"])
def test_a_data_set_is_listed_under_the_task_that_it_has(name):
    factory = load_plugins(()).find("dataset", name).factory
    assert factory.tasks == (factory().task,)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("margn", "Did you mean margin"),
        ("strategy", "Did you mean strategies"),
        ("strategy margin", "Did you mean strategies"),
        ("models margin", "no models are named 'margin'"),
        ("models --scenario stream", "does not tell models apart"),
        ("margin --task regression", "filter a list"),
    ],
)
def test_a_wrong_request_for_a_list_is_explained(cli, line, message):
    result = cli("list", *line.split())
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_a_usage_error_points_to_the_help_of_its_command(cli):
    assert "campaign next --help" in cli("campaign", "next", "--wrong").stderr
    assert "compare --help" in cli("compare", "--seeds", 1, "--seeds", 2).stderr


def test_all_unknown_parameters_are_named_at_once(cli):
    assert "no parameter 'sise' or 'kind'" in cli("check", "qbc(sise=3, kind=1)").stderr
