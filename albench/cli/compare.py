"""``albench compare``."""

import logging
from typing import Any

import click

from albench import defaults
from albench.cli import options as shared
from albench.cli.help import Command
from albench.options import OPTIONS


@click.command(
    cls=Command,
    short_help="Rank strategies against a baseline.",
    examples=[
        ("Eight strategies on three small data sets, offline:", "albench compare"),
        (
            "Two strategies on a labelled file:",
            "albench compare -d pilot.csv --target label -s auto -s margin --batch-size 10",
        ),
        (
            "A strategy of your own against margin:",
            "albench compare -s unsure --plugin mine.py --baseline margin --out mine",
        ),
        (
            "Three settings of one strategy:",
            'albench compare -d wine -s "qbc(size=sweep(3, 5, 9))" --seeds 10',
        ),
        (
            "Labels that are numbers:",
            "albench compare -d houses.csv --target price --task regression",
        ),
    ],
)
@shared.flags(*(name for name in OPTIONS if name != "out"))
@shared.flag("out", help=shared.noted(OPTIONS["out"].help, defaults.OUT))
def compare(**given: Any) -> None:
    """Simulate active learning on labelled data, and rank the strategies against a baseline.

    For each seed, all strategies get the same split and the same initial labels. Without -d or -s,
    the data sets or strategies of the suite "quick" are used. Runs that are stored in --out are
    reused, if their components are built in or have a version. For other code, add --resume.
    """
    from albench.api.comparison import run_comparison

    outcome = run_comparison(shared.given(given), defaults.OUT, supervised=True)
    options, log = outcome.options, logging.getLogger("albench")
    if options.dry_run:
        return
    if options.shard:
        log.info("Shard %s is stored in %s. Merge with albench report.", options.shard, options.out)
    else:
        click.echo(repr(outcome.results))
        written = "leaderboard, figures and report.html" if options.report else "CSV files"
        log.info("Wrote the %s to %s", written, options.out)
    raise SystemExit(1 if outcome.results.failed else 0)
