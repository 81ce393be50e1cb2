"""``albench campaign``."""

import json
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from albench import defaults
from albench.cli import options as shared
from albench.cli.help import Command
from albench.cli.options import spec
from albench.plurals import counted

if TYPE_CHECKING:
    from albench.api.campaign import Campaign

_PATH = click.Path(path_type=Path)
_folder = click.argument("folder", type=_PATH, metavar="DIR")
_HOLDOUT = "The share of each batch that is drawn at random, to score the model."
_AGGREGATOR = "What settles the rows on which annotators disagree."
_SUSPECTS_SHOWN = 10


def _goal(command: Any) -> Any:
    helps = {
        "--max-error": "End when, with the model's labels, at most this share of rows is wrong.",
        "--recall": "End a search when at least this share of the relevant rows is found.",
        "--confidence": shared.noted("The probability that the goal holds.", defaults.CONFIDENCE),
    }
    for flag, text in reversed(helps.items()):
        command = click.option(flag, type=float, metavar="SHARE", help=text)(command)
    return command


def _open(folder: Path, jobs: int = -1) -> "Campaign":
    from albench.api.campaign import Campaign

    return Campaign(folder, jobs)


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


class _InOrder(click.Group):
    command_class = Command

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, short_help="Label a pool in rounds, with a record and an honest score.")
def campaign() -> None:
    """Label a pool in rounds. A folder keeps the record of what was asked and answered.

    \b
      albench campaign new DIR --pool pool.csv --id id --classes spam,ham
      albench campaign serve DIR      # label in the browser, or in files:
      albench campaign next DIR -n 50 --out batch.xlsx
      albench campaign add DIR batch.xlsx
      albench campaign status DIR
      albench campaign export DIR --out all.csv
    """


@campaign.command(
    short_help="Start a campaign.",
    examples=[
        ("Two classes:", "albench campaign new spam --pool pool.csv --id id --classes spam,ham"),
        (
            "A search for the rows of one class:",
            "albench campaign new review --pool papers.csv --relevant yes",
        ),
        (
            "Labels that are numbers:",
            "albench campaign new prices --pool houses.csv --task regression",
        ),
        (
            "Several tags to a row:",
            "albench campaign new tickets --pool pool.csv --task multilabel --classes bug,ui,docs",
        ),
    ],
)
@_folder
@click.option(
    "--pool",
    type=_PATH,
    required=True,
    metavar="FILE",
    help="The rows to label: a file, or a folder of images.",
)
@shared.labelling
@_goal
@spec(
    "-s",
    "--strategy",
    kind="strategy",
    help=shared.noted("What chooses the rows.", "auto; in a search relevance"),
)
@spec("-m", "--model", kind="model", help=shared.MODEL_DEFAULT)
@spec("--aggregator", kind="aggregator", help=shared.noted(_AGGREGATOR, defaults.AGGREGATOR))
@spec(
    "--metric",
    kind="metric",
    help=shared.noted("What status estimates.", "accuracy; mae, micro_f1 or recall by the task"),
)
@click.option(
    "--holdout", type=float, metavar="SHARE", help=shared.noted(_HOLDOUT, defaults.HOLDOUT)
)
@spec(
    "--stop", kind="stopping rule", multiple=True, help="A rule for status to consult. Repeatable."
)
@click.option(
    "--seed", type=int, metavar="N", help=shared.noted("The same seed gives the same batches.", 0)
)
@shared.scale
@shared.task
@shared.reading
@shared.threads
@shared.plugin
def new(folder: Path, pool: Path, **options: Any) -> None:
    """Start a campaign in DIR. The pool stays where it is, and may be edited or extended."""
    from albench.api.campaign import Campaign

    Campaign.new(folder, pool, **shared.given(options))
    quoted = shlex.quote(str(folder))
    click.echo(
        f"Started a campaign in {folder}.\n"
        f"Label in the browser with: albench campaign serve {quoted}\n"
        f"Or write a batch with: albench campaign next {quoted} -n 50"
    )


@campaign.command(
    short_help="Label in the browser, one row at a time.",
    examples=[
        ("By yourself:", "albench campaign serve spam"),
        ("For a team:", "albench campaign serve spam --host 0.0.0.0 --overlap 0.1"),
    ],
)
@_folder
@click.option(
    "--port", type=int, metavar="N", help=shared.noted("0 takes any free port.", "8750, if free")
)
@click.option(
    "--host", metavar="ADDRESS", help=shared.noted("0.0.0.0 lets other machines in.", "127.0.0.1")
)
@click.option(
    "--overlap",
    type=float,
    metavar="SHARE",
    help="The share of each person's rows that others have labelled, disputed ones first.",
)
@click.option(
    "--suggestions", metavar="MACHINE", help="Show this machine's labels beside the rows."
)
@shared.threads
def serve(folder: Path, jobs: int, **options: Any) -> None:
    """Serve a page on which people label, and print its address. It needs albench[serve].

    The model learns from each label as it comes. The other commands keep working meanwhile.
    """
    # Asked to end, it frees the rows in its queue, as it does after Ctrl-C.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _open(folder, jobs).serve(**shared.given(options))
    finally:
        signal.signal(signal.SIGTERM, before)


@campaign.command("next", short_help="Write the next batch to label.")
@_folder
@click.option("-n", type=int, required=True, metavar="N", help="How many rows.")
@click.option(
    "--out",
    type=_PATH,
    metavar="FILE",
    help=".csv, .xlsx, .jsonl, .parquet, or .json for Label Studio.  [default: in DIR]",
)
@click.option("--annotator", metavar="NAME", help="Who is to label it.")
@click.option(
    "--overlap",
    type=float,
    metavar="SHARE",
    help="The share that is rows which others have labelled, disputed ones first.",
)
@click.option(
    "--suggestions", metavar="MACHINE", help="Show this machine's labels beside the rows."
)
@click.option("--force", is_flag=True, help="Replace --out even if it has not been added.")
@shared.threads
def next_batch(folder: Path, n: int, out: Path | None, jobs: int, **options: Any) -> None:
    """Write the next batch. Its rows go to nobody else until they are added or released."""
    _open(folder, jobs).next(n, out, **shared.given(options))


@campaign.command(short_help="Take filled batches in.")
@_folder
@click.argument("files", nargs=-1, type=_PATH)
@click.option("--annotator", metavar="NAME", help="Whose labels they are.  [default: the batch's]")
@click.option("--machine", metavar="NAME", help="They are this model's labels, and no person's.")
@click.option("--correct", is_flag=True, help="Let these labels outrank every answer.")
@click.option(
    "--new-class", multiple=True, metavar="NAME", help="Allow a class or a tag. Repeatable."
)
@click.option("--outside", is_flag=True, help="Take labelled rows that are not in the pool.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@shared.flag("target", help="The column of labels in FILES, if it is not the campaign's.")
@shared.flag("tag_separator")
@shared.flags(
    "encoding", "delimiter", "decimal", "header", "skip_rows", "sheet", "date_order", "missing"
)
def add(folder: Path, files: tuple[Path, ...], new_class: tuple[str, ...], **options: Any) -> None:
    """Take the labels of FILES in: batches, or exports of an annotation tool.

    A row marked ? or skip is held back, and an empty one stays pending. If any label is refused,
    nothing is added. Adding an old file again changes nothing. FILES are read as the pool is,
    unless options say otherwise.
    """
    counts = _open(folder).add(*files, new_classes=list(new_class), **shared.given(options))
    words = {
        "corrected": "changed",
        "skipped": "with no answer" if options["machine"] else "skipped and held back",
        "known": "known already",
        "outdated": "without effect",
    }
    others = "".join(f"; {counts[kind]:,} {text}" for kind, text in words.items() if counts[kind])
    whose = f" of the machine {options['machine']}" if options["machine"] else ""
    done, are = (
        ("Would add", "would be") if options["dry_run"] else ("Added", _are(counts["pending"]))
    )
    click.echo(
        f"{done} {counted(counts['answered'], 'label')}{whose}{others}. "
        f"{counted(counts['pending'], 'row')} {are} pending."
    )
    if counts["disputed"]:
        click.echo(f"Annotators disagree on {counted(counts['disputed'], 'row')}. See the status.")


@campaign.command(short_help="Get labels from a language model.")
@_folder
@click.option("--llm", required=True, metavar="MODEL", help="The model's name on the server.")
@click.option(
    "--url", required=True, metavar="URL", help="The server, such as http://127.0.0.1:8080/v1."
)
@click.option("--instructions", metavar="TEXT", help="What the labels mean.")
@click.option(
    "--max-rows",
    type=int,
    metavar="N",
    help=shared.noted("The most rows to ask about.", defaults.SUGGESTED_ROWS),
)
@click.option("--machine", metavar="NAME", help=shared.noted("Whose labels they are.", "MODEL"))
def suggest(folder: Path, **options: Any) -> None:
    """Ask a server with OpenAI's chat interface for labels, which are kept as a machine's.

    The features of each row are sent to URL, with the key in OPENAI_API_KEY if that is set. Run it
    again to go on: no row is asked about twice.
    """
    counts = _open(folder).suggest(**shared.given(options))
    click.echo(
        f"Got {counted(counts['answered'], 'label')}, and no answer for "
        f"{counted(counts['unanswered'], 'row')}. "
        f"{counted(counts['left'], 'row')} {_are(counts['left'])} left to ask about."
    )
    if not any(counts.values()):
        click.echo("To ask again, as with other instructions, give a new name with --machine.")


@campaign.command(
    short_help="Label in Label Studio: send it tasks, and take their annotations.",
    examples=[
        (
            "Until the goal is met:",
            "albench campaign sync spam --label-studio http://localhost:8080 --watch",
        ),
    ],
)
@_folder
@click.option("--label-studio", required=True, metavar="URL", help="The server's address.")
@click.option("--watch", is_flag=True, help="Go on until the goal is met, or until Ctrl-C.")
@click.option(
    "--queue", type=int, metavar="N", help=shared.noted("Tasks to keep open.", defaults.QUEUE)
)
@shared.threads
def sync(folder: Path, jobs: int, **options: Any) -> None:
    """Keep a Label Studio project supplied with the best rows, and take its annotations in.

    The first run creates the project. The token comes from LABEL_STUDIO_API_KEY. It needs
    albench[labelstudio].
    """
    found = _open(folder, jobs).sync(**shared.given(options))
    words = {"skipped": "skipped and held back", "deleted": "deleted"}
    others = "".join(f"; {found[kind]:,} {text}" for kind, text in words.items() if found[kind])
    click.echo(
        f"Took {counted(found['answered'], 'label')}{others}. "
        f"Sent {counted(found['sent'], 'task')}, and {found['open']:,} {_are(found['open'])} open."
    )
    if found["done"]:
        click.echo("The goal is met. See the status, and export the labels.")


@campaign.command(short_help="Take back the last step.")
@_folder
def undo(folder: Path) -> None:
    """Take back the last next, add, release or change. Repeat it to go further back."""
    click.echo(_open(folder).undo())


@campaign.command(short_help="Say how good the model is, and whether to stop.")
@_folder
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@shared.threads
def status(folder: Path, as_json: bool, jobs: int) -> None:
    """Estimate the model's score on the unlabelled rows, and write DIR/status.html."""
    from albench.api.campaign import PAGE
    from albench.labelling.campaign.log import is_writable
    from albench.report.campaign import status_text

    found = _open(folder, jobs).status()
    text = status_text(found) + f"\n\nThe same is in {folder / PAGE}" * is_writable(folder)
    click.echo(json.dumps(found, indent=1) if as_json else text)


@campaign.command(short_help="Write every row with its label or its prediction.")
@_folder
@click.option("--out", type=_PATH, required=True, metavar="FILE", help=".csv, .xlsx, .jsonl, …")
@click.option(
    "--doubts", type=_PATH, metavar="FILE", help="Write the suspected errors, to fix them."
)
@click.option("--all-labels", is_flag=True, help="Let the model learn from the held-out rows too.")
@click.option("--force", is_flag=True, help="Replace files that may hold other work.")
@shared.threads
def export(
    folder: Path, out: Path, doubts: Path | None, all_labels: bool, force: bool, jobs: int
) -> None:
    """Write the pool with label, predicted and confidence, and list suspected label errors."""
    from albench.api.campaign import export_with_suspects

    lines = export_with_suspects(_open(folder, jobs), out, doubts, all_labels, force)
    click.echo(f"Wrote the pool, with labels and predictions, to {out}.")
    if not lines:
        click.echo("No label is suspected of being wrong.")
        return
    worst = ", and these most of all" if len(lines) > 1 else ""
    click.echo(f"{counted(len(lines), 'label')} may be wrong{worst}:")
    click.echo("\n".join(f"  {line}" for line in lines[:_SUSPECTS_SHOWN]))
    where = f"They are in {doubts}." if doubts else "Write them to a file with --doubts."
    click.echo(f"{where} Fix any that are wrong, and add that file with --correct.")


@campaign.command(short_help="Label the rows of a new file with the model.")
@_folder
@click.argument("file", type=_PATH)
@click.option("--out", type=_PATH, required=True, metavar="FILE", help=".csv, .xlsx, .jsonl, …")
@click.option("--all-labels", is_flag=True, help="Let the model learn from the held-out rows too.")
@click.option("--force", is_flag=True, help="Replace a file that may hold other work.")
@shared.threads
def predict(folder: Path, file: Path, out: Path, all_labels: bool, force: bool, jobs: int) -> None:
    """Write FILE with predicted and confidence. It needs the pool's columns, but not the pool."""
    rows = _open(folder, jobs).predict(file, out, all_labels=all_labels, force=force)
    click.echo(f"Wrote {counted(len(rows), 'row')}, with predictions, to {out}.")


@campaign.command(short_help="Let pending or skipped rows be handed out again.")
@_folder
@click.option("--batch", type=int, metavar="N", help="Only the rows of this batch.")
@click.option("--skipped", is_flag=True, help="The skipped rows, in place of the pending ones.")
def release(folder: Path, batch: int | None, skipped: bool) -> None:
    """Let pending rows be handed out again. A label that still comes for one of them is taken."""
    click.echo(f"Released {counted(_open(folder).release(batch, skipped=skipped), 'row')}.")


@campaign.command(short_help="Change an option, or say where the pool has gone.")
@_folder
@click.option("--pool", type=_PATH, metavar="FILE", help="Where the pool is now.")
@click.option("--holdout", type=float, metavar="SHARE", help=_HOLDOUT)
@spec("-s", "--strategy", kind="strategy", help="What chooses the rows.")
@spec("-m", "--model", kind="model", help="What learns from the labels.")
@spec("--aggregator", kind="aggregator", help=_AGGREGATOR)
@spec("--metric", kind="metric", help="What status estimates.")
@click.option("--classes", metavar="A,B,…", help="The only labels allowed.")
@_goal
@shared.reading
def change(folder: Path, **options: Any) -> None:
    """Change some options of the campaign in DIR from now on. --target cannot be changed."""
    _open(folder).change(**shared.given(options))
    click.echo("Changed.")
