"""Finds the files of a public data set on this machine, or downloads them once."""

import hashlib
import logging
import os
import sys
import time
from pathlib import Path
from typing import Any

from albench import InputError
from albench_plugins.datasets.catalogue import PublicSet, RemoteFile

_TIMEOUT_SECONDS = 30
#: The seconds to wait before each further attempt.
_PAUSES = (0.5, 2, 6)
#: The answers of a server that is busy or briefly broken.
_RETRIED = (408, 429, 500, 502, 503, 504)

_log = logging.getLogger("albench")


def local_files(public: PublicSet) -> list[Path]:
    """Its files, each with the right checksum. With ``ALBENCH_DATA`` nothing is downloaded."""
    if own := os.environ.get("ALBENCH_DATA"):
        return [_users_copy(public, file, Path(own).expanduser()) for file in public.files]
    folder = _download_folder()
    if wanted := [file for file in public.files if not _is_intact(folder / file.path, file)]:
        about = f"{public.name}, {public.download_size} from {public.source}"
        _log.info("Downloading %s. %s", about, public.terms)
    for file in wanted:
        _download(public, file, folder / file.path)
    return [folder / file.path for file in public.files]


def _download_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("ALBENCH_CACHE") or user_cache_path("albench")) / "data"


def _is_intact(path: Path, file: RemoteFile) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == file.sha256


def _users_copy(public: PublicSet, file: RemoteFile, folder: Path) -> Path:
    path = folder / file.path
    if not _is_intact(path, file):
        fault = "is not the published file" if path.exists() else "is missing"
        raise InputError(
            f"{public.name}: {path} {fault}, and nothing is downloaded while ALBENCH_DATA is set. "
            f"Unset it, or save {file.url} under that name. Its SHA-256 must be {file.sha256}."
        )
    return path


def _download(public: PublicSet, file: RemoteFile, path: Path) -> None:
    """pooch writes to a temporary file, and gives it its name only if the checksum is right."""
    import pooch

    try:
        pooch.retrieve(file.url, file.sha256, path.name, path.parent, downloader=_fetch)
    except (OSError, ValueError) as error:
        # The errors of requests are OSErrors, and a wrong checksum is a plain ValueError.
        cause = _cause(error) if isinstance(error, OSError) else "what arrived has another checksum"
        raise InputError(
            f"{public.name}: cannot download {file.url} ({cause}). Try again, or save that file "
            f"by hand as {path}. Its SHA-256 must be {file.sha256}."
        ) from None


def _fetch(url: str, temporary: str, registry: Any) -> None:
    """pooch's own retries would also wait for a file that is missing or altered."""
    import pooch
    import requests

    # Only its owner could read that file. The one that is made in its place follows the umask.
    Path(temporary).unlink()
    download = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_TIMEOUT_SECONDS)
    for pause in _PAUSES:
        try:
            download(url, temporary, registry)
        except requests.RequestException as error:
            if error.response is not None and error.response.status_code not in _RETRIED:
                raise
            time.sleep(pause)
        else:
            return
    download(url, temporary, registry)


def _cause(error: OSError) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.RequestException):
        return f"the connection failed: {type(error).__name__}"
    return f"{error}. ALBENCH_CACHE names another folder for downloads"
