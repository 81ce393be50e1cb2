"""``albench select``."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from albench import defaults
from albench.cli import options as shared
from albench.cli.help import Command
from albench.cli.options import spec

_FILE = click.Path(path_type=Path)


@click.command(
    cls=Command,
    short_help="Choose which rows of a file to label next.",
    examples=[
        (
            "The first rows of a file that has no labels:",
            "albench select pool.csv -n 50 --target label --out round1.csv",
        ),
        (
            "The next, once those are filled in:",
            "albench select pool.csv -n 50 --labeled round1.csv --out round2.csv",
        ),
        (
            "A small, representative subset:",
            'albench select pool.csv -s ise --stop "divergence(delta=0.01)" --out small.csv',
        ),
    ],
)
@click.argument("pool", type=_FILE)
@click.option("-n", type=int, metavar="N", help="How many rows to pick; with --stop, the limit.")
@shared.labelling
@spec(
    "-s",
    "--strategy",
    kind="strategy",
    help=shared.noted("What chooses the rows.", defaults.STRATEGY),
)
@spec("-m", "--model", kind="model", help=shared.MODEL_DEFAULT)
@spec("--stop", kind="stopping rule", help="Pick until this rule fires: see the last example.")
@click.option(
    "--seed",
    type=int,
    default=0,
    show_default=True,
    metavar="N",
    help="The same seed gives the same rows.",
)
@shared.scale
@shared.task
@shared.reading
@shared.threads
@shared.plugin
@click.option(
    "--out", type=_FILE, metavar="FILE", help="The batch's file.  [default: POOL's name with .next]"
)
@click.option("--force", is_flag=True, help="Replace --out even if it may hold labels.")
def select(
    pool: Path,
    n: int | None,
    labeled: tuple[Path, ...],
    id: str | None,
    classes: str | None,
    relevant: str | None,
    strategy: str | None,
    model: str | None,
    stop: str | None,
    seed: int,
    scale: str | None,
    jobs: int,
    plugins: tuple[str, ...],
    out: Path | None,
    force: bool,
    **reading: Any,
) -> None:
    """Write the rows of POOL to label next, in order, with their 0-based row numbers.

    An empty target means "not labelled yet". Fill in the labels, in POOL or in the written file,
    and run it again for the next batch; pass written files with --labeled. A row marked ? or skip
    is held back. To keep a record and score the model, use albench campaign.
    """
    with _loading():
        from albench.data.formats.options import ReadOptions
        from albench.labelling.files.selecting import select_rows
        from albench.labelling.method import Method

        options = ReadOptions(**shared.given(reading))
        if relevant is not None and strategy is None:
            strategy = defaults.SEARCHER
        choices = {"strategy": strategy, "model": model, "scale": scale, "task": options.task}
        method = Method(
            default_model=defaults.MODEL if relevant is None else defaults.SEARCH_MODEL,
            seed=seed,
            jobs=jobs,
            stop=stop,
            plugins=plugins,
            **shared.given(choices),
        )
    told = select_rows(pool, list(labeled), out, n, method, options, force, id, classes, relevant)
    click.echo(told)


@contextmanager
def _loading() -> Iterator[None]:
    """Keeps the garbage collector from scanning what is imported, which lives to the end anyway.

    That saves a quarter of a short command's time.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
