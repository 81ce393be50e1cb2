"""The files of published runs: one for each entrant of a suite. docs/store.md describes them."""

import dataclasses
import hashlib
import json
import lzma
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from albench.contracts.errors import InputError, one_line
from albench.store.record import Record

FORMAT = 1
SUFFIX = ".json.xz"
#: Copied runs are marked as published, so a later comparison does not mistake them for its own.
COPIED = "published runs stood in for them"
#: Scores are kept as whole multiples of 1 / this.
_STEPS = 10_000


@dataclass(frozen=True)
class Series:
    """An entrant's runs on one data set in one condition.

    Attributes:
        identity: All that determined them, except the seed and the versions of libraries.
        setting: A hash of ``random``'s identity there, which is all that entrants share.
        records: The runs of seeds 0, 1 and so on. Only the first holds its picks.
    """

    identity: dict[str, str]
    setting: str
    records: list[Record]


@dataclass(frozen=True)
class Entry:
    """All the published runs of one entrant.

    Attributes:
        suite: The suite's name and version.
        credit: Who contributed it. It is empty for the suite's own entrants.
        code: The revision of each built-in module and the version of each package that it used.
            A contributed entry adds its `plugin_code`.
        series: By data set and condition, which a file calls the model.
    """

    spec: str
    suite: str
    credit: str
    code: dict[str, str]
    series: dict[tuple[str, str], Series]


def is_published(record: Record) -> bool:
    return COPIED in record.inputs.caveats


def rounded(record: Record) -> Record:
    """The record, with its scores rounded as in a published file."""
    return dataclasses.replace(record, scores=np.rint(record.scores * _STEPS) / _STEPS)


def entry_path(folder: Path, spec: str) -> Path:
    """The hash keeps apart specs that differ only in case or punctuation."""
    readable = re.sub(r"[^a-z0-9]+", "_", spec.lower()).strip("_")[:40]
    return folder / f"{readable}-{hashlib.sha256(spec.encode()).hexdigest()[:6]}{SUFFIX}"


def write_entry(folder: Path, entry: Entry) -> Path:
    """The file appears whole or not at all."""
    series = [
        {"dataset": dataset, "model": model, **_packed(one)}
        for (dataset, model), one in entry.series.items()
    ]
    saved = {"format": FORMAT, **vars(entry), "series": series}
    text = json.dumps(saved, separators=(",", ":"), allow_nan=False)
    path = entry_path(folder, entry.spec)
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_bytes(lzma.compress(text.encode()))
    return unfinished.replace(path)


def read_entries(folder: Path) -> dict[str, Entry]:
    """The entries in a folder, by spec."""
    entries: dict[str, Entry] = {}
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        if (entry := read_entry(path)).spec in entries:
            raise InputError(
                f"{folder} holds two files with the runs of {entry.spec}, of which one is "
                f"{path.name}. Remove one."
            )
        entries[entry.spec] = entry
    return entries


def read_entry(path: Path) -> Entry:
    try:
        saved = json.loads(lzma.decompress(path.read_bytes()))
        if (found := saved.pop("format")) != FORMAT:
            raise ValueError(f"it has format {found}, and this albench reads {FORMAT}")
        series = {(one["dataset"], one["model"]): _unpacked(one) for one in saved["series"]}
        return Entry(**saved | {"series": series})
    except (lzma.LZMAError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"cannot read the published runs in {path} ({one_line(error)}). Restore the file, or "
            "pass --rerun to compute the runs instead."
        ) from None


def _packed(series: Series) -> dict[str, Any]:
    """Groups the values by field, and keeps curves as differences. Both compress well."""
    records = series.records
    return {
        "identity": series.identity,
        "setting": series.setting,
        "n_labeled": [_differences(one.n_labeled) for one in records],
        "scores": [_differences(np.rint(one.scores * _STEPS)) for one in records],
        "cost": [one.cost.tolist() for one in records],
        "horizon": [one.horizon for one in records],
        "fallback_rounds": [one.fallback_rounds for one in records],
        "stops": [one.stops for one in records],
        "notes": [one.notes for one in records],
        "summaries": [one.summaries | {"chosen": one.chosen} for one in records],
        "seconds": _typical([one.seconds for one in records]),
        "seconds_per_pick": _typical([one.query_seconds / max(1, one.chosen) for one in records]),
        "rows": records[0].rows.tolist(),
        "rounds": _differences(records[0].rounds),
        "points": records[0].points.tolist(),
    }


def _unpacked(saved: dict[str, Any]) -> Series:
    records = [
        Record(
            n_labeled=np.cumsum(saved["n_labeled"][seed], dtype=np.int32),
            scores=np.cumsum(scores) / _STEPS,
            cost=np.array(saved["cost"][seed], np.float64),
            horizon=saved["horizon"][seed],
            fallback_rounds=saved["fallback_rounds"][seed],
            stops=saved["stops"][seed],
            notes=saved["notes"][seed],
            summaries=saved["summaries"][seed],
            seconds=saved["seconds"],
            query_seconds=saved["seconds_per_pick"] * max(1, saved["summaries"][seed]["chosen"]),
        )
        for seed, scores in enumerate(saved["scores"])
    ]
    records[0].rows = np.array(saved["rows"], np.int32)
    records[0].rounds = np.cumsum(saved["rounds"], dtype=np.int32)
    records[0].points = np.array(saved["points"], np.float64)
    return Series(saved["identity"], saved["setting"], records)


def _differences(values: Any) -> list[int]:
    return list(map(int, np.diff(values, prepend=0)))


def _typical(times: list[float]) -> float:
    return float(f"{np.median(times):.3g}")
