"""The command line's flags, made from the table in `albench.options`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from albench import defaults
from albench.options import COLUMNS, FORMAT, OPTIONS, Option

_Command = TypeVar("_Command", bound=Callable[..., Any])


def noted(text: str, default: object) -> str:
    """A help text with its default. Click must not fill that in, since a suite may set another."""
    return f"{text}  [default: {default}]".strip()


MODEL_DEFAULT = noted(
    "What learns from the labels.", f"{defaults.MODEL}, or {defaults.SEARCH_MODEL} in a search"
)


def names_of(*kinds: str) -> Callable[..., list[CompletionItem]]:
    """Shell completion for the names of components."""

    def complete(ctx: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
        from albench.registry.plugins import load_plugins

        entries = load_plugins(list(ctx.params.get("plugins") or ())).entries
        found = [
            CompletionItem(name, help=entry.summary)
            for kind in kinds
            for name, entry in entries[kind].items()
            if name.startswith(start)
        ]
        return found or [CompletionItem(start, type="file")]

    return complete


def spec(
    *flags: str, kind: str, help: str, multiple: bool = False
) -> Callable[[_Command], _Command]:
    return click.option(
        *flags, metavar="SPEC", multiple=multiple, help=help, shell_complete=names_of(kind)
    )


def flag(name: str, **changes: Any) -> Callable[[_Command], _Command]:
    """The flag of an option of the table. ``changes`` are keywords of `click.option`."""
    option = OPTIONS[name]
    text = option.help + " Repeatable." * option.repeats
    spellings = option.flags
    details: dict[str, Any] = {"metavar": option.metavar, "multiple": option.repeats}
    details["help"] = noted(text, option.shown) if option.shown else text
    if option.types == [bool]:
        details |= {"is_flag": True, "default": None}
    else:
        details["type"] = _value_type(option)
    if option.can_be_negated:
        spellings = [f"{spellings[0]}/--no-{spellings[0][2:]}"]
    if option.kind:
        details["shell_complete"] = names_of(option.kind)
    return click.option(*spellings, name, **(details | changes))


def flags(*names: str) -> Callable[[_Command], _Command]:
    """The flags of these options of the table, in this order."""

    def decorate(command: _Command) -> _Command:
        for name in reversed(names):
            command = flag(name)(command)
        return command

    return decorate


def _value_type(option: Option) -> Any:
    if option.choices:
        return click.Choice(option.choices)
    if (option.metavar or "").startswith(("FILE", "DIR")):
        return click.Path()
    types = [one for one in option.types if not isinstance(one, int)]
    if types in ([int], [float]):
        return types[0]
    if any(isinstance(one, str) for one in types):
        return _number_or_word
    return str


def _number_or_word(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


plugin, scale, task = flag("plugins"), flag("scale"), flag("task")
reading = flags(*(name for name, one in OPTIONS.items() if one.heading in (COLUMNS, FORMAT)))
threads = click.option(
    "--jobs", type=int, default=-1, metavar="N", help="Threads.  [default: all cores]"
)
_LABELLING = [
    click.option(
        "--labeled",
        multiple=True,
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="A file of labelled rows. Repeatable.",
    ),
    click.option("--id", metavar="COL", help="The column of row IDs. It is not used as a feature."),
    click.option("--classes", metavar="A,B,…", help="The only labels allowed."),
    click.option("--relevant", metavar="LABEL", help="The class that a search seeks."),
]


def labelling(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_LABELLING):
        command = option(command)
    return command


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Only the options that the user set, so that a suite's values can fill in the rest."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if value is not None and value != ()
    }
