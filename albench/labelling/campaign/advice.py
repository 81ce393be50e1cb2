"""The one thing to do next in a campaign, with its command."""

from pathlib import Path

from albench.labelling.campaign.goal import Progress
from albench.options import command

_BATCH = 50


def advice(folder: Path, done: bool, progress: Progress | None) -> str:
    def run(name: str, **options: object) -> str:
        return command(["albench", "campaign", name, str(folder)], options)

    if done:
        return f"The goal is met, so export the labels: {run('export', out='labels.csv')}"
    if progress is not None and progress.obstacle and progress.easier:
        return f"{progress.obstacle} Label on, or ease the goal: {run('change', **progress.easier)}"
    return f"Label another batch: {run('next')} -n {_BATCH}"
