"""``albench report``."""

from pathlib import Path

import click


@click.command(short_help="Rebuild or merge reports, with no rerun.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: in place]")
def report(folders: tuple[Path, ...], out: Path | None) -> None:
    """Rebuild the leaderboard, report and figures from stored runs. Several FOLDERS are merged."""
    from albench.api.rebuilding import rebuild

    results, out = rebuild(list(folders), out)
    click.echo(repr(results))
    click.echo(f"Wrote the leaderboard, figures and report.html to {out}", err=True)
    raise SystemExit(int(bool(results._study.failures)))
