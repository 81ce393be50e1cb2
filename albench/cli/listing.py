"""``albench list``."""

import logging
from typing import Any

import click

from albench.cli import options as shared
from albench.cli.help import Command
from albench.contracts.hooks import KINDS

_TOPICS = [*(kind.plural for kind in KINDS.values()), "plugins"]


class _TopicOrName(click.Choice[str]):
    """It offers the topics as choices, and lets any other word pass as a component's name."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)


@click.command(
    "list",
    cls=Command,
    short_help="Show the installed components, or one in full.",
    examples=[
        ("One strategy, with its formula, source and parameters:", "albench list qbc"),
        ("The same for a name that several kinds share:", "albench list metrics ise"),
        ("The models for labels that are numbers:", "albench list models --task regression"),
        ("The strategies for a stream:", "albench list strategies --scenario stream"),
    ],
)
@click.argument("topic", required=False, type=_TopicOrName(_TOPICS), metavar="[KIND]")
@click.argument("name", required=False, shell_complete=shared.names_of(*KINDS))
@shared.flag("task", help="Only the components that serve this task.")
@click.option(
    "--scenario",
    metavar="NAME",
    shell_complete=shared.names_of("scenario"),
    help="Only the strategies that can run in this scenario. For --oracle by_class, name classes.",
)
@shared.plugin
def list_components(
    topic: str | None,
    name: str | None,
    task: str | None,
    scenario: str | None,
    plugins: tuple[str, ...],
) -> None:
    """Show each component's parameters, summary and origin, or the component NAME in full.

    KIND is strategies, models, datasets, encoders, metrics, oracles, aggregators, stopping_rules,
    references, targets, scenarios, suites, reproductions or plugins.
    """
    from albench.registry.plugins import load_plugins
    from albench.report import components

    registry = load_plugins(plugins)
    for problem in registry.problems:
        logging.getLogger("albench").warning("%s", problem)
    if name is None and topic not in (None, *_TOPICS):
        topic, name = None, topic
    if name is not None:
        if task or scenario:
            raise click.UsageError("--task and --scenario filter a list. Leave them or NAME out.")
        click.echo(components.in_full(name, topic, registry))
        return
    for heading, lines in components.overview(topic, task, scenario, registry).items():
        click.echo("\n".join([heading, *lines]))
