"""The one thing to do next in a campaign, with its command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from albench.labelling.campaign.goal import Progress
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.ris import is_ris
from albench.labelling.campaign.trend import Trend
from albench.options import command
from albench.plurals import counted

_BATCH = 50


@dataclass
class Adviser:
    """Words the advice for the campaign in ``folder``."""

    campaign: OpenCampaign
    folder: Path

    def with_goal(self, done: bool, progress: Progress) -> str:
        if done:
            return f"The goal is met, so export the labels: {self.export_command}"
        if progress.needs_skipped:
            return self._release_skipped(progress.obstacle or "The goal needs the skipped rows.")
        if progress.obstacle and progress.easier:
            change = self._command("change", **progress.easier)
            return f"{progress.obstacle} Label on, or ease the goal: {change}"
        if advice := self._about_pending():
            return advice
        if not len(self.campaign.free_rows()):
            return self._release_skipped("Only skipped rows are left.")
        return self._go_on(progress.obstacle or "The goal is not met yet.", progress.labels_left)

    def without_goal(self, trend: Trend) -> str:
        if advice := self._about_pending():
            return advice
        if not len(self.campaign.free_rows()):
            return f"No row is left to label, so export the labels: {self.export_command}"
        if trend.has_levelled:
            return f"{trend.reason} You can stop, and export the labels: {self.export_command}"
        return self._go_on(trend.reason)

    def _about_pending(self) -> str | None:
        """Rows that wait in a live queue need no command."""
        history = self.campaign.history
        steps = [step for *_, step in history.pending()]
        for number, batch in enumerate(history.files, 1):
            if count := steps.count(batch.step):
                start = f"Batch {number} has {counted(count, 'pending row')}"
                if (file := Path(batch.details.get("file", ""))).is_file():
                    return f"{start}. Fill it in, and add it: {self._command('add', str(file))}"
                release = self._command("release", batch=number)
                return f"{start}, and its file has moved. Add it, or free those rows: {release}"
        return None

    def _go_on(self, reason: str, left: int | None = None) -> str:
        size = min(left or _BATCH, _BATCH)
        return f"{reason} Label another batch: {self._command('next', '-n', str(size))}"

    def _release_skipped(self, reason: str) -> str:
        return f"{reason} Hand them out again: {self._command('release', '--skipped')}"

    @property
    def export_command(self) -> str:
        name = "labels.ris" if is_ris(self.campaign.pool.path) else "labels.csv"
        return self._command("export", "--out", str(self.folder / name))

    def _command(self, name: str, *words: str, **options: Any) -> str:
        return command(["albench", "campaign", name, str(self.folder), *words], options)
