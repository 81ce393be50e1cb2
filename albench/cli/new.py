"""``albench new``."""

from pathlib import Path

import click


@click.command(short_help="Write a plugin package to start from.")
@click.argument("name", type=click.Path(path_type=Path))
@click.option(
    "--kind",
    type=click.Choice(["strategy", "model", "dataset", "metric"]),
    default="strategy",
    show_default=True,
)
def new(name: Path, kind: str) -> None:
    """Write an installable package in the folder NAME, with a working component and its test."""
    from albench.authoring.scaffold import write_package

    click.echo(write_package(name, kind))
