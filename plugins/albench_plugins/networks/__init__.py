"""A PyTorch module as a model. PyTorch itself loads only when a network is used."""

from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass
from importlib.util import find_spec
from typing import Annotated, Any, Literal

from annotated_types import Ge, Lt

from albench import Classifier, Model, Sample
from albench_plugins.parameters import Count, NonNegative, Positive

__all__ = ["Network"]

REVISION = 2


@dataclass(eq=False)
class Network(Model):
    """A neural network with embeddings and dropout samples. It needs the extra torch.

    It is trained in float32 by AdamW, on the cross-entropy or on the squared error of standardised
    labels. The run's seed decides its first weights, its batches and its dropout.

    Args:
        module: A function or class that builds an ``nn.Module`` from the number of outputs, which
            is K, or 1 in regression. A module that is built already is copied with its weights.
            By default it is a perceptron or, on images as given, a small convolutional net.
        hidden: The width of each hidden layer of the default module.
        dropout: The share of units that the default module drops.
        epochs: Passes over the labelled rows at each fit. By default they are 30, or as many as
            200 steps take if that is more.
        batch_size: Rows in a step.
        learning_rate: AdamW's step size.
        weight_decay: AdamW's decay.
        warm: Whether a fit goes on from the weights of the fit before.
        samples: How many dropout masks give its ``samples``.
        inputs: ``prepared`` for albench's matrix, or ``given`` for the user's rows. With ``auto``,
            a module with 2-D convolutions gets images as given: (n, channels, height, width), with
            whole numbers divided by 255. A module that takes integers gets the user's rows.
        transform: A function from some of the rows as given to the module's input.
        embedding: The name of the layer whose output is the embedding. By default the embedding
            is the input of the last linear layer.
        device: Where PyTorch computes, such as ``cuda``.

    Raises:
        ValueError: If PyTorch, the device or the named layer is missing.

    Example:
        >>> from torch import nn
        >>> Network(lambda outputs: nn.Sequential(nn.Dropout(), nn.LazyLinear(outputs))).offers
        ('probabilities', 'embeddings', 'samples', 'variance')
    """

    module: Any = None
    _: KW_ONLY
    hidden: Count | list[Count] = 128
    dropout: Annotated[float, Ge(0), Lt(1)] = 0.25
    epochs: Count | None = None
    batch_size: Count = 32
    learning_rate: Positive = 0.001
    weight_decay: NonNegative = 0.01
    warm: bool = False
    samples: Annotated[int, Ge(2)] = 20
    inputs: Literal["auto", "prepared", "given"] = "auto"
    transform: Callable[[Any], Any] | None = None
    embedding: str | None = None
    device: str = "cpu"

    tasks = ("classification", "regression")

    def __post_init__(self) -> None:
        if find_spec("torch") is None:
            raise ValueError('it needs PyTorch; install the extra: pip install ".[torch]"')
        if self.inputs not in ("auto", "prepared", "given"):
            raise ValueError(f"inputs must be auto, prepared or given, not {self.inputs!r}")
        if min(self.batch_size, self.samples - 1, 1 if self.epochs is None else self.epochs) < 1:
            raise ValueError("epochs and batch_size must be at least 1, and samples at least 2")
        self.device, self.path_dependent = str(self.device), self.warm
        self._drops, self._convolves, self._looks_up = self.dropout > 0, False, False
        if self.device != "cpu":
            from albench_plugins.networks.running import check_device

            check_device(self.device)
        if self.module is not None:
            from albench_plugins.networks.modules import layer_kinds

            self._drops, self._convolves, self._looks_up = layer_kinds(self.module, self.embedding)

    @property
    def offers(self) -> Collection[str]:
        return ("probabilities", "embeddings", *(("samples", "variance") if self._drops else ()))

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        from albench_plugins.networks.inputs import readers_for
        from albench_plugins.networks.training import trained

        readers = readers_for(sample, self.inputs, self.transform, self._convolves, self._looks_up)
        return trained(self, sample, readers, previous if self.warm else None)
