"""Which goal a campaign's settings name."""

from albench.labelling.campaign.certifying.max_error import MaxError
from albench.labelling.campaign.goal import Goal
from albench.labelling.campaign.learning import Learning
from albench.labelling.campaign.recall_goal import RecallGoal

#: Each goal, by the setting that asks for it.
GOALS: dict[str, type[Goal]] = {"max_error": MaxError, "recall": RecallGoal}


def goal_of(learning: Learning) -> Goal | None:
    settings = learning.campaign.settings
    for name, goal in GOALS.items():
        if getattr(settings, name) is not None:
            return goal(learning)
    return None
