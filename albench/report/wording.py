"""Numbers and lists as a reader wants them."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

MISSING = "–"
#: Stands before the name of the user's own strategy in a table.
OWN_MARK = "►"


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


def ordinal(place: float) -> str:
    whole = int(place)
    suffix = {1: "st", 2: "nd", 3: "rd"}.get(whole % 10, "th")
    return f"{whole}{'th' if 11 <= whole % 100 <= 13 else suffix}"


def listing(names: Sequence[str], most: int = 6) -> str:
    shown = list(names) if len(names) <= most + 1 else [*names[:most], f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def printable(text: str) -> str:
    """Without control characters, which would break a row or command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text)


def shortened(names: Sequence[str], most: int = 36) -> list[str]:
    """Long specs lose the parameters that do not tell them apart, and other names their middle."""
    names = list(map(printable, names))
    names = [name if len(name) <= min(most, 22) else _distinct_part(name, names) for name in names]
    half = most // 2
    short = [name if len(name) <= most else f"{name[: half - 1]}…{name[-half:]}" for name in names]
    alike = defaultdict(list)
    for position, name in enumerate(short):
        alike[name].append(position)
    for positions in (found for found in alike.values() if len(found) > 1):
        letters = enumerate(zip_longest(*(names[i] for i in positions)))
        first_difference = next((at for at, found in letters if len(set(found)) > 1), 0)
        start = max(first_difference - half // 2, 0)
        for i in positions:
            short[i] = f"{names[i][: half - 6]}…{names[i][start : start + half + 4]}…"
    return short


def _distinct_part(name: str, names: Sequence[str]) -> str:
    """Such as ``eer(…)``, or ``eer(sample=50, …)`` beside another ``eer``."""

    def parameters(spec: str) -> list[str]:
        return spec.partition("(")[2].removesuffix(")").split(", ")

    head = name.partition("(")[0]
    namesakes = [parameters(other) for other in names if other.startswith(f"{head}(")]
    kept = [one for one in parameters(name) if not all(one in other for other in namesakes)]
    if not namesakes or not name.endswith(")"):
        return name
    listed = ", ".join(kept + ["…"] * (kept != parameters(name)))
    if len(head + listed) > 28:
        # A name tells what it is a value of, but True, False and None do not.
        listed = re.sub(r"\w+=(?=[A-Za-z])(?!(True|False|None)\b)", "", listed)
    return f"{head}({listed})"


def slugs(names: list[str]) -> dict[str, str]:
    """Distinct file names, even where case does not count."""
    found: dict[str, str] = {}
    for position, name in enumerate(names):
        slug = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:80]
        found[name] = f"{slug}-{position}" if not slug or slug in found.values() else slug
    return found
