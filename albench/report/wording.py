"""Numbers and lists as a reader wants them."""

import math
import re
from collections.abc import Sequence

MISSING = "–"


def number(value: float, form: str = ".4f") -> str:
    """A value too small for four decimals gets an exponent, so that it does not pass for 0.

    So does a very large one, whose last digits would mean nothing.
    """
    if math.isnan(value):
        return MISSING
    if 0 < abs(value) < 5e-5:
        form = form.replace(".4f", ".1e")
    elif abs(value) >= 1e4:
        form = form.replace(".4f", ".0f" if abs(value) < 1e7 else ".3e")
    return format(value, form.replace(".", "z."))


def score(value: float) -> str:
    """With at least three digits, so that errors in a small unit can be told apart."""
    return format(value, ".3e") if 0 < abs(value) < 0.01 else number(value)


def interval(low: float, high: float, form: str = "+.4f") -> str:
    return MISSING if math.isnan(low) else f"{number(low, form)} to {number(high, form)}"


def p_value(p: float) -> str:
    """Rounding never lifts a significant value to 0.050."""
    return "<0.001" if p < 0.001 else number(min(p, 0.049) if p < 0.05 else p, ".3f")


def listing(names: Sequence[str], most: int = 6) -> str:
    shown = list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str) -> str:
    """Without control characters, which would break a row or command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


def slugs(names: list[str]) -> dict[str, str]:
    """Distinct file names, even where case does not count."""
    found: dict[str, str] = {}
    for position, name in enumerate(names):
        slug = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:80]
        found[name] = f"{slug}-{position}" if not slug or slug in found.values() else slug
    return found
