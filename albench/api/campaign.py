"""A labelling campaign, from its first batch to its export."""

import logging
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from albench import defaults
from albench.contracts.errors import InputError
from albench.data.formats.options import checked_options
from albench.labelling.campaign import batches, exporting, opening
from albench.labelling.campaign import log as campaign_log
from albench.labelling.campaign.certificate import keep_certificate
from albench.labelling.campaign.goals import goal_of
from albench.labelling.campaign.learning import Learning, components_of
from albench.labelling.campaign.predicting import predicted_rows
from albench.labelling.campaign.ris import is_ris
from albench.labelling.campaign.settings import RECALL, Settings, places_of
from albench.labelling.campaign.status import Status, StatusBuilder
from albench.labelling.campaign.suggesting import suggest
from albench.labelling.campaign.undoing import undo
from albench.labelling.files import frames
from albench.labelling.files.label_files import SUGGESTION
from albench.labelling.files.vocabulary import class_names
from albench.labelling.files.writing import check_output, whole_or_nothing
from albench.labelling.method import check_count, failures_worded
from albench.registry.plugins import load_plugins
from albench.report.campaign import status_page

if TYPE_CHECKING:
    from albench.labelling.trained import TrainedModel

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
        aggregator: str | None = None,
        metric: str | None = None,
        holdout: float = defaults.HOLDOUT,
        relevant: Any = None,
        max_error: float | None = None,
        recall: float | None = None,
        confidence: float = defaults.CONFIDENCE,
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
            classes: The only labels or tags allowed.
            labeled: Files or data frames of rows that have labels already.
            strategy: A spec. By default it is ``auto``, or ``relevance`` in a search.
            model: A spec. By default it is ``auto``, or ``regularised_logistic`` in a search.
            aggregator: A spec. It settles the rows on which annotators disagree.
            metric: What `status` estimates: by default ``accuracy``, ``mae`` in regression,
                ``micro_f1`` for tags, and ``recall`` in a search.
            holdout: The share of each batch that is drawn at random, for that estimate.
            relevant: The class that is sought. It makes the campaign a search.
            max_error: A goal. The campaign ends when, with the model's labels for the other rows,
                at most this share of the pool has a label unlike the one that people would give.
                With tags, a row is wrong if any tag is wrong or missing.
            recall: A search's goal. It ends when at least this share of the relevant rows is found.
            confidence: The probability with which the goal holds.
            stop: Stopping rules for `status` to consult.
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
        target = load_plugins(_several(plugins)).task(options.task).target
        in_file = isinstance(pool, str | os.PathLike)
        path = Path(pool) if in_file else folder / frames.file_name(pool)
        settings = Settings(
            pool=places_of(path, folder),
            reading=options.given(),
            strategy=strategy or (defaults.STRATEGY if relevant is None else defaults.SEARCHER),
            metric=metric or (RECALL if relevant is not None else target.campaign_metric),
            id=id,
            classes=None if classes is None else class_names(classes),
            relevant=None if relevant is None else str(relevant),
            model=model,
            aggregator=aggregator,
            stop=_several(stop),
            holdout=holdout,
            max_error=max_error,
            recall=recall,
            confidence=confidence,
            scale=scale,
            seed=seed,
            plugins=[places_of(Path(one), folder) for one in _several(plugins)],
        )
        opening.start(folder, settings, None if in_file else pool, _sources(labeled), jobs)
        if isinstance(pool, pd.DataFrame | pd.Series) and list(pool.index) != [*range(len(pool))]:
            _log.warning(
                "the pool's index is not kept. An export has the pool's order and is numbered from "
                "0, so give it that index with export.set_axis(pool.index) before joining the two"
            )
        return cls(folder, jobs)

    def next(
        self,
        n: int,
        out: StrPath | None = None,
        *,
        annotator: str | None = None,
        overlap: float = 0,
        suggestions: str | None = None,
        force: bool = False,
    ) -> Any:
        """Hand out a batch. Its rows are pending, and go to nobody else, until they come back.

        Args:
            n: How many rows.
            out: A ``.csv``, ``.xlsx``, ``.jsonl`` or ``.parquet`` file, or ``.json`` for Label
                Studio. By default it is ``batch-1`` and so on in the folder, in the pool's format.
            annotator: Who is to label it.
            overlap: The share of the batch that is rows which others have labelled, as far as there
                are any. Disputed rows come first. It needs an ``annotator``.
            suggestions: A machine whose labels to show, in the column ``albench_suggestion``. Rows
                that measure quality get none, and neither do some others.
            force: Whether to replace a file whose labels have not been added.

        Returns:
            The batch as a data frame of n rows, with an empty column for the labels, and the
            ``annotator``'s name in another. Once the campaign's goal is met it has no rows, and no
            file is written.
        """
        check_count("n", n, least=1)
        _check_overlap(overlap)
        if overlap and annotator is None:
            raise InputError(
                "--overlap needs --annotator, so that nobody gets their own rows back."
            )
        with opening.opened(self.folder) as campaign:
            path = batches.batch_path(
                campaign, self.folder, None if out is None else Path(out), force
            )
            components = components_of(campaign.settings, self.folder, self._jobs)
            learning = Learning(campaign, components)
            rows, shown = batches.hand_out(learning, int(n), path, annotator, overlap, suggestions)
        if len(rows):
            batches.put_in_place(campaign)
            batches.announce(campaign, path, asked_for=n)
        else:
            keep_certificate(self.folder, goal_of(learning))
            _log.info("The goal is met, so no rows are left to label, and no file was written.")
        batch = frames.batch_frame(campaign.pool, rows)
        if shown is not None:
            batch[SUGGESTION] = pd.Series(shown, dtype=object)
        if annotator is None or "annotator" in batch:
            return batch
        return batch.assign(annotator=annotator)

    def add(
        self,
        *files: Any,
        annotator: str | None = None,
        machine: str | None = None,
        correct: bool = False,
        new_classes: Sequence[Any] | str = (),
        outside: bool = False,
        dry_run: bool = False,
        **reading: Any,
    ) -> dict[str, int]:
        """Take labels in: all that the files hold or, if any is refused, none.

        An annotator's later answer for a row replaces their earlier one, and a disagreement between
        annotators is recorded. An answer that was added before changes nothing, so an old file may
        be added again at any time. Each row whose label is replaced, or stays though a file
        differs, is logged as a warning.

        Args:
            *files: Filled batches, exports of an annotation tool, other labelled rows, or data
                frames. A row marked ``?`` or ``skip`` is held back, and an empty one stays pending.
                With tags, a row that has none is marked ``none``, or has an empty list.
            annotator: Whose labels they are. By default a column ``annotator`` or the tool's own
                field says so, or else they are theirs to whom the batch was handed.
            machine: The name of the model whose labels they are, with a column ``confidence`` if it
                has one. They help the campaign's model, and never count as a person's.
            correct: Whether a label that differs from the row's is a correction, which outranks
                every answer. A ``?`` then withdraws the row's label.
            new_classes: Classes to allow from now on.
            outside: Whether to take labelled rows that are neither in the pool nor in a batch.
            dry_run: Whether only to say what would change.
            **reading: How the files are read, where they were saved unlike the pool: the options
                of `albench.read`, such as ``encoding``, ``delimiter``, ``sheet`` and ``target``.

        Returns:
            How many rows were ``answered``, ``corrected`` and ``skipped``; how many answers were
            ``known`` already, or ``outdated`` by a later one; and how many rows are now ``pending``
            and ``disputed``.
        """
        sources = _sources(list(files))
        if not sources and not new_classes:
            raise InputError("name a file of labels to add.")
        if machine is not None and (annotator is not None or correct or outside):
            raise InputError(
                "--machine cannot be combined with --annotator, --correct or --outside."
            )
        outcome = opening.add(
            self.folder,
            sources,
            reading,
            class_names(new_classes) if new_classes else [],
            correct=correct,
            outside=outside,
            dry_run=dry_run,
            annotator=annotator,
            machine=machine,
        )
        return outcome.report(every_row=dry_run)

    def serve(
        self,
        port: int | None = None,
        host: str = "127.0.0.1",
        *,
        overlap: float = 0,
        suggestions: str | None = None,
    ) -> None:
        """Serve a page on which people label one row at a time, until it is interrupted.

        It prints the address to open, and needs the extra ``serve``. Other commands and processes
        may use the campaign meanwhile.

        Args:
            port: The port, or 0 for any free one. By default it is 8750, if that is free.
            host: The address to listen on. With ``0.0.0.0`` other machines can connect.
            overlap: The share of each person's rows that is rows which others have labelled.
            suggestions: A machine whose labels to show, as in `next`.
        """
        _check_overlap(overlap)
        if port is not None and port not in range(2**16):
            raise InputError(f"a port is a number from 0 to 65535, not {port!r}.")
        if not (find_spec("starlette") and find_spec("uvicorn")):
            raise InputError(
                "the page needs Starlette and uvicorn. Install them with: pip install "
                "'albench[serve]'"
            )
        from albench.labelling.live.server import serving

        with (
            serving(self.folder, host, port, overlap, self._jobs, suggestions) as address,
            suppress(KeyboardInterrupt),
        ):
            print(f"Label at {address}\nEach label is saved at once. Ctrl-C stops.", flush=True)
            while True:
                time.sleep(1)

    def suggest(
        self,
        llm: str,
        url: str,
        *,
        instructions: str = "",
        max_rows: int = defaults.SUGGESTED_ROWS,
        machine: str | None = None,
    ) -> dict[str, int]:
        """Get a machine's labels from a language model. It needs the extra ``llm``.

        The features of each row are sent to ``url``, with the key in ``OPENAI_API_KEY`` if that is
        set. Each reply is kept at once, so that no row is asked about again after a failure.

        Args:
            llm: The model's name on the server.
            url: The address of a server with OpenAI's chat interface, up to its ``/v1``.
            instructions: What the labels mean. The list of classes is added to them.
            max_rows: The most rows to ask about in this call.
            machine: The name under which the labels are kept. By default it is ``llm``.

        Returns:
            How many rows were ``answered``; how many are ``unanswered``, since the reply was no
            label; and how many are ``left`` to ask about.
        """
        check_count("max_rows", max_rows, least=1)
        return suggest(self.folder, llm, url, instructions, max_rows, machine or llm)

    def undo(self) -> str:
        """Take back the last `next`, `add`, `release` or `change`. Repeat it to go further back.

        The answers of an `add` are saved in a file in the folder, from which they can be restored.

        Returns:
            A sentence that says what was taken back.
        """
        return undo(self.folder)

    def sync(
        self, label_studio: str, *, watch: bool = False, queue: int = defaults.QUEUE
    ) -> dict[str, Any]:
        """Take in the annotations of a Label Studio project, and top up its tasks.

        The first call creates the project. The token comes from ``LABEL_STUDIO_API_KEY``. It needs
        the extra ``labelstudio``. If it fails or is killed, the next call does what is left.

        Args:
            label_studio: The server's address, such as ``http://localhost:8080``.
            watch: Whether to go on until the goal is met, no row is left, or it is interrupted.
            queue: How many tasks to keep open.

        Returns:
            The address of the ``project``; how many annotations were ``answered``, ``skipped`` and
            ``deleted``; how many tasks were ``sent``, and are now ``open``; and ``done``, which
            says whether the goal is met.
        """
        check_count("queue", queue, least=1)
        if not find_spec("httpx2"):
            raise InputError(
                "sync needs httpx2. Install it with: pip install 'albench[labelstudio]'"
            )
        from albench.labelling.live.label_studio.syncing import sync

        return sync(self.folder, label_studio, watch, int(queue), self._jobs)

    def release(self, batch: int | None = None, *, skipped: bool = False) -> int:
        """Let rows be handed out again. A label that still comes for one of them is taken.

        Args:
            batch: The number of a batch, from 1. By default, all batches.
            skipped: Whether to release the skipped rows, and not the pending ones.

        Returns:
            How many rows were released.
        """
        with opening.opened(self.folder) as campaign:
            return batches.release(campaign, batch, skipped)

    def change(
        self,
        *,
        pool: StrPath | None = None,
        holdout: float | None = None,
        strategy: str | None = None,
        model: str | None = None,
        aggregator: str | None = None,
        metric: str | None = None,
        classes: str | Sequence[Any] | None = None,
        max_error: float | None = None,
        recall: float | None = None,
        confidence: float | None = None,
        **reading: Any,
    ) -> None:
        """Change some options from now on. They mean what they do in `new`.

        Args:
            pool: Where the pool is, if it has been moved or renamed.
            holdout, strategy, model, aggregator, metric, classes: The new values.
            max_error, recall, confidence: The goal.
            **reading: How the pool is read, such as ``encoding``, but not its ``target`` or
                ``task``. The columns of ``drop`` and ``text`` join those named before.
        """
        given = {"holdout": holdout, "strategy": strategy, "model": model, "metric": metric}
        given["aggregator"] = aggregator
        given |= {"max_error": max_error, "recall": recall, "confidence": confidence}
        changes: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        if pool is not None:
            changes["pool"] = places_of(Path(pool), self.folder)
        if classes is not None:
            changes["classes"] = class_names(classes)
        reading = {name: value for name, value in reading.items() if value not in (None, [], ())}
        if {"target", "task"} & reading.keys():
            raise InputError("a campaign keeps its target and its task. Start a new one.")
        if not changes and not reading:
            raise InputError("name an option to change, such as --holdout or --pool.")
        opening.change(self.folder, changes, reading, self._jobs)

    def status(self) -> Status:
        """Say how far the campaign has come, and write that to ``status.html`` in its folder.

        Returns:
            A dict with ``done``, which says whether the goal is met; ``advice`` on what to do next;
            the counts ``labeled``, ``pending`` and ``skipped``; the ``metric``; its
            ``estimate`` on the unlabelled rows, with a 95% interval from ``low`` to ``high``, all
            None while too few rows are held out; and ``classes``, ``curve``, ``rules`` and more.
        """
        learning = self._learning()
        with failures_worded("the status", learning.campaign.pool.path):
            status = StatusBuilder(learning).status(self.folder)
        if learning.campaign.log.is_kept:
            with whole_or_nothing(self.folder / PAGE) as scratch:
                scratch.write_text(status_page(self.folder.name, status), encoding="utf-8")
        return status

    def export(
        self, out: StrPath | None = None, *, all_labels: bool = False, force: bool = False
    ) -> Any:
        """Give every row of the pool its label, or else the model's prediction.

        Args:
            out: A ``.csv``, ``.xlsx``, ``.jsonl``, ``.json`` or ``.parquet`` file to write, or a
                ``.ris`` file for a reference manager.
            all_labels: Whether the model learns from the held-out rows too. It is then usually a
                little better than the one that `status` scores.
            force: Whether to replace a file that is no earlier export, or has been edited since.

        Returns:
            A data frame of the pool's N rows, with ``label``, ``predicted``, ``confidence`` and
            ``source`` (``person`` or ``model``), and any columns that hold notes.
        """
        learning = self._learning()
        if out is not None:
            exporting.check_path(learning.campaign, self.folder, Path(out), force)
        columns = exporting.all_rows(learning, all_labels)
        if out is not None:
            exporting.write(learning.campaign, self.folder, Path(out), columns)
        keep_certificate(self.folder, goal_of(learning))
        return frames.frame_of(columns)

    def predict(
        self,
        rows: Any,
        out: StrPath | None = None,
        *,
        all_labels: bool = False,
        force: bool = False,
    ) -> Any:
        """Label new rows with the model. The pool need not be at hand.

        Args:
            rows: A file, a folder of images, a data frame or an array of n rows, with the pool's
                features. Any further columns are ignored, with a warning.
            out: A ``.csv``, ``.xlsx``, ``.jsonl``, ``.json`` or ``.parquet`` file to write.
            all_labels: Whether the model learns from the held-out rows too.
            force: Whether to replace a file that albench did not write, or that has been edited.

        Returns:
            A data frame of those rows, with ``predicted`` and ``confidence``.
        """
        learning = self._learning_for_new_rows()
        if out is not None:
            if isinstance(rows, str | os.PathLike):
                check_output(Path(rows), Path(out), [], own_format=False)
            exporting.check_path(learning.campaign, self.folder, Path(out), force)
        columns = predicted_rows(learning, rows, all_labels)
        if out is not None:
            exporting.write(learning.campaign, self.folder, Path(out), columns)
        return frames.frame_of(columns)

    def doubts(self) -> Any:
        """The suspected errors among the labels, each judged by a model that did not learn from it.

        Returns:
            A data frame of those rows with ``label``, ``predicted`` and ``suspicion``: the disputed
            ones, and then the most suspect. Fix its labels, and pass it to `add` with
            ``correct=True``. Its rows then count as checked, and do not come back.
        """
        return frames.frame_of(exporting.suspected_errors(self._learning()))

    def model(self, *, all_labels: bool = False) -> "TrainedModel":
        """The fitted model, for new rows. Since those have no machine's label, it uses none.

        Args:
            all_labels: Whether it learns from the held-out rows too.

        Returns:
            A fitted scikit-learn estimator, which needs neither the pool nor the folder, and
            pickles. It takes a file, a data frame or an array, with the pool's columns.
        """
        return self._learning_for_new_rows().trained_model(all_labels)

    def _learning_for_new_rows(self) -> Learning:
        campaign = opening.opened_for_new_rows(self.folder)
        return Learning(campaign, components_of(campaign.settings, self.folder, self._jobs))

    def _learning(self) -> Learning:
        """Models are fitted after the lock is given back, so that other commands need not wait."""
        with opening.opened(self.folder, reads_only=True) as campaign:
            components = components_of(campaign.settings, self.folder, self._jobs)
        return Learning(campaign, components)


def _check_overlap(overlap: float) -> None:
    if isinstance(overlap, bool) or not 0 <= overlap <= 1:
        raise InputError(f"overlap is a share from 0 to 1, such as 0.2, not {overlap!r}.")


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _sources(given: Any) -> list[Any]:
    """Paths, and tables in place of data frames."""
    flat = [one for part in _several(given) for one in _several(part)]
    return [
        Path(one) if isinstance(one, str | os.PathLike) else frames.table_of(one) for one in flat
    ]


def export_with_suspects(
    campaign: Campaign, out: Path, suspects: Path | None, all_labels: bool, force: bool
) -> list[str]:
    """`Campaign.export` and `Campaign.doubts` from one reading. Returns a line for each suspect."""
    if suspects is not None and suspects.resolve() == out.resolve():
        raise InputError("--doubts and --out name the same file. Choose another.")
    if suspects is not None and is_ris(suspects):
        raise InputError("nobody can mend labels in a RIS file. Give --doubts a .csv file.")
    learning, folder = campaign._learning(), campaign.folder
    for path in filter(None, [out, suspects]):
        exporting.check_path(learning.campaign, folder, path, force)
    exporting.write(learning.campaign, folder, out, exporting.all_rows(learning, all_labels))
    keep_certificate(folder, goal_of(learning))
    suspected = exporting.suspected_errors(learning)
    if suspects is not None:
        exporting.write(learning.campaign, folder, suspects, suspected)
    return exporting.in_words(learning.campaign, suspected)
