"""``albench report``."""

import logging
from pathlib import Path

import click

from albench.cli.help import Command


@click.command(
    cls=Command,
    short_help="Rebuild or merge reports from stored runs.",
    examples=[
        (
            "The same runs against another baseline:",
            "albench report albench-results --baseline margin",
        ),
        ("Two shards as one comparison:", "albench report part1 part2 --out study"),
    ],
)
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--only", multiple=True, metavar="SPEC", help="Keep this strategy. Repeatable.")
@click.option("--baseline", metavar="SPEC", help="Measure gains against this strategy.")
@click.option(
    "--equal-within",
    type=float,
    metavar="GAIN",
    help="The largest gain that counts as none.  [default: 0.01, or 1% on other scales]",
)
@click.option(
    "--at",
    multiple=True,
    type=float,
    metavar="BUDGET",
    help="A budget for the LaTeX tables of scores. Repeatable.  [default: 1/4, 1/2 and all]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Where to write.  [default: FOLDER]",
)
def report(
    folders: tuple[Path, ...],
    only: tuple[str, ...],
    baseline: str | None,
    equal_within: float | None,
    at: tuple[float, ...],
    out: Path | None,
) -> None:
    """Rebuild the leaderboard, report and figures from stored runs. Several FOLDERS are merged.

    With --only, --baseline or --equal-within the full reports stay as they are, and the new ones go
    to --out or FOLDER/reanalysed. The exit status is 1 if runs failed or are missing.
    """
    from albench.report.rebuilding import rebuild
    from albench.report.terminal import as_text

    study, out = rebuild(list(folders), out, only, baseline, equal_within, at)
    click.echo(as_text(study))
    logging.getLogger("albench").info("Wrote the leaderboard, figures and report.html to %s", out)
    raise SystemExit(1 if study.failures or study.missing else 0)
