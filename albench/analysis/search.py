"""The work that a search saves."""

import numpy as np

from albench.contracts.arrays import Floats
from albench.store.record import Record


def work_saved(records: list[list[Record]]) -> Floats:
    """The mean WSS@95 over seeds, for runs by entrant and then seed.

    It is NaN if a run failed or ran out of budget first, since a mean of the others would favour
    the entrant. A seed whose initial rows held every relevant one has no search, and is left out.
    """
    values = np.array([[run.summaries.get("wss95", np.nan) for run in row] for row in records])
    searched = np.array([[run.chosen > 0 for run in row] for row in records]).any(axis=0)
    return values[:, searched].mean(axis=1) if searched.any() else np.full(len(records), np.nan)
