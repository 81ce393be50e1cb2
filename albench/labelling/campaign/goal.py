"""What a campaign's goal must be able to say."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from albench.contracts.arrays import Floats, Ints
from albench.contracts.target import Labels
from albench.labelling.campaign.drawing import Batch
from albench.labelling.campaign.learning import Learning


@dataclass
class Progress:
    """How far a goal is.

    Attributes:
        summary: A sentence or two for the status.
        labels_left: About how many more labels it needs, if that can be said.
        obstacle: If it seems to need a label for nearly every row, a sentence that says so.
        needs_skipped: Whether it cannot be met unless some skipped rows get a label.
        easier: With an obstacle, settings that would be within reach, such as ``{"recall": 0.9}``.
        counts: What the goal counts, such as the papers of a PRISMA diagram, by name.
    """

    summary: str
    labels_left: int | None = None
    obstacle: str | None = None
    needs_skipped: bool = False
    easier: dict[str, float] | None = None
    counts: dict[str, int] | None = None


@dataclass
class Certificate:
    """What a goal that is met can claim, in whole sentences that are fit for a paper."""

    claim: str
    method: str
    counts: dict[str, int]
    assumptions: list[str]


class Goal(ABC):
    """A campaign's goal. It is made anew from the log for each command, and keeps nothing itself.

    It must work with batches of any size, even one, and while other rows are pending.

    Attributes:
        holds_out: Whether its batches have a random share, by which the status scores the model.
    """

    holds_out = True

    def __init__(self, learning: Learning) -> None:
        self.learning, self.campaign = learning, learning.campaign

    @abstractmethod
    def statement(self) -> str:
        """The goal in words, to follow "The goal is that"."""

    @abstractmethod
    def is_met(self) -> bool:
        """Whether the campaign is done. Every `next` asks, so it should be cheap."""

    @abstractmethod
    def progress(self) -> Progress:
        """How far the goal is, whether it is met or not."""

    @abstractmethod
    def certificate(self) -> Certificate:
        """What can be claimed. It is asked for only if the goal is met."""

    def choose(self, n: int, usual: Callable[[int], Batch]) -> Batch:
        """Up to ``n`` free rows that serve the goal, which is not yet met.

        Args:
            usual: Draws so many rows as a campaign without a goal would. Call it once at most.
        """
        return usual(n)

    def predictions(self, rows: Ints) -> tuple[Labels, Floats] | None:
        """The label and confidence of some unlabelled rows, if the goal has fixed them."""
        return None

    def originals(self) -> Ints | None:
        """If duplicates count once, the row of `Pool.whole` that stands for each of the pool's."""
        return None
