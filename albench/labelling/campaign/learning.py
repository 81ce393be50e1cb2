"""A campaign's strategy and model, set to work on its pool and its labels."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from albench.contracts.arrays import Floats, Ints
from albench.contracts.capabilities import unmet
from albench.contracts.component import Component
from albench.contracts.errors import InputError
from albench.contracts.metric import Metric
from albench.contracts.model import Classifier, Model
from albench.contracts.sample import Sample
from albench.contracts.stopping import StoppingRule
from albench.contracts.target import Labels
from albench.data.encoding.columns import Encoded
from albench.data.formats.options import ReadOptions
from albench.data.reading import name_of, summary
from albench.labelling.campaign.machines import MachineAnswer, machine_answers
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.settings import RECALL, Settings, found_at
from albench.labelling.files.new_rows import NewRowReader
from albench.labelling.learner import Learner, learner_on
from albench.labelling.method import Method
from albench.labelling.prepared import PreparedPool
from albench.labelling.stacked import StackedModel, labels_for_the_rest, learn_weights
from albench.planning.traits import traits_of
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins
from albench.targets import BUILT_IN
from albench.targets.stacking import MachineLabels, Stacking, stacking_for

if TYPE_CHECKING:
    from albench.labelling.trained import TrainedModel

_CHUNK_CELLS = 20_000_000

_log = logging.getLogger("albench")


@dataclass
class CampaignComponents:
    method: Method
    metric: Metric
    rules: dict[str, StoppingRule]


def components_of(
    settings: Settings, folder: Path, jobs: int, default_model: str | None = None
) -> CampaignComponents:
    """What the settings name, built and checked against one another.

    Args:
        default_model: As for `Method`. Stored settings that name no model mean the task's own.
    """
    method = Method(
        strategy=settings.strategy,
        model=settings.model,
        default_model=default_model,
        aggregator=settings.aggregator,
        scale=settings.scale,
        seed=settings.seed,
        jobs=jobs,
        plugins=[_plugin_at(places, folder) for places in settings.plugins],
        task=settings.task,
    )
    metric = method.build("metric", settings.metric)
    if settings.metric == RECALL and settings.relevant is None:
        raise InputError("recall is the metric of a search. Name the class sought with --relevant.")
    if settings.max_error is not None and method.registry.task(settings.task).target.is_numeric:
        raise InputError("--max-error counts wrong labels, so it needs classes, and not numbers.")
    if not metric.judges_model and settings.metric != RECALL:
        raise InputError(f"{settings.metric} does not score a model. Choose another --metric.")
    rules = {spec: method.build("stopping rule", spec) for spec in settings.stop}
    return CampaignComponents(method, metric, rules)


def options_of(settings: Settings, folder: Path) -> ReadOptions:
    """The reading options. Plugins are loaded only if the task is one of theirs."""
    if settings.task in BUILT_IN:
        return settings.options
    registry = load_plugins([_plugin_at(places, folder) for places in settings.plugins])
    return replace(settings.options, task=registry.task(settings.task))


def _plugin_at(places: list[str], folder: Path) -> Path:
    """The file that was named, if it is still there. Another project's may have its name."""
    if not (paths := found_at(places, folder)):
        raise InputError(f"{places[-1]} is no longer there. Put that plugin back.")
    return paths[0] if folder.resolve() in paths[0].parents else paths[-1]


class Learning:
    """The pool's features and labels, from which learners and models are made.

    Args:
        earlier: One whose pool had the same rows, read in the same way. Its features are reused.

    Attributes:
        y: The label of each row of `Pool.whole`, held out or not, or a gap.
        aggregated: The annotators' votes and skills, if any annotator has a name.
        machines: Each machine's labels for the same rows, by its name.
        relevant: In a search, the class that is sought.
    """

    def __init__(
        self,
        campaign: OpenCampaign,
        components: CampaignComponents,
        earlier: "Learning | None" = None,
    ) -> None:
        self.campaign, self.components, self.method = campaign, components, components.method
        self.aggregated = None
        if campaign.history.annotators:
            self.aggregated = campaign.aggregated(self.method.new_aggregator())
        settled = None if self.aggregated is None else self.aggregated.labels
        pool, answers = campaign.pool, machine_answers(campaign)
        size, nothing = len(pool.whole), MachineAnswer(None)
        by_row = [one.get(row, nothing) for one in answers.values() for row in range(size)]
        y, self.target, self.relevant = campaign.labels(settled, [one.label for one in by_row])
        self.y, *theirs = (
            self.target.take(y, slice(at, at + size)) for at in range(0, y.shape[0], size)
        )
        confidence = np.array([one.confidence for one in by_row], float).reshape(-1, size)
        self.machines = dict(zip(answers, map(MachineLabels, theirs, confidence), strict=True))
        self._stackings: dict[bytes, Stacking] = {}
        if earlier is not None:
            self._features: Encoded = earlier._features
            self.prepared = earlier.prepared
            pool.notes.clear()
            return
        self._features = pool.features(encoder_builder(self.method.registry))
        if campaign.history.batches:
            # Warnings about the features are shown at the start only.
            pool.notes[:] = [one for one in pool.notes if one not in pool.feature_notes]
        pool.log_warnings()

    def describe(self) -> None:
        pool, features = self.campaign.pool, self._features.features
        column = None if pool.tag_columns else pool.label_name
        _log.info("%s", summary(name_of(pool.path), features, column, self.y, self.target))

    def text_columns(self) -> list[str]:
        """The names of the columns that the model reads as free text."""
        encoders, names = self._features.encoders, self._features.row_encoder.columns or []
        return [str(names[at]) for at, one in encoders.items() if one.encoder.reads == "text"]

    @cached_property
    def prepared(self) -> PreparedPool:
        return PreparedPool(self._features, self.method.scale, self.method.seed)

    def learner(self, withheld: Ints) -> Learner:
        """The learner as the strategy may know it, to which held-out rows look like free ones.

        Args:
            withheld: Further rows that it must not offer.
        """
        campaign, training = self.campaign, self.training_rows()
        target = self.target
        y = target.put(target.gaps(len(self.prepared)), training, target.take(self.y, training))
        outside = np.arange(len(campaign.pool.table), len(campaign.pool.whole))
        skipped = np.setdiff1d(
            np.concatenate([campaign.rows_at("skipped"), outside, withheld]), training
        )
        pending = campaign.pool_rows(campaign.rows_at("pending", held_out=False))
        queried = self.method.new_query_model(len(self.prepared))
        model = self.new_model(training, self.method.new_strategy(), model=queried)
        return learner_on(
            self.prepared, self.method, y, target, self.relevant, skipped, pending, model
        )

    def training_rows(self, all_labels: bool = False) -> Ints:
        return self.campaign.rows_at("labelled", held_out=None if all_labels else False)

    def sample(self, rows: Ints) -> Sample:
        return self.prepared.sample(rows, self.target.take(self.y, rows), self.target)

    def fit(self, rows: Ints) -> Classifier:
        """The model of these rows' labels and of the machines'. It predicts rows of the pool."""
        model, sample = self.new_model(rows), self.sample(rows)
        if isinstance(model, StackedModel) and not sample.enough_to_fit:
            return model.fit(sample, None)
        return self.prepared.fit(model, sample)

    def predict(self, model: Classifier, rows: Ints) -> tuple[Labels, Floats]:
        """The label and the confidence for some rows, in parts so that memory stays small."""
        parts = -(-len(rows) * max(1, self.target.n_outputs) // _CHUNK_CELLS)
        labels, confidences = [], []
        for part in np.array_split(rows, parts):
            predictions = self.prepared.predictions(model, part)
            labels.append(predictions.labels)
            confidences.append(self.target.confidence(predictions))
        return self.target.join(labels), np.concatenate(confidences)

    def new_model(self, rows: Ints, *readers: Component, model: Model | None = None) -> Model:
        """The campaign's model, stacked with the machines' labels by weights learnt on these rows.

        Args:
            readers: Components that will read it. If they need more of it than predictions, such
                as its weights, the model is not stacked.
            model: One that takes the place of the campaign's own.
        """
        model, stacking = model or self.method.new_model(), stacking_for(self.target)
        if stacking is None or not self._stacked_machines:
            return model
        if (key := rows.tobytes()) not in self._stackings:
            self._stackings[key] = weights = stacking(self.target, self._stacked_machines)
            learn_weights(self.prepared, self.method.new_model, weights, self.sample(rows))
        stacked = StackedModel(model, self._stackings[key])
        needs = [need for one in readers for need in traits_of(one).needs]
        return model if unmet(needs, stacked.offers) else stacked

    @cached_property
    def _stacked_machines(self) -> list[MachineLabels]:
        machines = [one for one in self.machines.values() if self.target.known(one.labels).any()]
        if not machines:
            return []
        model = self.method.new_model()
        return machines + labels_for_the_rest(self.prepared, model, machines, self.target)

    def new_row_reader(self) -> NewRowReader:
        return NewRowReader.of(self.campaign.pool, self._features)

    def trained_model(self, all_labels: bool) -> "TrainedModel":
        from albench.labelling.trained import trained_model

        sample = self.sample(self.training_rows(all_labels))
        if self.machines:
            _log.warning(
                "new rows have no machine's label, so this model learns from people's labels "
                "alone. The score in the status is not its score"
            )
        return trained_model(self.prepared, self.method.new_model(), sample, self.new_row_reader())
