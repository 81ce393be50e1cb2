"""Reports from stored runs, with nothing run again."""

from collections.abc import Sequence
from pathlib import Path

from albench.analysis.reanalysis import reanalysed
from albench.analysis.study import Study
from albench.contracts.errors import InputError
from albench.report import folder as files
from albench.store.database import FILE, Comparison, locked, open_store, read_store
from albench.store.merge import fill_from, merge

#: Where the reports of a subset, another baseline or another margin go, within the stored folder.
REANALYSED = "reanalysed"


def rebuild(
    folders: list[Path],
    out: Path | None,
    only: Sequence[str] = (),
    baseline: str | None = None,
    equal_within: float | None = None,
    at: Sequence[float] = (),
) -> tuple[Study, Path]:
    """Write the reports and, if ``out`` is another folder, a store of the merged runs.

    With any argument of `Results.reanalyse`, no store is written and no full report is replaced.
    """
    folders = [folder.parent if folder.name == FILE else folder for folder in folders]
    if out is None and len(folders) > 1:
        raise InputError("merging folders needs --out, a folder for the merged results.")
    comparison = merged(folders)
    study = Study(comparison)
    if only or baseline is not None or equal_within is not None:
        study = reanalysed(study, only, baseline, equal_within)
        out, needs_store = out or folders[0] / REANALYSED, False
    else:
        out = out or folders[0]
        needs_store = len(folders) > 1 or out.resolve() != folders[0].resolve()
    with locked(out):
        if needs_store:
            with open_store(out / FILE, create=True) as store:
                fill_from(store, comparison)
                study = Study(comparison)
                store.add(list(comparison.records.items()), comparison.keys)
                store.set_plan(comparison)
        write_report(study, out, at)
    return study, out


def write_report(study: Study, folder: Path, at: Sequence[float]) -> None:
    """See `Results.write_report`."""
    if study.is_reanalysed and (folder / FILE).exists():
        raise InputError(
            f"{folder} holds a whole comparison, whose reports this one would replace. "
            "Choose another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    files.write_reports(study, folder, at)


def merged(folders: list[Path]) -> Comparison:
    return merge({str(folder): read_store(folder) for folder in folders})
