"""A trained network's predictions."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from albench import Classifier, Floats, InputError, Matrix, Predictions, Sample
from albench_plugins.networks.inputs import Reader
from albench_plugins.networks.modules import OneMask
from albench_plugins.networks.outputs import Outputs, output_of
from albench_plugins.networks.running import repeatable

if TYPE_CHECKING:
    from albench_plugins.networks import Network

_CHUNK = 256


class FittedNetwork(Classifier):
    """It serves either task. Dropout is off, except in its samples."""

    def __init__(
        self,
        network: "Network",
        sample: Sample,
        module: torch.nn.Module,
        reader: Reader,
        outputs: Outputs,
    ) -> None:
        super().__init__(network, sample)
        self.module = module
        self._network, self._reader, self._outputs = network, reader, outputs

    def predict(self, X: Matrix) -> Any:
        return self.predictions(X).labels

    def predict_proba(self, X: Matrix) -> Floats:
        return self.predictions(X).proba

    def embed(self, X: Matrix) -> Matrix:
        return self.predictions(X).embeddings

    def predictions(self, X: Matrix, previous: Predictions | None = None) -> Predictions:
        return _OnePass(self, X)

    def forward(self, X: Matrix) -> tuple[Floats, Any]:
        """Probabilities or numbers, and the embeddings, which are None if no layer gives any."""
        seen: list[torch.Tensor] = []
        predicted, embedded = [], []
        hooks = self._listen(seen)
        try:
            with repeatable(self.sample.seed, self._network.device), torch.no_grad():
                for chunk in self._chunks(X):
                    predicted.append(self._outputs.predicted(output_of(self.module, chunk)))
                    embedded += [last.reshape(len(chunk), -1).cpu().numpy() for last in seen[-1:]]
                    seen.clear()
        finally:
            for hook in hooks:
                hook.remove()
        if np.isnan(whole := np.concatenate(predicted)).any():
            raise FloatingPointError("the network predicted NaN")
        return whole, np.concatenate(embedded) if embedded else None

    def _listen(self, seen: list[torch.Tensor]) -> list[Any]:
        if (name := self._network.embedding) is not None:
            layer = self.module.get_submodule(name)
            return [layer.register_forward_hook(lambda _, given, made: seen.append(made.clone()))]
        return [
            layer.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
            for layer in self.module.modules()
            if isinstance(layer, torch.nn.Linear)
        ]

    def predict_samples(self, X: Matrix) -> Floats:
        seeds = np.random.default_rng(self.sample.seed).integers(2**31, size=self._network.samples)
        parts = [
            [self._thinned(chunk, seed) for seed in seeds.tolist()] for chunk in self._chunks(X)
        ]
        return np.concatenate(parts, axis=1)

    def _thinned(self, chunk: torch.Tensor, seed: int) -> Floats:
        mask = OneMask()
        with repeatable(seed, self._network.device), torch.no_grad():
            with mask:
                outputs = output_of(self.module, chunk)
            if not mask.dropped:
                raise InputError("the network drops no unit, so it has no samples. Add nn.Dropout.")
            return self._outputs.predicted(outputs)

    def predict_variance(self, X: Matrix) -> Floats:
        if self.sample.n_classes:
            return super().predict_variance(X)
        return np.asarray(self.predict_samples(X).var(axis=0))

    def _chunks(self, X: Matrix) -> Iterator[torch.Tensor]:
        rows = self._reader.rows(X, self.sample)
        for start in range(0, X.shape[0], _CHUNK):
            yield self._reader.tensor(rows, slice(start, start + _CHUNK)).to(self._network.device)


class _OnePass(Predictions):
    """Labels, probabilities and embeddings all come from one pass over the rows."""

    classifier: FittedNetwork

    @cached_property
    def _passed(self) -> tuple[Floats, Any]:
        return self.classifier.forward(self.X)

    @cached_property
    def proba(self) -> Floats:
        if not self.classifier.sample.n_classes:
            return Classifier.predict_proba(self.classifier, self.X)
        proba: Floats = _read_only(self._passed[0])
        return proba

    @cached_property
    def labels(self) -> Any:
        predicted = self._passed[0]
        return _read_only(predicted.argmax(axis=1) if predicted.ndim == 2 else predicted)

    @cached_property
    def embeddings(self) -> Matrix:
        if self._passed[1] is None:
            raise InputError("the network has no linear layer. Name a layer with embedding=.")
        return _read_only(self._passed[1].astype(np.float64))


def _read_only(array: Any) -> Any:
    array.setflags(write=False)
    return array
