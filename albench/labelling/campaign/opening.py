"""Opens a campaign for one command, and starts or changes one."""

import dataclasses
import filecmp
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from albench import defaults
from albench.contracts.errors import InputError
from albench.data.formats.options import checked_options, listed
from albench.data.formats.table import Table
from albench.data.guessing.contents import id_names
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.adding import Outcome, add_files, read_pool_column
from albench.labelling.campaign.annotators import disputed_items
from albench.labelling.campaign.batches import finish_last_batch
from albench.labelling.campaign.kept_pool import keep_pool, kept_pool
from albench.labelling.campaign.learning import (
    CampaignComponents,
    Learning,
    components_of,
    options_of,
)
from albench.labelling.campaign.log import Log
from albench.labelling.campaign.machines import add_machine_files
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.settings import Settings, found_at, places_of
from albench.labelling.files import frames
from albench.labelling.files.pools import Pool
from albench.labelling.files.vocabulary import with_classes
from albench.labelling.matching.matcher import listing

Sources = Sequence[Path | Table]


@contextmanager
def opened(folder: Path, reads_only: bool = False) -> Iterator[OpenCampaign]:
    """The campaign, locked, with the labels that have been typed into the pool taken in.

    Args:
        reads_only: Whether the command can do without writing, should the folder be read-only.
    """
    keep = not reads_only or campaign_log.is_writable(folder)
    with campaign_log.opened(folder, keep=keep) as log:
        campaign = with_pool(log, folder, Settings(**log.settings()))
        if keep:
            finish_last_batch(campaign)
            keep_pool(folder, campaign.pool)
        read_pool_column(campaign).report()
        yield campaign
    campaign.pool.log_warnings()


def opened_for_new_rows(folder: Path) -> OpenCampaign:
    """If the campaign's pool has gone, the kept copy stands in for it."""
    with campaign_log.opened(folder, keep=campaign_log.is_writable(folder)) as log:
        settings = Settings(**log.settings())
        if not found_at(settings.pool, folder) and (copy := kept_pool(folder)):
            settings.pool = places_of(copy, folder)
        campaign = with_pool(log, folder, settings)
        read_pool_column(campaign).report()
    return campaign


def start(folder: Path, settings: Settings, pool: Any, labelled: Sources, jobs: int) -> None:
    """Start a campaign. ``pool`` is the rows to save in its folder, or None if they are a file."""
    components = _first_components(settings, folder, jobs)
    settings.model = components.method.model
    with _folder_unless_failed(folder), campaign_log.opened(folder, new=True) as log:
        if pool is not None:
            frames.save(pool, folder / settings.pool[0])
        path, identity = Path(settings.pool[-1]), settings.id
        read = Pool(
            path, labelled, options_of(settings, folder), identity, settings.classes, "label"
        )
        settings.classes = read.vocabulary.classes
        if read.table.labels is None and not read.tag_columns:
            settings.reading["target"] = read.label_name
        settings.reading["drop"] = [one for one in listed(read.options.drop) if one != identity]
        settings.id_columns = id_names(read.table, read.ids)
        log.add_step("new")
        log.add_settings(settings.as_dict())
        campaign = OpenCampaign(log, settings, read)
        read_pool_column(campaign)
        add_files(campaign, outside=True).report()
        Learning(campaign, components).describe()
        keep_pool(folder, read)


def _first_components(settings: Settings, folder: Path, jobs: int) -> CampaignComponents:
    """With the default model, unless a metric or a rule needs what only the task's own gives."""
    try:
        default = defaults.MODEL if settings.relevant is None else defaults.SEARCH_MODEL
        return components_of(settings, folder, jobs, default)
    except InputError:
        with suppress(InputError):
            return components_of(settings, folder, jobs)
        raise


def add(
    folder: Path,
    sources: Sources,
    reading: dict[str, Any],
    new_classes: list[str],
    *,
    correct: bool,
    outside: bool,
    dry_run: bool,
    annotator: str | None,
    machine: str | None,
) -> Outcome:
    """Take files of labels in, and allow further classes. ``reading`` is about those files."""
    with campaign_log.opened(folder, keep=not dry_run) as log:
        settings, changes = Settings(**log.settings()), {}
        if new_classes:
            if settings.classes is None:
                raise InputError("this campaign has no list of classes, and takes any label.")
            keep_case = settings.options.label_case == "keep"
            classes = with_classes(settings.classes, new_classes, keep_case)
            changes = {} if classes == settings.classes else {"classes": classes}
            settings.classes = classes
        campaign = with_pool(log, folder, settings, sources, _checked(reading, settings, folder))
        if not dry_run:
            finish_last_batch(campaign)
            keep_pool(folder, campaign.pool)
        outcome = read_pool_column(
            campaign, correct and any(map(campaign.pool.is_own_file, sources))
        )
        if machine is None:
            outcome.join(add_files(campaign, correct, outside, changes, annotator))
        else:
            outcome.counts.update(add_machine_files(campaign, machine, changes))
        campaign.labels()  # It refuses labels that no later step could use.
        outcome.counts["pending"] = len(campaign.history.pending())
        outcome.counts["disputed"] = len(disputed_items(campaign))
    campaign.pool.log_warnings()
    return outcome


def _checked(reading: dict[str, Any], settings: Settings, folder: Path) -> dict[str, Any]:
    """Which reading options are allowed depends on the campaign's task."""
    given = checked_options(reading | {"task": options_of(settings, folder).task}).given()
    return {name: value for name, value in given.items() if name != "task"}


def change(folder: Path, changes: dict[str, Any], reading: dict[str, Any], jobs: int) -> None:
    """Set some settings, and some of the options by which the pool is read."""
    with campaign_log.opened(folder) as log:
        old = Settings(**log.settings())
        reading = _checked(reading, old, folder)
        for name in reading.keys() & {"drop", "text", "keep"}:
            reading[name] = [*listed(old.reading.get(name)), *listed(reading[name])]
        if reading:
            changes["reading"] = old.reading | reading
        settings = dataclasses.replace(old, **changes)
        components_of(settings, folder, jobs)
        campaign = with_pool(log, folder, settings)
        labels = set(campaign.history.annotations.labels().values())
        in_use = {name for label in labels for name in campaign.pool.vocabulary.names_in(label)}
        if "classes" in changes and (others := in_use - set(changes["classes"])):
            raise InputError(
                f"--classes lacks labels that rows have: {listing(sorted(others))}. Name them "
                "too, or first replace them with add --correct."
            )
        campaign.labels()  # It refuses options under which no later step could read them.
        log.add_step("change", names=sorted(changes.keys() - {"reading"} | reading.keys()))
        log.add_settings(changes)
    campaign.pool.log_warnings()


def with_pool(
    log: Log,
    folder: Path,
    settings: Settings,
    sources: Sources = (),
    reading: dict[str, Any] | None = None,
) -> OpenCampaign:
    """The log beside its pool. After a move, another project's file may stand in the pool's place.

    So a file at a new place is taken only if it holds most of the rows that the log knows.
    """

    def beside(path: Path) -> OpenCampaign:
        pool = Pool(
            path,
            sources,
            options_of(settings, folder),
            settings.id,
            settings.classes,
            target_is_settled=True,
            label_options=reading,
            earlier_ids=settings.id_columns,
        )
        return OpenCampaign(log, settings, pool)

    original, paths = Path(settings.pool[-1]), found_at(settings.pool, folder)
    advice = f"Say where it is with: albench campaign change {shlex.quote(str(folder))} --pool FILE"
    if not paths:
        raise InputError(f"the pool {original} is no longer there. {advice}")
    if paths[0] == original or folder.resolve() in paths[0].parents:
        return beside(paths[0])
    known = sum(item.number >= 0 for item in log.items)
    if not known:
        if len(paths) == 1 or (paths[0].is_file() and filecmp.cmp(paths[0], original, False)):
            return beside(paths[0])
        raise InputError(f"the pool may be {paths[0]} or {original}, which differ. {advice}")
    try:
        if (campaign := beside(paths[0])).unchanged > known / 2:
            return campaign
    except InputError:
        if original not in paths:
            raise
    if original not in paths:
        raise InputError(
            f"the pool {original} is no longer there, and {paths[0]} has other rows. {advice}"
        )
    return beside(original)


@contextmanager
def _folder_unless_failed(folder: Path) -> Iterator[None]:
    """Makes the folder, and leaves no trace in it of a campaign that could not be started."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder for the campaign.")
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    before = set(folder.iterdir())
    try:
        yield
    except BaseException:
        if not campaign_log.exists(folder):  # Another command may have started one meanwhile.
            with suppress(OSError):
                for made in set(folder.iterdir()) - before:
                    made.unlink()
                if not existed:
                    folder.rmdir()
        raise
