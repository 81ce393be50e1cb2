"""``albench fetch``."""

import click

from albench.cli import options as shared
from albench.cli.help import Command


@click.command(
    cls=Command,
    short_help="Download data sets ahead of a comparison.",
    examples=[("Two data sets:", "albench fetch heart banknote")],
)
@click.argument("names", nargs=-1, shell_complete=shared.names_of("dataset", "suite"))
@shared.spec("--suite", kind="suite", help="A suite's name or TOML file, for all its data sets.")
@shared.plugin
def fetch(names: tuple[str, ...], suite: str | None, plugins: tuple[str, ...]) -> None:
    """Download and check the data sets or suites in NAMES, for a machine with no network.

    The files go to the folder that ALBENCH_CACHE names, or else to your user's cache. If a data set
    uses a pretrained encoder, its embeddings are computed and cached too.
    """
    from albench.planning.fetching import fetch_datasets

    if not names and suite is None:
        raise click.UsageError("name a data set or a suite, such as --suite tables.")
    click.echo(fetch_datasets(names, suite, plugins))
