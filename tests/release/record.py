"""Records a release. Run it from the folder ``tests``, with a Python that has the release:

    cd tests && python -m release.record /study

It works in the new folder that you name, whose path a campaign's log keeps, and removes it.
It writes ``release/recorded/VERSION``, which is committed and never edited by hand.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import traceback
from pathlib import Path
from unittest import mock

import albench

from . import RECORDED, campaigns, stores


def write(path, entries):
    """One entry on each line, so that two releases can be compared with diff."""
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8", newline="\n")


def record_published(folder):
    """The files of a suite, with a contributed entry, in the current folder and in ``folder``."""
    publish = [sys.executable, "-m", "albench", "publish", "--suite", "lab.toml", "--jobs", "1"]
    entry = ["-s", "last", "--plugin", "last.py", "--credit", "A. Author", "--to", "published"]
    subprocess.run(publish, check=True)
    subprocess.run(publish + entry, check=True)
    shutil.copytree("published", folder)


def record_stores(folder):
    folder.mkdir()
    contents = {}
    for name, options in stores.COMPARISONS.items():
        # A whole traceback would put this machine's paths into the store.
        short = mock.patch.object(traceback, "format_exception", traceback.format_exception_only)
        with short:
            albench.compare(**{**stores.SHARED, **options}, out=name)
        shutil.copy(Path(name, "runs.sqlite"), folder / f"{name}.sqlite")
        contents[name] = stores.contents(albench.load(name))
    shards = [folder / f"{name}.sqlite" for name in stores.SHARDS]
    contents["merged"] = stores.contents(albench.load(*shards))
    return contents


def record_campaigns(folder):
    """Each log beside its pool."""
    contents = {}
    for name in campaigns.CAMPAIGNS:
        campaign = campaigns.carry_out(name, Path(f"campaign-{name}"))
        contents[name] = campaigns.contents(campaign)
        (folder / name).mkdir(parents=True)
        shutil.copy(campaign.folder / "pool.csv", folder / name)
        shutil.copy(campaign.folder / "campaign.sqlite", folder / name)
    return contents


def main():
    folder, project = RECORDED / albench.__version__, Path(sys.argv[1])
    project.mkdir()
    folder.mkdir(parents=True)
    with contextlib.chdir(project):
        stores.write_files(Path())
        record_published(folder / "published")
        write(folder / "stores.json", record_stores(folder / "stores"))
        write(folder / "campaigns.json", record_campaigns(folder / "campaigns"))
    shutil.rmtree(project)
    print(f"Recorded {Path(albench.__file__).parent} in {folder}")


if __name__ == "__main__":
    main()
