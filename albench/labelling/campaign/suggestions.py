"""Which of a machine's labels an annotator may see."""

from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError, suggest
from albench.labelling.campaign.machines import MachineAnswers, machine_answers, machine_name
from albench.labelling.campaign.opened import OpenCampaign
from albench.seeds import stream

#: At least this share of the other rows goes without a suggestion, if any row is held out.
_FEWEST_HIDDEN = 0.2


def answers_of(campaign: OpenCampaign, name: str) -> MachineAnswers:
    """The answers of the machine that the user has named."""
    machines = machine_answers(campaign)
    if (found := machine_name(campaign.history, name)) not in machines:
        hint = suggest(found, machines) if machines else "Add its labels with add --machine."
        raise InputError(f"no machine is called {found!r}. {hint}")
    return machines[found]


def suggestions_for(
    campaign: OpenCampaign, answers: MachineAnswers, rows: Ints
) -> list[str | None]:
    """The label that may be shown beside each of some rows that have been handed out, or None.

    People follow suggestions. So there is none for a row that measures quality: one that is held
    out or audited, or that a second annotator is asked about. A random share of the others has none
    either, so that a gap does not give those rows away. A row gets the same result at every call.

    Args:
        answers: One machine's, from `answers_of`.
    """
    history, settings, shown = campaign.history, campaign.settings, list[str | None]()
    measures = settings.holdout > 0 or any(state.held_out for state in history.items)
    hidden = max(_FEWEST_HIDDEN, min(settings.holdout, 0.5)) if measures else 0
    for row in rows.tolist():
        state = history.items[item := campaign.item_at[row]]
        is_decoy = stream(settings.seed, "no suggestion", item).random() < hidden
        withheld = state.held_out or state.has_label or is_decoy or row not in answers
        shown.append(None if withheld else answers[row].label)
    return shown
