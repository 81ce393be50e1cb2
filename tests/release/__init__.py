"""What users stored with past releases, read through the public API alone. See `record`."""

import json
from pathlib import Path

RECORDED = Path(__file__).parent / "recorded"
#: The folder of each recorded release, oldest first.
RELEASES = sorted(RECORDED.glob("*.*"), key=lambda folder: list(map(int, folder.name.split("."))))


def recording(release, name):
    return json.loads((release / f"{name}.json").read_text(encoding="utf-8"))
