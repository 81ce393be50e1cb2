"""One colour and line for each strategy, in every figure and on the page."""

from typing import NamedTuple

# Okabe and Ito's colours without their yellow, then four of Paul Tol's: both safe for the
# colour-blind. More strategies than that are told apart by their dashes.
COLOURS = [
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"),
    *("#332288", "#882255", "#999933", "#44AA99"),
]
_DASHES = [(), (4, 2), (1, 1.5), (6, 2, 1, 2)]


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...]


def style_of(position: int) -> Style:
    """By a strategy's position in the comparison. The baseline, at 0, is dark grey."""
    if position == 0:
        return Style("#444444", ())
    turn, colour = divmod(position - 1, len(COLOURS))
    return Style(COLOURS[colour], _DASHES[turn % len(_DASHES)])
