"""The certificate of a campaign that has met its goal."""

from pathlib import Path

import albench
from albench.labelling.campaign.goal import Goal
from albench.labelling.files.writing import whole_or_nothing

FILE_NAME = "certificate.txt"


def keep_certificate(folder: Path, goal: Goal | None) -> str | None:
    """Write the certificate and return it, or remove one that no longer holds."""
    text = _text(goal) if goal is not None and goal.is_met() else None
    if goal is not None and not goal.campaign.log.is_kept:
        return text
    if text is not None:
        with whole_or_nothing(folder / FILE_NAME) as scratch:
            scratch.write_text(text + "\n", encoding="utf-8")
    elif goal is not None:
        (folder / FILE_NAME).unlink(missing_ok=True)
    return text


def _text(goal: Goal) -> str:
    found, campaign = goal.certificate(), goal.campaign
    last = [step for step in campaign.history.steps if step.command != "export"][-1]
    paragraphs = [
        f"Certificate for the labels of {campaign.pool.path.name}",
        f"Goal: {goal.statement()}.\nResult: {found.claim}",
        f"Method: {found.method}",
        "\n".join(["Counts:", *(f"- {name}: {n:,}" for name, n in found.counts.items())]),
        "\n".join(["Assumptions:", *(f"- {line}" for line in found.assumptions)]),
        f"albench {albench.__version__}, seed {campaign.settings.seed}, as of step {last.step} of "
        f"the campaign's log ({last.time[:10]}).",
    ]
    return "\n\n".join(paragraphs)
