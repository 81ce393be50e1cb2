"""The class of every command. It groups the help by purpose, and refuses a repeated option."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from albench.options import HEADINGS, OPTIONS, PROTOCOL, RUNNING

_ROWS, _GOAL = "Rows and labels", "The goal"
#: The heading of each flag. The table of options knows those of ``compare``.
PURPOSES = {
    **dict.fromkeys(["-n", "--pool", "--labeled", "--id", "--classes", "--relevant"], _ROWS),
    "--holdout": _ROWS,
    **dict.fromkeys(["--max-error", "--recall", "--confidence"], _GOAL),
    "--seed": PROTOCOL,
    "--force": RUNNING,
    "--help": RUNNING,
    **{option.flags[-1]: option.heading for option in OPTIONS.values()},
}
OTHERS = "Other options"
# Up to this many options are shown as one list.
_MOST_UNGROUPED = 15


class Command(click.Command):
    """A command with ``examples``: pairs of a sentence and the command line that it describes."""

    def __init__(self, *args: Any, examples: Sequence[tuple[str, str]] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.examples = examples

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuses an option that takes one value and is given twice. Click would keep the last."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for one, count in Counter(given).items():
            repeats = not isinstance(one, click.Option) or one.multiple
            if count > 1 and not repeats and not ctx.resilient_parsing:
                flags = " or ".join([*one.opts, *one.secondary_opts])
                raise click.UsageError(f"{flags} is given {count} times. Give it once.", ctx)
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [one for one in self.get_params(ctx) if isinstance(one, click.Option)]
        if len(options) <= _MOST_UNGROUPED:
            super().format_options(ctx, formatter)
            return
        for heading in [_ROWS, _GOAL, *HEADINGS, OTHERS]:
            records = [one.get_help_record(ctx) for one in options if _purpose(one) == heading]
            if any(records):
                with formatter.section(heading):
                    formatter.write_dl([record for record in records if record])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.examples:
            with formatter.section("Examples"):
                for sentence, line in self.examples:
                    formatter.write_text(sentence)
                    # A command stays on one line, so that it can be copied.
                    formatter.write(f"    {line}\n")


def _purpose(option: click.Option) -> str:
    return next((PURPOSES[flag] for flag in option.opts if flag in PURPOSES), OTHERS)
