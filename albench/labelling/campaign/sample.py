"""Which held-out rows are a fair sample of the pool as it is today."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.stats import fisher_exact

from albench.contracts.arrays import Ints
from albench.labelling.campaign.learning import Learning
from albench.labelling.campaign.opened import OpenCampaign

#: A batch's random rows represent the pool if they were drawn from this share of today's rows.
_COVERED = 0.95
_BY_CHANCE = 0.01


@dataclass
class HeldOut:
    """Labelled rows: those that are a ``fair`` sample, and those drawn before the pool grew."""

    fair: Ints
    older: Ints


def held_out_rows(campaign: OpenCampaign) -> HeldOut:
    history = campaign.history
    asked: dict[int | None, list[int]] = defaultdict(list)
    for number, item in enumerate(history.items):
        if item.stage == "labelled":
            asked[item.asked].append(number)
    # Some people move each finished batch out of the pool. That says nothing about the other rows.
    moved_out = {step for step, items in asked.items() if all(map(campaign.has_left, items))}
    stayed = [
        campaign.in_pool(item)
        for step, items in asked.items()
        if step is not None and step not in moved_out
        for item in items
    ]
    # An upper bound on the share of the rows never handed out that are still in the pool.
    survival = min(1.0, float(np.mean(stayed)) + len(stayed) ** -0.5) if stayed else 1.0
    growth, untouched = growth_since(campaign), campaign.untouched
    fair, older = list[int](), list[int]()
    for batch in history.batches:
        reached = (untouched - growth[batch.step]) * survival
        rows = [
            campaign.rows[item]
            for item in asked[batch.step]
            if history.items[item].held_out and (campaign.in_pool(item) or batch.step in moved_out)
        ]
        (fair if reached >= _COVERED * untouched else older).extend(rows)
    return HeldOut(np.array(fair, np.intp), np.array(older, np.intp))


def growth_since(campaign: OpenCampaign) -> dict[int, int]:
    """For each batch's step, the rows that the pool has gained since, less unasked ones it lost."""
    items, untouched = campaign.history.items, campaign.untouched
    from_pool = np.cumsum([0, *(bool(item.numbers) for item in items)])
    touched_since = (from_pool[-1] - from_pool).tolist()
    return {
        batch.step: untouched + touched_since[batch.details["items"]] - batch.details["untouched"]
        for batch in campaign.history.batches
    }


def unrepresentative_rows(learning: Learning, held_out: Ints) -> dict[str, Ints]:
    """By machine, held-out rows that it has labelled far more or less often than the unlabelled.

    A model does better where a machine helps it, so such rows would bias the score. Rows that were
    drawn after the machine's last labels are always representative.
    """
    campaign, target, found = learning.campaign, learning.target, {}
    history, undone = campaign.history, campaign.log.undone
    last = {one.machine: one.step for one in campaign.log.machine_labels if one.step not in undone}
    asked = np.array([history.items[campaign.item_at[row]].asked for row in held_out.tolist()])
    rest = campaign.pool_rows(np.flatnonzero(~target.known(learning.y)))
    for name, machine in learning.machines.items():
        has_label, earlier = target.known(machine.labels), held_out[asked < last[name]]
        table = [np.bincount(has_label[rows], minlength=2) for rows in (earlier, rest)]
        if fisher_exact(table).pvalue < _BY_CHANCE:
            found[name] = earlier
    return found
