"""A campaign's strategy and model, set to work on its pool and its labels."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from albench.api.labelling import tell_notes
from albench.api.selection import Request
from albench.contracts.arrays import Floats, Ints
from albench.contracts.errors import InputError
from albench.contracts.metric import Metric
from albench.contracts.model import Classifier, Constant, Predictions
from albench.contracts.originals import link, take
from albench.contracts.stopping import StoppingRule
from albench.contracts.target import Labels
from albench.data.formats.files import about, read_table
from albench.data.formats.table import ROW_COLUMN
from albench.data.preparation import Preparation
from albench.data.reading import name_of, summary
from albench.labelling.campaign import predicting
from albench.labelling.campaign.judging import RECALL, Judge, Status
from albench.labelling.campaign.settings import Settings, found_at
from albench.labelling.campaign.sitting import Sitting
from albench.labelling.files import frames
from albench.labelling.files.extension import with_rows_of
from albench.labelling.files.label_files import LabelFile
from albench.labelling.files.writing import (
    NamedColumns,
    columns_of,
    whole_or_nothing,
    write_columns,
)
from albench.labelling.selection import PartlyLabelled, Selection
from albench.registry.encoders import encoder_builder

#: The rules that are consulted unless others are named, as far as they apply.
_USUAL_RULES = ("stable_predictions", "confidence", "divergence")
_ADDED = ("label", "predicted", "confidence")

_log = logging.getLogger("albench")


@dataclass
class Components:
    request: Request
    metric: Metric
    rules: dict[str, StoppingRule]


def components_of(settings: Settings, folder: Path, jobs: int) -> Components:
    """What the settings name, built and checked against one another."""
    plugins = [found_at(one, folder, "Put that plugin back.") for one in settings.plugins]
    request = Request(
        1, settings.strategy, settings.model, settings.scale, settings.seed, jobs, None, plugins,
        settings.task,
    )  # fmt: skip
    metric = request.build("metric", settings.metric)
    if settings.metric == RECALL and settings.relevant is None:
        raise InputError("recall is the metric of a search. Name the class sought with --relevant.")
    if not metric.judges_model and settings.metric != RECALL:
        raise InputError(f"{settings.metric} does not score a model. Choose another --metric.")
    rules = {spec: request.build("stopping rule", spec) for spec in settings.stop}
    # In a search the model is sure of most rows long before the relevant ones are found.
    for spec in _USUAL_RULES if not rules and settings.relevant is None else ():
        with suppress(InputError):
            rules[spec] = request.build("stopping rule", spec)
    return Components(request, metric, rules)


class Learning:
    """Reads the pool's features, and starts the loop on them."""

    def __init__(self, sitting: Sitting, components: Components) -> None:
        self.sitting, self.pool, self._components = sitting, sitting.pool, components
        self.y, self.target, self._relevant = sitting.labels()
        self.build_encoder = encoder_builder(components.request.registry)
        self._features = self.pool.features(self.build_encoder)
        if sitting.history.steps[-1].command != "new" and len(sitting.history.batches):
            # What was said of the features at the start need not be said in every round.
            self.pool.notes[:] = [
                one for one in self.pool.notes if one not in self.pool.feature_notes
            ]
        tell_notes(self.pool)

    def describe(self) -> None:
        pool, features = self.pool, self._features.features
        _log.info("%s", summary(name_of(pool.path), features, pool.label_name, self.y, self.target))

    def _start(self, known: Ints) -> Selection:
        y = np.full_like(self.y, self.target.gap)
        y[known] = self.y[known]
        rows = PartlyLabelled(
            self._features.features, self._features.given, y, self.target, self._relevant
        )
        return self._components.request.start(rows)

    @cached_property
    def selection(self) -> Selection:
        """The loop before any label."""
        return self._start(np.empty(0, np.intp))

    def ready_to_choose(self) -> Selection:
        """The loop as the strategy may know it: without the labels that are held out."""
        training = self.sitting.rows_at("labelled", held_out=False)
        selection = self._start(training)
        outside = np.arange(len(self.pool.table), len(self.pool.whole))
        selection.hold(np.setdiff1d(np.append(self.sitting.rows_at("skipped"), outside), training))
        return selection

    def status(self) -> Status:
        parts, settings = self._components, self.sitting.settings
        judge = Judge(
            self.sitting, self.selection, self.y, settings.metric, parts.metric, parts.rules
        )
        return judge.status(parts.request.name, parts.request.model_name)

    def fitted(self, all_labels: bool) -> Classifier:
        rows = self.sitting.rows_at("labelled", held_out=None if all_labels else False)
        return self.selection.fit(rows, self.y[rows])

    def everything(self, all_labels: bool) -> NamedColumns:
        """The pool's rows, each with its label or else its prediction."""
        size, model = len(self.pool.table), self.fitted(all_labels)
        y = self.y[:size]
        predicted, confidence = np.full_like(y, self.target.gap), np.full(size, np.nan)
        rows = np.flatnonzero(~self.target.known(y))
        if isinstance(model, Constant):
            _log.warning(
                "nothing is predicted: a model needs %s, or more labels", self.target.enough
            )
        else:
            predicted[rows], confidence[rows] = predicting.predict(self.selection, model, rows)
        added = (
            self._column(y),
            self._column(predicted),
            pa.array(confidence.round(4), from_pandas=True),
        )
        return self._with(np.arange(size), dict(zip(_ADDED, added, strict=True)))

    def doubts(self) -> NamedColumns:
        rows = self.sitting.rows_at("labelled")
        found = predicting.doubts(self.selection, rows, self.y[rows])
        added = {
            self.pool.label_name: self._column(self.y[found.rows]),
            "predicted": self._column(found.predicted),
        }
        sheet = self._with(found.rows, added)
        return sheet if sheet[0][0] == ROW_COLUMN else [(ROW_COLUMN, pa.array(found.rows)), *sheet]

    def in_words(self, doubts: NamedColumns) -> list[str]:
        """A line for each row of `doubts`."""
        table, identity = self.pool.whole, self.pool.identity
        rows, labels, predicted = (doubts[at][1].to_pylist() for at in (0, -2, -1))
        lines = []
        for row, *answers in zip(rows, labels, predicted, strict=True):
            name = table.place(row) if row < len(self.pool.table) else "a row outside the pool"
            if identity is not None:
                name = f"{table.names[identity]} {table.column(identity)[row].as_py()}"
            label, guess = (f"{one:.4g}" if isinstance(one, float) else one for one in answers)
            lines.append(f"{name} is labelled {label}, and predicted {guess}")
        return lines

    def _column(self, y: Labels) -> Any:
        """Encoded labels as the user writes them, with nulls for gaps."""
        known = self.target.known(y)
        values = pa.array(
            self.target.decode(y[known]).tolist(), None if known.any() else pa.string()
        )
        return values.take(pa.array(np.cumsum(known) - 1, mask=~known))

    def _with(self, rows: Ints, added: dict[str, Any]) -> NamedColumns:
        """The pool's cells, and further columns that take the place of its own column of labels.

        A feature that has the name of a further column is kept, and renamed.
        """
        pool = self.pool
        own = [
            (f"{name} (pool)" if name in added else name, cells)
            for name, cells in columns_of(pool, rows)
            if pool.target is None or name != pool.target_name
        ]
        numbers = [] if pool.table.matrix is None else [(ROW_COLUMN, pa.array(rows))]
        return [*numbers, *own, *added.items()]

    def write(self, out: Path, sheet: NamedColumns) -> None:
        with whole_or_nothing(out) as scratch:
            write_columns(self.pool, scratch, sheet)


class CampaignModel:
    """A campaign's model, which takes rows in the form of the pool's.

    Each call reads the rows together with the pool, so that both are prepared alike. So pass many
    rows at once.

    Attributes:
        classes_: The label for each column of `predict_proba`, (K,).
    """

    def __init__(self, learning: Learning, all_labels: bool) -> None:
        self._learning, self._model = learning, learning.fitted(all_labels)
        if isinstance(self._model, Constant):
            raise InputError(f"there is no model yet: it needs {learning.target.enough}, or more.")
        self.classes_ = learning.target.decode(np.arange(len(learning.target.classes)))

    def predict(self, rows: Any) -> Any:
        """Predict the labels of new rows.

        Args:
            rows: n rows with the pool's columns: a file, a data frame, an array or a list of texts.

        Returns:
            The class or number for each, (n,).

        Raises:
            InputError: If the rows cannot be read as the pool's are.
        """
        return self._learning.target.decode(self._predictions(rows).labels)

    def predict_proba(self, rows: Any) -> Floats:
        """Predict the probabilities of the classes.

        Args:
            rows: n rows, as for `predict`.

        Returns:
            An array (n, K), with columns in the order of ``classes_``.

        Raises:
            InputError: If the model gives no probabilities, or the rows cannot be read.
        """
        if "probabilities" not in self._model.offers:
            raise InputError("this model gives no probabilities. Use predict.")
        return np.array(self._predictions(rows).proba)

    def _predictions(self, rows: Any) -> Predictions:
        learning, pool = self._learning, self._learning.pool
        in_file = isinstance(rows, str | os.PathLike)
        name = Path(rows if in_file else "the rows")
        table = read_table(name, pool.options) if in_file else frames.table_of(rows, pool)
        with about(name):
            file, optional = LabelFile(str(name), table, pool.table), {*pool.ignored, pool.target}
            both = with_rows_of(pool.whole, file, np.arange(len(table)), optional)
        features, new = (
            pool.features(learning.build_encoder, both),
            np.arange(len(pool.whole), len(both)),
        )
        old = take(features.features, learning.selection.order)
        preparation = Preparation(old, learning.sitting.settings.scale)
        X = preparation.apply(take(features.features, new))
        if X.shape[1] != self._model.sample.X.shape[1]:
            raise InputError(f"{name}: a column holds another kind of value than the pool's does.")
        return self._model.predictions(link(X, features.given, new))
