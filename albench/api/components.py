"""Builds components for use outside a comparison."""

from typing import Any

from albench.contracts.errors import InputError, suggest
from albench.registry.binding import BASES, Binder
from albench.registry.plugins import load_plugins
from albench.registry.specs import parse


def make(kind: str, spec: str, /, **parameters: Any) -> Any:
    """Build an installed component, to use it inside one of your own.

    Args:
        kind: ``strategy``, ``model``, ``dataset``, ``encoder``, ``metric``, ``oracle``,
            ``aggregator``, ``stopping rule``, ``reference``, ``task``, ``scenario`` or ``suite``.
        spec: Its name and parameters, such as ``"qbc(size=7)"``.
        **parameters: Further parameters. These may be objects, which a spec cannot hold.

    Returns:
        A fresh component of that kind.

    Raises:
        InputError: If the kind, the name or a parameter is unknown, or a value is out of range.

    Example:
        >>> base = albench.make("strategy", "qbc(size=7)")
        >>> albench.make("strategy", "density(beta=2)", base=base).base.size
        7
    """
    if kind not in BASES:
        raise InputError(f"unknown kind of component {kind!r}. {suggest(kind, BASES)}")
    parsed = parse(spec)
    parsed.kwargs |= parameters
    bound = Binder(load_plugins(())).bind(kind, parsed)
    return bound.build()
