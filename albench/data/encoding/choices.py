"""The forms in which a user says which encoder reads which column."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from albench.contracts.encoder import Encoder
from albench.contracts.errors import InputError

_PAIR = re.compile(r"(.*?)=\s*(\w+\s*(\(.*\))?)\s*", re.DOTALL)


class Choice(NamedTuple):
    """A column and its encoder, a spec or an object.

    With no encoder, ``column`` is one word that stood alone: a column that is to get the default
    encoder or, if there is no such column, an encoder. With no column, the encoder takes all the
    columns of the kind that it reads.
    """

    column: str | int | None
    encoder: Any


def read_choices(embed: Any) -> list[Choice]:
    """From a mapping, ``"COL=ENCODER"``, ``"COL"``, an encoder, or a list of those."""
    if embed is None:
        return []
    if isinstance(embed, Choice):
        return [embed]
    if isinstance(embed, Mapping):
        return [Choice(column, encoder) for column, encoder in embed.items()]
    if isinstance(embed, list | tuple):
        return [choice for one in embed for choice in read_choices(one)]
    if isinstance(embed, str) and (pair := _PAIR.fullmatch(embed)):
        return [Choice(pair[1].strip(), pair[2])]
    if isinstance(embed, str | int):
        return [Choice(embed, None)]
    if isinstance(embed, Encoder) or (isinstance(embed, type) and issubclass(embed, Encoder)):
        return [Choice(None, embed)]
    raise InputError(
        f'embed must name columns and encoders, as in {{"text": "tfidf"}}, not {embed!r}.'
    )


def as_flags(embed: Any) -> list[str]:
    """The values of ``--embed``. A Python object is shown as its <type>."""
    flags = []
    for column, encoder in read_choices(embed):
        plain = encoder is None or isinstance(encoder, str)
        parts = column, encoder if plain else f"<{type(encoder).__name__}>"
        flags.append("=".join(str(part) for part in parts if part is not None))
    return flags
