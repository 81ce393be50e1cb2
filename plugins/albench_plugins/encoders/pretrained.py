"""Texts and images through pretrained networks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from albench import Encoder, Floats, InputError
from albench_plugins.encoders.hub import Source, extra_installed, find_model, model_found

REVISION = 2

#: The models that were trained with "query: " before each text. Those with instructions were not.
_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)", re.IGNORECASE)
# A part that starts in the middle of a word may take a few more tokens than it did in the text.
_SPARE_TOKENS = 8
# The images of a column lie from 0 to 1, and a new one is seldom much brighter than all of them.
_MOST_BRIGHTNESS = 16


@dataclass(eq=False)
class _Pretrained(Encoder):
    model: str
    revision: str = "main"
    device: str = "cpu"
    scaling = "together"
    _owner: ClassVar[str | None] = None

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps the model's revision, and loads its weights again when it needs them."""
        return {name: value for name, value in vars(self).items() if name != "_network"}

    @cached_property
    def _source(self) -> Source:
        return find_model(type(self).__name__.lower(), self.model, self.revision, self._owner)

    def model_revision(self) -> str:
        return self._source.revision


@dataclass(eq=False)
class Sentence(_Pretrained):
    """Texts as the embeddings of a pretrained sentence-transformers model. It needs albench[embed].

    A text that is too long for the model is read in parts, whose embeddings are averaged by their
    numbers of tokens. Each row has the length 1.

    Args:
        model: A name on the Hugging Face hub, or a folder. The default reads English.
        revision: A branch, a tag or a commit on the hub.
        device: Where PyTorch runs it, such as ``cuda``.
        prompt: What is put before each text. By default it is the model's own, if it has one, and
            ``"query: "`` for a model with an E5 model's name.
    """

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    prompt: str | None = None
    reads = "text"
    _owner = "sentence-transformers"

    @property
    def _prompt(self) -> str | None:
        is_e5 = _E5.search(Path(self.model).name)
        return "query: " if self.prompt is None and is_e5 else self.prompt

    def model_revision(self) -> str:
        return self._source.revision + ("" if self._prompt is None else f" {self._prompt!r}")

    @cached_property
    def _network(self) -> Any:
        with extra_installed("sentence"):
            from sentence_transformers import SentenceTransformer
        name, revision = self._source.name, self._source.checked_revision()
        with model_found(self.model):
            return SentenceTransformer(name, revision=revision, device=self.device)

    def encode(self, items: Sequence[str]) -> Floats:
        network, prompt = self._network, self._prompt
        if prompt is None:
            prompt = network.prompts.get(network.default_prompt_name) or ""
        parts = [self._parts(text.removeprefix(prompt), prompt) for text in items]
        texts = [text for some in parts for text, _ in some]
        made = network.encode(
            texts, prompt=self._prompt, normalize_embeddings=True, show_progress_bar=False
        )
        groups = np.split(np.asarray(made, np.float64), np.cumsum([len(some) for some in parts]))
        rows = []
        for some, group in zip(parts, groups, strict=False):
            total = np.array([tokens for _, tokens in some]) @ group
            rows.append(group[0] if len(some) == 1 else total / np.linalg.norm(total))
        return np.array(rows)

    def _parts(self, text: str, prompt: str) -> list[tuple[str, int]]:
        """The text in parts that the model reads whole, each with its number of tokens."""
        limit, tokenizer = self._network.max_seq_length, self._network.tokenizer
        if (
            limit in (None, np.inf)
            or len(tokenizer(prompt + text, verbose=False).input_ids) <= limit
        ):
            return [(text, 1)]
        room = max(1, limit - len(tokenizer(prompt).input_ids) - _SPARE_TOKENS)
        spans = tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        ).offset_mapping
        cuts = [0, *(start for start, _ in spans[room::room]), len(text)]
        return [
            (text[start:end], min(room, len(spans) - room * number))
            for number, (start, end) in enumerate(pairwise(cuts))
        ]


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
    standard_images = True

    @cached_property
    def _network(self) -> tuple[Any, Any]:
        with extra_installed("image"):
            import torch
            from transformers import AutoImageProcessor, AutoModel
        name, revision = self._source.name, self._source.checked_revision()
        with model_found(self.model):
            processor = AutoImageProcessor.from_pretrained(name, revision=revision, backend="pil")
            network = AutoModel.from_pretrained(name, revision=revision, dtype=torch.float32)
        if hasattr(network.config, "mask_ratio"):
            network.config.mask_ratio = 0.0  # A masked autoencoder would hide most of each image.
        # CLIP and its like have a second network, for text.
        return processor, getattr(network, "vision_model", network).to(self.device).eval()

    def encode(self, items: Sequence[Any]) -> Floats:
        processor, network = self._network
        import torch

        # One at a time, so that no batch of full-sized photographs is held.
        inputs = [_model_input(processor, one) for one in items]
        # Such a model also shuffles the patches, which changes the rounding.
        with torch.inference_mode(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            layer = network(pixel_values=torch.cat(inputs).to(self.device)).last_hidden_state
        # The model's pooled output is not used: some checkpoints leave its weights random.
        names = [name for name, _ in network.named_parameters()]
        if layer.ndim == 4:
            rows = layer.mean(dim=(2, 3))
        elif any(name.endswith(("cls_token", "class_embedding")) for name in names):
            rows = layer[:, 0]
        else:
            rows = layer.mean(dim=1)
        return np.asarray(torch.nn.functional.normalize(rows).cpu(), np.float64)


def _model_input(processor: Any, pixels: Any) -> Any:
    """The tensor (1, 3, h, w) for an image of whole numbers up to 255, or of floats up to 1."""
    import PIL.Image

    def processed(values: Any) -> Any:
        channels = np.broadcast_to(values.astype(np.uint8), (*values.shape[:2], 3))
        return processor(PIL.Image.fromarray(channels), return_tensors="pt").pixel_values

    pixels, whole = np.atleast_3d(pixels), pixels.dtype.kind in "iu"
    low, high = float(pixels.min()), float(pixels.max())
    fits = low >= 0 and high <= 255 if whole else max(-low, high) <= _MOST_BRIGHTNESS
    if not fits or pixels.shape[2] not in (1, 3):
        raise InputError(
            "a pretrained model reads grey or RGB images, with whole numbers from 0 to 255 or "
            f"floats from 0 to 1, not {pixels.shape[2]} channels from {low:g} to {high:g}."
        )
    if whole:
        return processed(pixels)
    # The processor takes 8 bits, in which a dim picture would vanish. It is linear in the values,
    # so the picture goes through it at full contrast, and gets its own brightness back afterwards.
    stretched = np.rint((pixels.astype(np.float32) - low) * (255 / (high - low or 1)))
    black, white = (processed(np.full(pixels.shape, value, np.uint8)) for value in (0, 255))
    return black + low * (white - black) + (high - low) * (processed(stretched) - black)
