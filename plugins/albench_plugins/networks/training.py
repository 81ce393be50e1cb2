"""Fits a network."""

import copy
import math
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch.nn import functional

from albench import Classifier, InputError, Sample
from albench_plugins.networks.fitted import FittedNetwork
from albench_plugins.networks.inputs import Reader
from albench_plugins.networks.modules import built, default_module
from albench_plugins.networks.outputs import Outputs, output_of
from albench_plugins.networks.running import repeatable

if TYPE_CHECKING:
    from albench_plugins.networks import Network

_EPOCHS = 30
_LEAST_STEPS = 200


def trained(
    network: "Network", sample: Sample, readers: list[Reader], previous: Classifier | None
) -> FittedNetwork:
    """A network fitted to the sample. It starts from ``previous`` if the sample extends its own.

    It reads its rows by the first of the readers whose tensors the module accepts.
    """
    order = np.argsort(sample.rows, kind="stable")
    with repeatable(sample.seed, network.device), torch.enable_grad():
        errors = []
        for reader in readers:
            try:
                X = reader.tensor(reader.rows(sample.X, sample), sample.rows[order])
                module = _starting_module(network, sample, X, previous)
                outputs = Outputs.of(module, X[:2].to(network.device), sample)
                break
            except (InputError, IndexError, RuntimeError) as error:
                errors.append(error)
        else:
            raise errors[0]
        y = torch.tensor(outputs.targets(sample.y[order]))
        _descend(network, module, outputs, X, y)
    return FittedNetwork(network, sample, module.eval(), reader, outputs)


def _starting_module(
    network: "Network", sample: Sample, X: torch.Tensor, previous: Classifier | None
) -> torch.nn.Module:
    # A committee's resample must not start from weights that have seen the rows it left out.
    if isinstance(previous, FittedNetwork) and sample.extends(previous.sample):
        module = copy.deepcopy(previous.module)
    elif network.module is None:
        hidden = np.atleast_1d(network.hidden).tolist()
        module = default_module(X, hidden, network.dropout, sample.n_classes or 1)
    else:
        module = built(network.module, sample.n_classes or 1)
    return module.to(network.device, torch.float32).eval()


def _descend(
    network: "Network", module: torch.nn.Module, outputs: Outputs, X: torch.Tensor, y: torch.Tensor
) -> None:
    loss_of = functional.mse_loss if y.is_floating_point() else functional.cross_entropy
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    # Updating all weights in one call saves a small network much of its time.
    fused = network.device.startswith(("cpu", "cuda"))
    optimizer = torch.optim.AdamW(
        weights, network.learning_rate, weight_decay=network.weight_decay, fused=fused
    )
    batches = math.ceil(len(y) / network.batch_size)
    module.train()
    for _ in range(network.epochs or max(_EPOCHS, math.ceil(_LEAST_STEPS / batches))):
        # Batches of nearly equal size, since batch normalisation fails on a last one of one row.
        for batch in torch.randperm(len(y)).tensor_split(batches):
            scores = outputs.scores(output_of(module, X[batch].to(network.device)))
            optimizer.zero_grad()
            loss_of(scores, y[batch].to(network.device)).backward()
            optimizer.step()
    optimizer.zero_grad()
    if not all(weight.isfinite().all() for weight in weights):
        raise FloatingPointError("the network's weights overflowed. Lower its learning_rate")
