"""Which entrants stand out, and the colour and line that each keeps in every picture."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from albench.analysis.leaderboard import Leaderboard
from albench.analysis.study import Study
from albench.defaults import RANDOM

# From Okabe and Ito's colours and Paul Tol's, which are safe for the colour-blind. None is red,
# which is kept for the user's own strategy. Further strategies are told apart by their dashes.
COLOURS = [
    *("#0072B2", "#E69F00", "#009E73", "#56B4E9", "#AA4499"),
    *("#332288", "#999933", "#44AA99", "#774411", "#6677AA"),
]
OWN_COLOUR = "#E4002B"
_DASHES = [(), (4, 1.5), (1, 1.2), (5, 1.5, 1, 1.5)]
_REFERENCE_DASHES = [(7, 3), (1, 2), (7, 2, 1, 2)]

#: Up to this many competitors are all drawn in colour.
MOST_COLOURED = 7
#: Bands of more competitors than this would hide the curves.
MOST_BANDS = 4
_BEST = 3


class Style(NamedTuple):
    colour: str
    dashes: tuple[float, ...] = ()
    width: float = 1.2


BASELINE = Style("#333333")
_OWN_WIDTH = 1.9
FAINT = Style("#C4C4C4", width=0.6)
#: For the marks of entrants whose curves are faint.
GREY = "#858585"


class Lineup:
    """The entrants of one picture, by their positions in ``board.strategies``.

    Attributes:
        ranked: The baseline and the competitors, best first.
        references: The references.
        own: The user's own strategies.
        highlighted: Those that are drawn in colour, the user's own first. The rest are grey.
        banded: Those whose curves get a band, if there is room: of a sweep, only the best.
    """

    def __init__(self, study: Study, board: Leaderboard, only: Collection[int] = ()) -> None:
        def kept(entrants: Iterable[int]) -> list[int]:
            return [int(i) for i in entrants if not only or i in only or i == board.baseline]

        self.ranked, self.references = kept(board.order), kept(board.references)
        self.own = kept(board.own)
        competitors = [i for i in self.ranked if i != board.baseline]
        is_crowded = not only and len(competitors) > MOST_COLOURED
        coloured = {*(_worth_a_colour(board) if is_crowded else competitors), board.baseline}
        in_order = [i for i in dict.fromkeys(self.own + self.ranked) if i in coloured]
        self.highlighted = in_order + self.references
        leaders = [family[0] for family in families(board, in_order)]
        if len(set(leaders) - {board.baseline}) > MOST_BANDS or (is_crowded and self.own):
            leaders = [*self.own[:1], board.baseline] if self.own else []
        self.banded = leaders
        self._styles = styles(study)

    @property
    def faint(self) -> list[int]:
        return [i for i in self.ranked if i not in self.highlighted]

    def style(self, entrant: int) -> Style:
        return self._styles[entrant] if entrant in self.highlighted else FAINT

    def font(self, entrant: int) -> dict[str, Any]:
        """Matplotlib's options for an entrant's name."""
        if entrant not in self.own:
            return {}
        return {"color": self._styles[entrant].colour, "weight": "bold"}


def families(board: Leaderboard, entrants: Iterable[int]) -> list[list[int]]:
    """The entrants in order, with the variants of each sweep gathered where its first stands."""
    sweep_of = {i: spec for spec, variants in board.sweeps.items() for i in variants}
    found: dict[str | int, list[int]] = {}
    for entrant in map(int, entrants):
        found.setdefault(sweep_of.get(entrant, entrant), []).append(entrant)
    return list(found.values())


def _worth_a_colour(board: Leaderboard) -> list[int]:
    """The user's own competitors, the best few, and sweeps. A sweep counts as one."""
    ranked = families(board, (i for i in board.order if i != board.baseline))
    own = [one for one in ranked if one[0] in board.own]
    others = [one for place, one in enumerate(ranked) if place < _BEST or len(one) > 1]
    chosen = own + [one for one in others if one not in own]
    whole = [i for family in chosen for i in family]
    if len(whole) <= MOST_COLOURED:
        return whole
    return [family[0] for family in chosen[:MOST_COLOURED]]


def styles(study: Study) -> list[Style]:
    """For each entrant. A sweep's variants are shades of one colour, and references are black.

    The user's own strategies have thicker lines, in colours that no other entrant has.
    """
    board = study.boards[0]
    competitors = families(board, sorted(set(board.order) - {board.baseline}))
    # Beside another baseline, random matters least, so it does not get the first colour.
    competitors.sort(key=lambda family: board.strategies[family[0]] == RANDOM)
    if len(competitors) > len(COLOURS):
        # Colours repeat, so those that stand out together choose first.
        coloured = [i for one in study.boards for i in _worth_a_colour(one)]
        competitors.sort(key=lambda family: [i in family for i in coloured], reverse=True)
    own = [family for family in competitors if family[0] in board.own]
    others = [family for family in competitors if family not in own]
    taken = min(max(len(own) - 1, 0), len(COLOURS) - min(len(others), _BEST))
    found = {board.baseline: BASELINE}
    for number, entrant in enumerate(board.references):
        found[entrant] = Style("#000000", _REFERENCE_DASHES[number % len(_REFERENCE_DASHES)], 0.8)
    for some, colours, width in (
        (own, [OWN_COLOUR, *COLOURS[:taken]], _OWN_WIDTH),
        (others, COLOURS[taken:], BASELINE.width),
    ):
        for number, family in enumerate(some):
            turn, colour = divmod(number, len(colours))
            for step, entrant in enumerate(family):
                lighter = 0.35 - 0.75 * step / (len(family) - 1) if len(family) > 1 else 0
                dashes = _DASHES[(turn + step) % len(_DASHES)]
                found[entrant] = Style(_shade(colours[colour], lighter), dashes, width)
    return [found[i] for i in range(len(board.strategies))]


def _shade(colour: str, lighter: float) -> str:
    """Mixed with that share of white or, if it is negative, of black."""
    other = 255 if lighter > 0 else 0
    mixed = (round(part + abs(lighter) * (other - part)) for part in bytes.fromhex(colour[1:]))
    return "#" + bytes(mixed).hex().upper()
