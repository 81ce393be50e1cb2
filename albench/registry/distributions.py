"""Installed packages, whose versions are part of a run's identity."""

import hashlib
import re
import sys
from functools import cached_property, lru_cache
from importlib import metadata
from pathlib import Path

# These spare the common case a search through the files of every installed package.
_PROVIDERS = {"sklearn": "scikit-learn", "skactiveml": "scikit-activeml", "PIL": "pillow"}
# Scripts, bytecode and the installer's notes differ between two installations of one wheel.
_BY_THE_INSTALLER = re.compile(r"^\.\./|\.pyc,|\.dist-info/")


def installation() -> "Installation":
    """What is installed now. It is read again only once a folder on the path has changed."""
    folders = [Path(entry).absolute() for entry in sys.path]
    return _installation(tuple((one, one.stat().st_mtime_ns) for one in folders if one.exists()))


@lru_cache(maxsize=1)
def _installation(stamps: tuple[tuple[Path, int], ...]) -> "Installation":
    return Installation()


class Installation:
    def __init__(self) -> None:
        self._described: dict[str, tuple[str, list[str]]] = {}

    @cached_property
    def plugins(self) -> list[tuple[str, metadata.EntryPoint]]:
        """Each entry point with the name of its distribution. albench's own come first."""
        points = metadata.entry_points(group="albench")
        found = [(point.dist.name if point.dist else point.module, point) for point in points]
        return sorted(found, key=lambda one: (one[0] != "albench", one[0]))

    def providers(self, package: str) -> list[str]:
        """The distributions behind a name that can be imported."""
        likely = _normalised(_PROVIDERS.get(package, package))
        if self.version(likely):
            return [likely]
        return [_normalised(name) for name in self._all_providers.get(package, [])]

    def version(self, distribution: str) -> str:
        """The installed version, or an empty string if the distribution is not installed."""
        return self._describe(distribution)[0]

    def requirements(self, distribution: str) -> list[str]:
        """The installed distributions that it requires, extras aside."""
        return [name for name in self._describe(distribution)[1] if self.version(name)]

    @cached_property
    def _all_providers(self) -> dict[str, list[str]]:
        return dict(metadata.packages_distributions())

    def _describe(self, name: str) -> tuple[str, list[str]]:
        if name not in self._described:
            self._described[name] = _read(name)
        return self._described[name]


def _read(name: str) -> tuple[str, list[str]]:
    try:
        found = metadata.distribution(name)
    except (metadata.PackageNotFoundError, ValueError):
        return "", []
    fields = found.metadata
    version = str(fields["Version"])
    # Installing again from a folder, repository or wheel changes the code, and rarely the version.
    if found.read_text("direct_url.json"):
        lines = (found.read_text("RECORD") or "").splitlines()
        listing = "\n".join(sorted(line for line in lines if not _BY_THE_INSTALLER.search(line)))
        version += f" ({hashlib.sha256(listing.encode()).hexdigest()[:8]})"
    required = (one for one in fields.get_all("Requires-Dist") or [] if "extra ==" not in one)
    return version, [_normalised(re.split(r"[^\w.-]", one)[0]) for one in required]


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
