"""What is known of each public data set without its files."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit


@dataclass(frozen=True)
class RemoteFile:
    """``path`` is its place within the folder of data, with forward slashes."""

    path: str
    url: str
    sha256: str
    bytes: int


@dataclass(frozen=True)
class PublicSet:
    """A data set that is downloaded on first use.

    Attributes:
        about: What its rows are.
        size: Its rows, features and classes, in words.
        credit: Who made it, and then who keeps it.
        reader: ``table`` for a file that `albench.read` takes, or one of `layouts.READERS` or
            `crowds.CROWD_READERS`.
        options: The reading options of a table, or else keywords of `albench.Dataset`.
    """

    name: str
    about: str
    size: str
    credit: str
    licence: str
    files: list[RemoteFile]
    reader: str = "table"
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def download_size(self) -> str:
        total = sum(file.bytes for file in self.files)
        return f"{total / 1e6:.1f} MB" if total >= 1e6 else f"{total / 1e3:.0f} kB"

    @property
    def source(self) -> str:
        """The repository that holds its files, or else their host."""
        address = urlsplit(self.files[0].url)
        if address.netloc in ("github.com", "raw.githubusercontent.com"):
            return "/".join(["github.com", *address.path.split("/")[1:3]])
        return address.netloc

    @property
    def terms(self) -> str:
        return f"Credit: {self.credit.rstrip('.')}. Licence: {self.licence}."


@cache
def catalogue() -> dict[str, PublicSet]:
    text = files("albench_plugins.datasets").joinpath("catalogue.toml").read_text("utf-8")
    return {
        name: PublicSet(name, **facts | {"files": [RemoteFile(**one) for one in facts["files"]]})
        for name, facts in tomllib.loads(text).items()
    }
