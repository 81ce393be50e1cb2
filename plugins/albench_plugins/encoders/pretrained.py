"""Texts and images through pretrained networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from albench import Encoder, Floats, InputError
from albench_plugins.encoders.hub import extra_installed, find_revision, is_folder, model_found


@dataclass(eq=False)
class _Pretrained(Encoder):
    model: str
    revision: str = "main"
    device: str = "cpu"
    scaling = "together"

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps the model's revision, and loads its weights again when it needs them."""
        return {name: value for name, value in vars(self).items() if name != "_network"}

    @cached_property
    def _commit(self) -> str:
        return find_revision(type(self).__name__.lower(), self.model, self.revision)

    def model_revision(self) -> str:
        return self._commit

    @property
    def _source(self) -> tuple[str, str | None]:
        """The name and the revision that load exactly the model of `model_revision`."""
        if is_folder(self.model):
            return str(Path(self.model).expanduser()), None
        return self.model, self._commit


@dataclass(eq=False)
class Sentence(_Pretrained):
    """Texts as the embeddings of a pretrained sentence-transformers model. It needs albench[embed].

    Each row has the length 1. A text is cut at the model's limit, by default 256 word pieces.

    Args:
        model: A name on the Hugging Face hub, or a folder. The default reads English.
        revision: A branch, a tag or a commit on the hub.
        device: Where PyTorch runs it, such as ``cuda``.
    """

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    reads = "text"

    @cached_property
    def _network(self) -> Any:
        with extra_installed("sentence"):
            from sentence_transformers import SentenceTransformer
        name, revision = self._source
        with model_found(self.model):
            return SentenceTransformer(name, revision=revision, device=self.device)

    def encode(self, items: Sequence[str]) -> Floats:
        rows = self._network.encode(list(items), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(rows, np.float64)


@dataclass(eq=False)
class Image(_Pretrained):
    """Images as the embeddings of a pretrained transformers model. It needs albench[embed].

    A row is the last layer's class token or, if the model has none, its mean over the image, and
    has the length 1.

    Args:
        model: A name on the Hugging Face hub, or a folder.
        revision: A branch, a tag or a commit on the hub.
        device: Where PyTorch runs it, such as ``cuda``.
    """

    model: str = "facebook/dinov2-small"
    reads = "image"

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        with extra_installed("image"):
            import torch
            from transformers import AutoImageProcessor, AutoModel
        name, revision = self._source
        with model_found(self.model):
            processor = AutoImageProcessor.from_pretrained(name, revision=revision, backend="pil")
            network = AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32)
        # CLIP and its like have a second network, for text.
        return processor, getattr(network, "vision_model", network).to(self.device).eval()

    def encode(self, items: Sequence[Any]) -> Floats:
        processor, network = self._network
        import torch

        # One at a time, so that no batch of full-sized photographs is held.
        inputs = [processor(_as_picture(one), return_tensors="pt").pixel_values for one in items]
        with torch.inference_mode():
            layer = network(pixel_values=torch.cat(inputs).to(self.device)).last_hidden_state
        # The model's own pooled output is no choice: some checkpoints leave its weights random.
        names = [name for name, _ in network.named_parameters()]
        if layer.ndim == 4:
            rows = layer.mean(dim=(2, 3))
        elif any(name.endswith(("cls_token", "class_embedding")) for name in names):
            rows = layer[:, 0]
        else:
            rows = layer.mean(dim=1)
        return np.asarray(torch.nn.functional.normalize(rows).cpu(), np.float64)


def _as_picture(pixels: Any) -> Any:
    """An RGB picture from values of 0 to 255 or, for floats and truth values, of 0 to 1."""
    import PIL.Image

    pixels = np.atleast_3d(pixels)
    if pixels.min() < 0 or pixels.max() > 255 or pixels.shape[2] not in (1, 3, 4):
        raise InputError(
            "a pretrained model reads grey or RGB images with values from 0 to 255, or floats "
            "from 0 to 1. Pass the images as they were before any standardising."
        )
    if pixels.dtype.kind in "fb" and pixels.max() <= 1:
        pixels = pixels * 255.0
    channels = np.broadcast_to(pixels[..., :3], (*pixels.shape[:2], 3))
    return PIL.Image.fromarray(np.round(channels).astype(np.uint8))
