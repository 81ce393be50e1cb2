"""Finds a pretrained model on the Hugging Face hub or in a folder, and says which version it is."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from albench import InputError


@contextmanager
def extra_installed(encoder: str) -> Iterator[None]:
    """Turns a failed import of the extra ``embed`` into advice on installing it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"the encoder {encoder} needs {error.name}. Install it with: "
            "pip install 'albench[embed]'"
        ) from None


class Source(NamedTuple):
    """A model's full name and commit on the hub, or its folder and a hash of the files there."""

    name: str
    revision: str
    is_folder: bool

    def checked_revision(self) -> str | None:
        """The revision that loads exactly this model. A folder has none, and must be unchanged."""
        if self.is_folder and _hash_of(Path(self.name)) != self.revision:
            raise InputError(f"the model in {self.name} has changed or gone. Put it back.")
        return None if self.is_folder else self.revision


def find_model(encoder: str, model: str, revision: str, owner: str | None) -> Source:
    """No weights are loaded or downloaded. A name with no owner is first sought under ``owner``."""
    if (folder := Path(model).expanduser()).is_dir():
        return Source(str(folder.resolve()), _hash_of(folder), True)
    with extra_installed(encoder):
        from huggingface_hub import hf_hub_download

    def on_hub(name: str) -> Source:
        config = hf_hub_download(name, "config.json", revision=revision)
        return Source(name, Path(config).parent.name, False)

    with model_found(model):
        if owner and "/" not in model:
            with suppress(OSError):
                return on_hub(f"{owner}/{model}")
        return on_hub(model)


@contextmanager
def model_found(model: str) -> Iterator[None]:
    """Turns a failure to fetch or load a model into a clear error."""
    # The hub's client reports every request.
    logging.getLogger("httpx").setLevel(logging.WARNING)
    try:
        yield
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0][:160].rstrip(".")
        raise InputError(
            f"cannot load the model {model!r} ({cause}). Check its name and the connection to "
            'huggingface.co, or copy it into a folder and pass model="FOLDER".'
        ) from None


def _hash_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            with path.open("rb") as stream:
                digest.update(name.as_posix().encode())
                digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()
