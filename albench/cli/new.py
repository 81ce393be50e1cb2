"""``albench new``."""

from pathlib import Path

import click

from albench import defaults
from albench.cli import options as shared
from albench.cli.help import Command


@click.command(
    cls=Command,
    short_help="Write a plugin package to start from.",
    examples=[
        ("A strategy:", "albench new far_margin"),
        (
            "A model for labels that are numbers:",
            "albench new my_trees --kind model --task regression",
        ),
    ],
)
@click.argument("name", type=click.Path(path_type=Path))
@click.option(
    "--kind",
    type=click.Choice(["strategy", "model", "dataset", "encoder", "metric", "aggregator"]),
    default="strategy",
    show_default=True,
    help="The kind of component to write.",
)
@shared.flag("task", default=defaults.TASK)
@click.option(
    "--scenario",
    type=click.Choice([defaults.SCENARIO, "annotators"]),
    default=defaults.SCENARIO,
    show_default=True,
    help="With annotators, the strategy also chooses whom to ask.",
)
def new(name: Path, kind: str, task: str, scenario: str) -> None:
    """Write an installable package in the folder NAME, with a working component and its test."""
    from albench.authoring.scaffold import write_package

    click.echo(write_package(name, kind, task, scenario))
