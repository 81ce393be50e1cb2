"""``albench publish``."""

from pathlib import Path
from typing import Any

import click

from albench.cli import options as shared
from albench.cli.help import Command


@click.command(
    cls=Command,
    short_help="Compute a suite's published runs, or your own entry.",
    examples=[
        (
            "Check that the published runs can be repeated:",
            "albench publish --suite tables --verify",
        ),
        (
            "Enter a strategy of your own:",
            'albench publish --suite tables -s unsure --plugin mine.py --credit "A. Author"',
        ),
    ],
)
@click.option(
    "--suite",
    required=True,
    metavar="SPEC",
    shell_complete=shared.names_of("suite"),
    help="A suite's name or TOML file.",
)
@shared.spec(
    "-s", "--strategy", "strategies", kind="strategy", multiple=True, help="An entry of your own."
)
@click.option("--credit", metavar="TEXT", help="Who made the entry, and where its code is.")
@click.option("--verify", is_flag=True, help="Only compute the published runs again, and compare.")
@click.option(
    "--to",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Where the files go.  [default: the suite's folder; with -s, the current one]",
)
@click.option(
    "--rerun", is_flag=True, default=None, help="Also compute the runs that are up to date."
)
@shared.flags("resume", "retry_failed", "jobs", "scheduler")
@shared.plugin
@click.option(
    "--out",
    type=click.Path(),
    metavar="DIR",
    help="The store and the reports.  [default: albench-results/SUITE; with --verify, none]",
)
def publish(suite: str, credit: str | None, verify: bool, to: Path | None, **options: Any) -> None:
    """Compute the runs of a suite that are missing or outdated, and write them as published runs.

    With -s and --credit, write the file of an entry of your own instead. Nothing is uploaded.
    With --verify the exit status is 1 if the published runs are not confirmed, or if an entry's
    plugin has another version or source than the one that was published.
    """
    from albench.api import publishing

    if verify:
        lines, agree = publishing.verify(suite, shared.given(options))
    else:
        lines, agree = publishing.publish(suite, shared.given(options), credit, to), True
    click.echo("\n".join(lines))
    raise SystemExit(0 if agree else 1)
