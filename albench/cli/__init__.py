"""The command line. A command imports what it needs when it runs, so that --help is instant."""

import gc
from typing import Any

import click

import albench
from albench.cli.campaign import campaign
from albench.cli.check import check
from albench.cli.compare import compare
from albench.cli.fetch import fetch
from albench.cli.listing import list_components
from albench.cli.new import new
from albench.cli.output import terminal_output, visible
from albench.cli.publish import publish
from albench.cli.report import report
from albench.cli.reproduce import reproduce
from albench.cli.select import select
from albench.contracts.errors import InputError


class _Commands(click.Group):
    """Turns the errors that a user can fix into a message and an exit status."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # The libraries' half a million objects are no garbage, and searching them again and again,
        # and once more at the exit, would take a fifth of a short command's time.
        gc.set_threshold(50_000)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with terminal_output():
                return super().invoke(ctx)
        except InputError as error:
            text, status = f"error: {error}", 2
        except click.UsageError as error:
            command = error.ctx.command_path if error.ctx else "albench"
            text, status = f"error: {error.format_message()} See {command} --help.", 2
        except BrokenPipeError:
            raise
        except OSError as error:
            text, status = f"error: {error}. Fix that and repeat the command to carry on.", 1
        except KeyboardInterrupt:
            text, status = "Interrupted. Finished work is kept: repeat the command to go on.", 130
        click.echo(visible(text), err=True)
        raise click.exceptions.Exit(status)


@click.group(
    cls=_Commands,
    commands=[
        compare,
        report,
        select,
        campaign,
        list_components,
        fetch,
        check,
        new,
        publish,
        reproduce,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(albench.__version__, prog_name="albench")
def main() -> None:
    """Benchmark active-learning strategies, and choose which rows to label next.

    \b
    Is my strategy better?  albench compare -s unsure --plugin mine.py
    What should I label?    albench select pool.csv -n 50
    Label a whole data set: albench campaign new DIR --pool pool.csv
    Add a model or metric:  albench new my_model --kind model

    A SPEC is a component's name, with any parameters in brackets: margin, or "qbc(size=7)".
    albench list shows them all. Each command has its own --help.

    The exit status is 0 on success, 1 if some runs or checks failed (the other results are still
    written), and 2 for bad input.
    """
