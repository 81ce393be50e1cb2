"""A suite whose runs are published, so that a new strategy can join it alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from albench.contracts.errors import InputError
from albench.defaults import RANDOM
from albench.published.files import entry_path


@dataclass(frozen=True)
class OpenSuite:
    """What a suite says under its key ``published``.

    Attributes:
        version: Raised whenever its data sets or its protocol change.
        folder: Where its published runs lie.
        cpu_hours: About how long it takes to compute them all on one core.
        parts: Groups of its data sets that are also reported apart.
        rechecked: The strategies besides ``random`` that always run, as a check for drift.
        entrants: Its own strategies and references, under the names of those options.
    """

    name: str
    version: int
    folder: Path
    cpu_hours: float | None = None
    parts: dict[str, list[str]] = field(default_factory=dict)
    rechecked: list[str] = field(default_factory=list)
    entrants: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, declared: Any, start: Path, options: Mapping[str, Any]) -> "OpenSuite":
        """``start`` is the base of a relative folder, and ``options`` are the suite's options."""
        entrants = {name: options.get(name, ()) for name in ("strategies", "reference")}
        try:
            return cls(**{**declared, "folder": start / declared["folder"]}, entrants=entrants)
        except (TypeError, KeyError):
            raise InputError(
                "a suite's key published must be a table of name, version and folder, and may have "
                f"cpu_hours, parts and rechecked. It is {declared!r}."
            ) from None

    @property
    def title(self) -> str:
        return f"{self.name}, version {self.version}"

    @property
    def is_published(self) -> bool:
        return entry_path(self.folder, RANDOM).is_file()

    @property
    def unpublished(self) -> str:
        """What to tell a user who finds no published runs."""
        hours, cost = self.cpu_hours, ""
        if hours is not None:
            time = f"{hours:.0f} hours" if hours >= 2 else f"{max(2, 60 * hours):.0f} minutes"
            cost = f", which for the whole suite takes about {time} of one core"
        return f"the suite {self.name} has no published runs. --rerun computes its entrants{cost}"

    def entrants_with(self, given: Mapping[str, Any], rerun: bool) -> dict[str, Any]:
        """The strategies and references of a comparison: the suite's, and then the user's.

        Where nothing is published, the suite's own could take hours, so they run only on request.
        """
        if self.is_published or rerun:
            return {name: _joined(own, given.get(name, ())) for name, own in self.entrants.items()}
        if not given.get("strategies"):
            raise InputError(f"{self.unpublished}. Or name strategies with -s, to run those alone.")
        return {name: given.get(name, ()) for name in self.entrants}


def _joined(listed: Any, added: Any) -> Any:
    if not isinstance(listed, Mapping) and not isinstance(added, Mapping):
        return [*listed, *added]
    listed, added = _by_name(listed), _by_name(added)
    if taken := [name for name, one in added.items() if listed.get(name, one) != one]:
        raise InputError(f"the suite has an entrant named {taken[0]}. Give yours another name.")
    return listed | added


def _by_name(components: Any) -> dict[str, Any]:
    if isinstance(components, Mapping):
        return dict(components)
    if not all(isinstance(one, str) for one in components):
        raise InputError("this suite names its entrants, so pass a dict from name to object too.")
    return {spec: spec for spec in components}
