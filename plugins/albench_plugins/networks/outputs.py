"""What a module's outputs stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from albench import Floats, InputError, Sample


def output_of(module: torch.nn.Module, X: torch.Tensor) -> torch.Tensor:
    """Its outputs, (n, units). Of several results, ``logits`` count, or else the first."""
    result = module(X)
    result = getattr(result, "logits", result)
    if isinstance(result, Mapping):
        if "logits" not in result and len(result) != 1:
            raise InputError(
                f"the module returns {', '.join(map(str, result))}, but no logits. Return a "
                "tensor, or a dict with the key 'logits'."
            )
        result = result.get("logits", next(iter(result.values())))
    result = result if isinstance(result, torch.Tensor) else result[0]
    return result.reshape(len(X), -1)


def _are_probabilities(outputs: torch.Tensor) -> bool:
    """Whether the last step that made them, changes of shape aside, was a softmax or a sigmoid."""
    step = outputs.grad_fn
    while step is not None and step.name().startswith(("View", "Reshape", "Squeeze", "Alias")):
        step = step.next_functions[0][0]
    return step is not None and step.name().startswith(("Softmax", "Sigmoid"))


@dataclass(frozen=True)
class Outputs:
    """The link between a module's outputs and the labels.

    Attributes:
        units: The output unit of each class. It is empty in regression.
        probabilities: Whether the module ends with a softmax or a sigmoid.
        centre: In regression, the mean of the labels.
        spread: In regression, their standard deviation.
    """

    units: list[int]
    probabilities: bool = False
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, module: torch.nn.Module, X: torch.Tensor, sample: Sample) -> "Outputs":
        """Read off the module's outputs for the rows ``X``."""
        example = output_of(module, X)
        width, classes, labels = example.shape[1], sample.n_classes, list(sample.target.classes)
        if (width < classes and (width, classes) != (1, 2)) or (width > 1 and not classes):
            raise InputError(
                f"the module has {width} outputs, but this task needs {classes or 1}. Pass a "
                "function that builds it from the number of outputs."
            )
        if not classes:
            return cls([], False, float(sample.y.mean()), float(sample.y.std()))
        # A module with units to spare is made for all the labels, of which only some are known.
        own = width > classes and all(type(one) is int and 0 <= one < width for one in labels)
        return cls(labels if own else list(range(classes)), _are_probabilities(example))

    def targets(self, y: Any) -> Any:
        if self.units:
            return y.astype(np.int64)
        return ((y - self.centre) / self.spread).astype(np.float32)

    def scores(self, outputs: torch.Tensor) -> torch.Tensor:
        """Logits, (n, K), or standardised numbers, (n,)."""
        if not self.units:
            return outputs[:, 0]
        if outputs.shape[1] == 1:
            outputs = torch.cat([1 - outputs if self.probabilities else 0 * outputs, outputs], 1)
        return (outputs.clamp_min(1e-30).log() if self.probabilities else outputs)[:, self.units]

    def predicted(self, outputs: torch.Tensor) -> Floats:
        """Probabilities, (n, K), or numbers, (n,)."""
        scores = self.scores(outputs).cpu().double()
        return np.asarray(
            scores.softmax(1).numpy() if self.units else self.centre + self.spread * scores.numpy()
        )
