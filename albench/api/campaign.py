"""A labelling campaign, from its first batch to its export."""

import dataclasses
import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from albench import defaults
from albench.api.campaign_model import CampaignModel, Learning, components_of
from albench.api.labelling import failures_worded, tell_notes
from albench.contracts.errors import InputError
from albench.data.formats.options import ReadOptions, checked_options, listed
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.drawing import draw
from albench.labelling.campaign.history import History
from albench.labelling.campaign.judging import RECALL, Status
from albench.labelling.campaign.settings import Settings, found_at, places_of
from albench.labelling.campaign.sitting import Sitting
from albench.labelling.files import frames
from albench.labelling.files.pools import Pool
from albench.labelling.files.vocabulary import class_names, with_classes
from albench.labelling.files.writing import (
    NamedColumns,
    batch_suffix,
    check_output,
    whole_or_nothing,
    write_batch,
)
from albench.labelling.matching.matcher import counted, listing
from albench.report.campaign import status_page
from albench.seeds import stream

StrPath = str | os.PathLike[str]

PAGE = "status.html"

_log = logging.getLogger("albench")


class Campaign:
    """Rounds of labelling, of which a folder keeps the record.

    Start one with `Campaign.new`, and open it again with ``Campaign(folder)``. The object holds
    nothing but the path, so it can be used beside the command line and other processes.

    Args:
        folder: The campaign's folder.
        jobs: Threads for the kernels, or −1 for all cores. They change no result.

    Raises:
        InputError: If the folder holds no campaign. Every method raises it for bad input too, and
            then leaves the campaign as it was.

    Example:
        >>> import albench, numpy as np, pandas as pd, tempfile
        >>> pool = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
        >>> campaign = albench.Campaign.new(tempfile.mkdtemp(), pool, classes=["low", "high"])
        >>> batch = campaign.next(30)
        >>> campaign.add(batch.assign(label=np.where(batch.a > 0, "high", "low")))["answered"]
        30
        >>> campaign.status()["held_out"]
        6
    """

    def __init__(self, folder: StrPath, jobs: int = 1) -> None:
        self.folder, self._jobs = Path(folder).absolute(), jobs
        campaign_log.check_exists(Path(folder))

    def __repr__(self) -> str:
        return f"Campaign({str(self.folder)!r})"

    @classmethod
    def new(
        cls,
        folder: StrPath,
        pool: Any,
        *,
        id: str | int | None = None,
        classes: str | Sequence[Any] | None = None,
        labeled: Any = (),
        strategy: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        holdout: float = defaults.HOLDOUT,
        relevant: Any = None,
        stop: str | Sequence[str] = (),
        scale: Literal["standard", "none"] = defaults.SCALE,
        seed: int = 0,
        jobs: int = 1,
        plugins: StrPath | Sequence[StrPath] = (),
        **reading: Any,
    ) -> "Campaign":
        """Start a campaign.

        Args:
            folder: Where to keep it. It is made if it does not exist.
            pool: A file or a folder of images, which is read anew by every step and so may be
                edited. Or a data frame, an array or a list of texts, which is saved in ``folder``.
            id: The column that tells rows apart. Without it they are known by their cells.
            classes: The only labels allowed.
            labeled: Files or data frames of rows that have labels already.
            strategy: A spec. By default it is ``auto``, or ``relevance`` in a search.
            model: A spec. By default it is ``logistic``, or ``ridge`` in regression.
            metric: What `status` estimates: by default ``accuracy``, ``mae`` in regression, and
                ``recall`` in a search.
            holdout: The share of each batch that is drawn at random, for that estimate.
            relevant: The class that is sought. It makes the campaign a search.
            stop: The stopping rules to consult. By default, all that apply.
            scale: Whether to standardise numeric features.
            seed: The same seed and the same labels give the same batches.
            jobs: Threads for the kernels, or −1 for all cores.
            plugins: Paths of single-file plugins, whose names the specs may use.
            **reading: The options of `albench.read`, such as ``target``, ``drop``, ``embed`` and
                ``task``.

        Returns:
            The campaign.
        """
        folder, options = Path(folder), checked_options(reading)
        in_file = isinstance(pool, str | os.PathLike)
        path = Path(pool) if in_file else folder / frames.file_name(pool)
        settings = Settings(
            pool=places_of(path, folder),
            reading=options.given(),
            strategy=strategy or (defaults.STRATEGY if relevant is None else defaults.SEARCHER),
            metric=metric
            or (RECALL if relevant is not None else options.label_kind.campaign_metric),
            id=id,
            classes=None if classes is None else class_names(classes),
            relevant=None if relevant is None else str(relevant),
            model=model,
            stop=list(stop) if isinstance(stop, list | tuple) else [stop],  # type: ignore[list-item]
            holdout=holdout,
            scale=scale,
            seed=seed,
            plugins=[places_of(Path(one), folder) for one in _several(plugins)],
        )
        components = components_of(settings, folder, jobs)
        with _folder_unless_failed(folder), campaign_log.opened(folder, new=True) as log:
            if not in_file:
                frames.save(pool, path)
            sources = _sources(labeled)
            opened = Pool(path, sources, options, id, settings.classes, usual_target="label")
            if opened.table.labels is None:
                settings.reading["target"] = opened.label_name
            settings.reading["drop"] = [one for one in listed(opened.options.drop) if one != id]
            sitting = Sitting(log, settings, opened)
            log.add_settings(sitting.begin("new").step, settings.as_dict())
            sitting.take_own_labels()
            if sources:
                _add(sitting, correct=False, outside=True)
            Learning(sitting, components).describe()
        if isinstance(pool, pd.DataFrame | pd.Series) and list(pool.index) != [*range(len(pool))]:
            _log.warning(
                "the pool's index is not kept. An export has the pool's order and is numbered from "
                "0, so give it that index with export.set_axis(pool.index) before joining the two"
            )
        return cls(folder, jobs)

    def next(self, n: int, out: StrPath | None = None, *, force: bool = False) -> Any:
        """Hand out a batch. Its rows are pending, and go to nobody else, until they come back.

        Args:
            n: How many rows.
            out: A ``.csv``, ``.xlsx``, ``.jsonl`` or ``.parquet`` file, or ``.json`` for Label
                Studio. By default it is ``batch-1`` and so on in the folder, in the pool's format.
            force: Whether to replace a file whose labels have not been added.

        Returns:
            The batch as a data frame of n rows, with an empty column for the labels.
        """
        if not isinstance(n, int | np.integer) or isinstance(n, bool) or n < 1:
            raise InputError(f"n must be a whole number of at least 1, not {n!r}.")
        with self._sitting() as sitting:
            pool, history = sitting.pool, sitting.history
            number = len(history.batches) + 1
            path = Path(out or self.folder / f"batch-{number}{batch_suffix(pool.path)}")
            self._check_output(pool, path)
            if path.exists() and not force and not history.has_read(_digest(path)):
                raise InputError(
                    f"{path} exists, and has not been added as it is now. Add it, choose another "
                    "--out, or replace it with --force."
                )
            if path.exists() and not force and (left := history.pending_in(str(path.absolute()))):
                raise InputError(
                    f"{path} holds {counted(left, 'pending row')}. Choose another --out, release "
                    "its batch, or replace it with --force."
                )
            free, learning = sitting.free_rows(), self._learning(sitting)
            if not len(free):
                raise InputError(
                    "every row is labelled, pending or skipped. Release some, or extend the pool."
                )
            with failures_worded(sitting.settings.strategy, pool.path):
                selection = learning.ready_to_choose()
                batch = draw(
                    selection,
                    int(n),
                    sitting.settings.holdout,
                    free,
                    pending=sitting.pool_rows(sitting.rows_at("pending", held_out=False)),
                    held_out=sitting.held_out_on_offer(),
                    rng=stream(sitting.settings.seed, "held out", number),
                )
            selection.tell_the_user()
            # The file appears only once the log knows of it. The next command mends a kill between.
            staged = path.absolute().with_name(f".albench-{number}-{path.name}")
            write_batch(pool, staged, batch.rows, pool.label_name, guard=True)
            sitting.hand_out(batch, path.absolute(), staged)
        with suppress(FileNotFoundError):
            staged.replace(path)
        if len(batch.rows) < n:
            _log.warning(
                "only %d rows were free, so all of them are in this batch", len(batch.rows)
            )
        _log.info(
            "Wrote batch %d, of %s, to %s. Fill in its %s, and add the file.",
            *(number, counted(len(batch.rows), "row"), path),
            f"column {pool.label_name}" if pool.table.has_header else "empty column",
        )
        return frames.batch_frame(pool, batch.rows)

    def add(
        self,
        *files: Any,
        correct: bool = False,
        new_classes: Sequence[Any] | str = (),
        outside: bool = False,
        encoding: str | None = None,
        delimiter: str | None = None,
    ) -> dict[str, int]:
        """Take labels in: all that the files hold or, if any is refused, none.

        Args:
            *files: Filled batches, exports of Label Studio or doccano, other labelled rows, or data
                frames. A row marked ``?`` or ``skip`` is held back, and an empty one stays pending.
            correct: Whether a label replaces a different one that the row has.
            new_classes: Classes to allow from now on.
            outside: Whether to take labelled rows that are neither in the pool nor in a batch.
            encoding, delimiter: Those of the files, if they were saved unlike the pool.

        Returns:
            How many rows were ``answered``, ``corrected`` and ``skipped``; how many answers were
            ``known`` already, or ``outdated`` by a correction; and how many rows are ``pending``.
        """
        sources = _sources(list(files))
        if not sources and not new_classes:
            raise InputError("name a file of labels to add.")
        further = class_names(new_classes) if new_classes else []
        reading = ReadOptions(encoding=encoding, delimiter=delimiter).given()
        with self._sitting(sources, further, correct, reading) as sitting:
            counts = _add(sitting, correct, outside) + sitting.own_news
            sitting.labels()  # It refuses labels that no later step could use.
        kinds = ("answered", "corrected", "skipped", "known", "outdated")
        return {kind: counts[kind] for kind in kinds} | {
            "pending": len(sitting.history.at("pending"))
        }

    def release(self, batch: int | None = None, *, skipped: bool = False) -> int:
        """Let rows be handed out again. A label that still comes for one of them is taken.

        Args:
            batch: The number of a batch, from 1. By default, all batches.
            skipped: Whether to release the skipped rows, and not the pending ones.

        Returns:
            How many rows were released.
        """
        with self._sitting() as sitting:
            history = sitting.history
            if batch is not None and not 1 <= batch <= len(history.batches):
                raise InputError(f"there is no batch {batch}: {len(history.batches)} were written.")
            items = [
                item
                for item in history.at("skipped" if skipped else "pending")
                if batch is None or history.items[item].asked == history.batches[batch - 1].step
            ]
            if items:
                sitting.begin("release")
                sitting.record_items("released", items)
        return len(items)

    def change(
        self,
        *,
        pool: StrPath | None = None,
        holdout: float | None = None,
        strategy: str | None = None,
        model: str | None = None,
        metric: str | None = None,
        classes: str | Sequence[Any] | None = None,
        **reading: Any,
    ) -> None:
        """Change some options from now on. They mean what they do in `new`.

        Args:
            pool: Where the pool is, if it has been moved or renamed.
            holdout, strategy, model, metric, classes: The new values.
            **reading: How the pool is read, such as ``encoding``, but not its ``target`` or
                ``task``. The columns of ``drop`` and ``text`` join those named before.
        """
        given = {"holdout": holdout, "strategy": strategy, "model": model, "metric": metric}
        changes: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        if pool is not None:
            changes["pool"] = places_of(Path(pool), self.folder)
        if classes is not None:
            changes["classes"] = class_names(classes)
        reading = checked_options(reading).given()
        if {"target", "task"} & reading.keys():
            raise InputError("a campaign keeps its target and its task. Start a new one.")
        if not changes and not reading:
            raise InputError("name an option to change, such as --holdout or --pool.")
        with campaign_log.opened(self.folder) as log:
            old = Settings(**log.settings())
            for name in reading.keys() & {"drop", "text"}:
                reading[name] = [*listed(old.reading.get(name)), *listed(reading[name])]
            if reading:
                changes["reading"] = old.reading | reading
            settings = dataclasses.replace(old, **changes)
            components_of(settings, self.folder, self._jobs)
            sitting = Sitting(log, settings, self._pool(settings, []))
            given_labels = {item.label for item in sitting.history.items if item.label is not None}
            if classes is not None and (others := given_labels - set(changes["classes"])):
                raise InputError(
                    f"--classes lacks labels that rows have: {listing(sorted(others))}. Name them "
                    "too, or first replace them with add --correct."
                )
            sitting.labels()  # It refuses options under which no later step could read them.
            log.add_settings(sitting.begin("change").step, changes)
        tell_notes(sitting.pool)

    def status(self) -> Status:
        """Say how far the campaign has come, and write that to ``status.html`` in its folder.

        Returns:
            A dict with the counts ``labeled``, ``pending`` and ``skipped``; the ``metric``; its
            ``estimate`` on the unlabelled rows, with a 95% interval from ``low`` to ``high``, all
            None while too few rows are held out; and ``classes``, ``curve``, ``rules`` and more.
        """
        learning = self._learning_now()
        with failures_worded("the status", learning.pool.path):
            status = learning.status()
        with whole_or_nothing(self.folder / PAGE) as scratch:
            scratch.write_text(status_page(self.folder.name, status), encoding="utf-8")
        return status

    def export(
        self, out: StrPath | None = None, *, all_labels: bool = False, force: bool = False
    ) -> Any:
        """Give every row of the pool its label, or else the model's prediction.

        Args:
            out: A ``.csv``, ``.xlsx``, ``.jsonl``, ``.json`` or ``.parquet`` file to write.
            all_labels: Whether the model learns from the held-out rows too. It is then usually a
                little better than the one that `status` scores.
            force: Whether to replace a file that is no earlier export, or has been edited since.

        Returns:
            A data frame of the pool's N rows, with ``label``, ``predicted`` and ``confidence``.
        """
        return frames.frame_of(self._export(out, all_labels, force)[1])

    def _export(self, out: StrPath | None, all_labels: bool, force: bool) -> tuple[Learning, Any]:
        learning = self._learning_now()
        if out is not None:
            self._check_output(learning.pool, Path(out), own_format=False)
            history = learning.sitting.history
            if Path(out).exists() and not force and not history.has_exported(_digest(Path(out))):
                raise InputError(
                    f"{out} exists, and is no export of this campaign or has been edited since. "
                    "Choose another --out, or pass --force."
                )
        with failures_worded("the export", learning.pool.path):
            sheet = learning.everything(all_labels)
        if out is not None:
            self._write(learning, Path(out), sheet)
        return learning, sheet

    def _write(self, learning: Learning, out: Path, sheet: NamedColumns) -> None:
        """The log keeps the file's digest, which later shows whether anybody has worked in it."""
        learning.write(out, sheet)
        with campaign_log.opened(self.folder) as log:
            log.add_step("export", written=_digest(out))

    def doubts(self) -> Any:
        """The labels that the model doubts, each judged by a model that did not learn from it.

        Returns:
            A data frame of those rows with ``label`` and ``predicted``, the most doubtful first.
            Mend its labels, and pass it to `add` with ``correct=True``.
        """
        return frames.frame_of(self._learning_now().doubts())

    def model(self, *, all_labels: bool = False) -> CampaignModel:
        """The fitted model, for new rows.

        Args:
            all_labels: Whether it learns from the held-out rows too.

        Returns:
            An object with ``predict(rows)`` and, for classes, ``predict_proba(rows)`` and
            ``classes_``. The rows are a file, a data frame or an array, with the pool's columns.
        """
        return CampaignModel(self._learning_now(), all_labels)

    @contextmanager
    def _sitting(
        self,
        sources: Sequence[Any] = (),
        new_classes: Sequence[str] = (),
        correct: bool = False,
        reading: dict[str, Any] | None = None,
    ) -> Iterator[Sitting]:
        """The campaign, locked, with the labels that have been typed into the pool taken in."""
        with campaign_log.opened(self.folder) as log:
            settings = Settings(**log.settings())
            if new_classes:
                if settings.classes is None:
                    raise InputError("this campaign has no list of classes, and takes any label.")
                keep_case = settings.options.label_case == "keep"
                settings.classes = with_classes(settings.classes, new_classes, keep_case)
                log.add_settings(log.add_step("change").step, {"classes": settings.classes})
            sitting = Sitting(log, settings, self._pool(settings, sources, reading))
            _finish_last_batch(sitting.history)
            sitting.take_own_labels(correct and any(map(sitting.pool.is_own_file, sources)))
            yield sitting
        tell_notes(sitting.pool)

    def _pool(
        self, settings: Settings, sources: Sequence[Any], reading: dict[str, Any] | None = None
    ) -> Pool:
        advice = f"Say where it is with: albench campaign change {self.folder.name} --pool FILE"
        path = found_at(settings.pool, self.folder, advice)
        return Pool(
            path,
            sources,
            settings.options,
            settings.id,
            settings.classes,
            target_is_settled=True,
            label_options=reading,
        )

    def _learning(self, sitting: Sitting) -> Learning:
        return Learning(sitting, components_of(sitting.settings, self.folder, self._jobs))

    def _learning_now(self) -> Learning:
        """Models are fitted after the lock is given back, so that other commands need not wait."""
        with self._sitting() as sitting:
            pass
        return self._learning(sitting)

    def _check_output(self, pool: Pool, out: Path, own_format: bool = True) -> None:
        check_output(pool.path, out, [self.folder / campaign_log.FILE_NAME], own_format)


def _add(sitting: Sitting, correct: bool, outside: bool) -> Counter[str]:
    """Log the labels of the files that the pool was opened with."""
    pool, digests, answers = sitting.pool, [], []
    known = Counter[str]()
    for file in pool.files:
        digest = _digest(file.path) if file.path else None
        if digest and not correct and sitting.history.has_read(digest):
            known["known"] += len(pool.labels_in(file)[1])
        elif not pool.is_own_file(file.path):
            digests += listed(digest)
            answers.append(sitting.answers_in(file, outside))
    if not answers:
        return known
    pool.refuse_empty(answers)
    news = [digest for digest in digests if not sitting.history.has_read(digest)]
    return known + sitting.take(answers, correct, "add", **({"digests": news} if news else {}))


def _finish_last_batch(history: History) -> None:
    for batch in history.batches[-1:]:
        staged, out = Path(batch.details["staged"]), Path(batch.details["file"])
        if staged.exists() and (not out.exists() or history.has_read(_digest(out))):
            with suppress(FileNotFoundError):
                staged.replace(out)
                _log.info("Batch %d was interrupted, and is now in %s.", len(history.batches), out)


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _sources(given: Any) -> list[Any]:
    """Paths, and tables in place of data frames."""
    flat = [one for part in _several(given) for one in _several(part)]
    return [
        Path(one) if isinstance(one, str | os.PathLike) else frames.table_of(one) for one in flat
    ]


def _digest(path: Path) -> str:
    if path.is_dir():
        return ""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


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


def export_with_doubts(
    campaign: Campaign, out: Path, doubts: Path | None, all_labels: bool, force: bool
) -> list[str]:
    """`Campaign.export` for the command line. Returns a line for each doubted label."""
    if doubts is not None and doubts.exists() and not force:
        with campaign_log.opened(campaign.folder) as log:
            history, digest = History(log.steps(), 0, []), _digest(doubts)
        if not history.has_exported(digest) and not history.has_read(digest):
            raise InputError(f"{doubts} exists. Choose another file for --doubts, or pass --force.")
    if doubts is not None and doubts.resolve() == out.resolve():
        raise InputError("--doubts and --out name the same file. Choose another.")
    learning, _ = campaign._export(out, all_labels, force)
    sheet = learning.doubts()
    if doubts is not None:
        campaign._check_output(learning.pool, doubts, own_format=False)
        campaign._write(learning, doubts, sheet)
    return learning.in_words(sheet)
