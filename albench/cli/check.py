"""``albench check``."""

import click

from albench.cli import options as shared
from albench.cli.help import Command
from albench.contracts.hooks import CONTRACT_KINDS


@click.command(
    cls=Command,
    short_help="Test a strategy, model or other component for common mistakes.",
    examples=[
        ("A strategy in a file of your own:", "albench check unsure --plugin mine.py"),
        ("A strategy with a given model:", "albench check margin -m parzen"),
    ],
)
@click.argument("spec", shell_complete=shared.names_of(*CONTRACT_KINDS))
@click.option(
    "--kind", type=click.Choice(CONTRACT_KINDS), help="Needed if several kinds share the name."
)
@shared.spec(
    "-m",
    "--model",
    kind="model",
    help="The model to run it with.  [default: one that meets its needs]",
)
@shared.flag("task", help="The task to check it in.  [default: each that it serves]")
@shared.plugin
def check(
    spec: str, kind: str | None, model: str | None, task: str | None, plugins: tuple[str, ...]
) -> None:
    """Run the component SPEC on small, awkward inputs, such as equal rows or only one class.

    Each failure states the rule that was broken, and the input that broke it.
    """
    from albench.authoring.checks import checks_for

    checks, failed = checks_for(spec, kind, plugins, model=model, task=task), 0
    for one in checks:
        failure = one.failure()
        failed += failure is not None
        click.echo(f"ok    {one.name}" if failure is None else f"FAIL  {failure}")
    click.echo(f"{checks[0].subject}: {len(checks) - failed} of {len(checks)} checks passed")
    raise SystemExit(int(bool(failed)))
