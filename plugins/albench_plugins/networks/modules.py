"""The built-in modules, and what can be read off a user's."""

import copy
import inspect
import warnings
from typing import Any

import torch
from torch import nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from albench_plugins.networks.running import repeatable

_DROPOUTS = ("dropout", "dropout1d", "dropout2d", "dropout3d")


def default_module(example: torch.Tensor, hidden: list[int], dropout: float, outputs: int) -> Any:
    """A perceptron, after two convolutions if the ``example`` rows are images."""
    layers: list[nn.Module] = []
    if example.ndim == 4:
        for before, after in ((example.shape[1], 16), (16, 32)):
            pool = nn.MaxPool2d(2, ceil_mode=True)
            layers += [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), pool]
    layers.append(nn.Flatten())
    width = nn.Sequential(*layers)(example[:1]).shape[1]
    for before, after in zip([width, *hidden], hidden, strict=False):
        layers += [nn.Linear(before, after), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers, nn.Linear([width, *hidden][-1], outputs))


def built(module: Any, outputs: int) -> nn.Module:
    """A copy of a module, or what a function or class makes, which need not take ``outputs``."""
    if isinstance(module, nn.Module):
        return copy.deepcopy(module)
    if not callable(module):
        raise ValueError("module must be an nn.Module or a function that builds one, from Python")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Lazy modules")
        made = module(outputs) if _takes_outputs(module) else module()
    if not isinstance(made, nn.Module):
        raise ValueError(f"module must build an nn.Module, not {type(made).__name__}")
    return made


def _takes_outputs(build: Any) -> bool:
    """Its first parameter must have no default, or a name that says so: it may be a width."""
    first = next(iter(inspect.signature(build).parameters.values()), None)
    if first is None or first.kind not in (first.POSITIONAL_ONLY, first.POSITIONAL_OR_KEYWORD):
        return False
    return first.default is first.empty or "classes" in first.name or "outputs" in first.name


def layer_kinds(module: Any, embedding: str | None) -> tuple[bool, bool, bool]:
    """Whether a user's module has dropout, 2-D convolutions, and an embedding layer."""
    with repeatable(0):
        layers = dict(
            (module if isinstance(module, nn.Module) else built(module, 2)).named_modules()
        )
    if embedding is not None and embedding not in layers:
        names = ", ".join(filter(None, list(layers)[-20:]))
        raise ValueError(f"the module has no layer {embedding!r}; its last layers are {names}")
    # Layers and calls of torch.nn.functional both show among the names that forward() uses.
    code = (getattr(type(layer).forward, "__code__", None) for layer in layers.values())
    drops = any(name in _DROPOUTS for one in code if one for name in one.co_names)
    convolves = any(isinstance(layer, nn.Conv2d) for layer in layers.values())
    looks_up = any(isinstance(layer, nn.Embedding | nn.EmbeddingBag) for layer in layers.values())
    return drops, convolves, looks_up


class OneMask(TorchFunctionMode):  # type: ignore[misc]
    """Turns dropout on, with one mask for all rows, so that each sample is one thinned network.

    With a mask for each row, as in training, two rows' samples would be independent, and would
    say nothing about how the label of one informs the other.
    """

    dropped = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not any(func is getattr(functional, name) for name in _DROPOUTS):
            return func(*args, **kwargs)
        self.dropped |= kwargs["p"] > 0
        return args[0] * func(torch.ones_like(args[0][:1]), kwargs["p"], training=True)
