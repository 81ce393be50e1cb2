"""``albench reproduce``."""

import logging
from pathlib import Path

import click

from albench import defaults
from albench.cli import options as shared
from albench.cli.help import Command

_FOLDER = click.Path(path_type=Path, file_okay=False)


@click.command(
    cls=Command,
    short_help="Rerun a paper's experiments.",
    examples=[("A quick look, with few seeds:", "albench reproduce lu2023 --data DIR --seeds 3")],
)
@click.argument("paper", shell_complete=shared.names_of("reproduction"))
@click.option("--data", type=_FOLDER, metavar="DIR", help="A folder that holds the paper's data.")
@click.option(
    "--seeds", type=click.IntRange(1), metavar="N", help="Repetitions.  [default: the paper's]"
)
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Worker processes.  [default: all cores]"
)
@click.option(
    "--out", type=_FOLDER, metavar="DIR", help=f"Where to write.  [default: {defaults.OUT}/PAPER]"
)
def reproduce(
    paper: str, data: Path | None, seeds: int | None, jobs: int | None, out: Path | None
) -> None:
    """Rerun the experiments of PAPER, and say whether its findings hold.

    PAPER is mello2013, lu2023 or asreview.
    """
    from albench.contracts.errors import InputError
    from albench.registry.plugins import load_plugins

    rerun = load_plugins(()).find("reproduction", paper).factory
    if data is not None and not data.is_dir():
        raise InputError(f"no such folder: {data}. Check --data.")
    out = out or Path(defaults.OUT, paper)
    findings = rerun(out, data, seeds, jobs)
    (out / "README.md").write_text(findings, encoding="utf-8", newline="\n")
    click.echo(findings)
    logging.getLogger("albench").info("Wrote README.md and its figures to %s", out)
