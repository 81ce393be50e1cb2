"""What the page is told: a person's row, their history, and how far the campaign is."""

import hashlib
from typing import Any

import numpy as np

from albench.labelling.campaign.advice import Adviser
from albench.labelling.campaign.machines import MachineAnswers, machine_answers, machine_name
from albench.labelling.campaign.opened import OpenCampaign
from albench.labelling.campaign.suggestions import answers_of, suggestions_for
from albench.labelling.live.campaign import NOTE, row_of
from albench.labelling.live.dispatcher import Dispatcher
from albench.labelling.live.rows import RowViewer
from albench.loop.annotations import Annotation

Json = dict[str, Any]

_DISPUTES_LISTED = 30


class Screen:
    """Its methods take the campaign as `LiveCampaign.reading` gives it.

    Args:
        machine: The one whose labels are shown as suggestions, if any.
    """

    def __init__(self, dispatcher: Dispatcher, machine: str | None = None) -> None:
        self._dispatcher, self._live, self._machine = dispatcher, dispatcher.live, machine
        self._answers: MachineAnswers = {}
        self._answers_at: object = None
        if machine is not None:
            with self._live.reading() as campaign:
                answers_of(campaign, machine)  # It refuses an unknown name.
        self._viewer: RowViewer | None = None
        self._summaries: dict[int, Json] = {}

    def viewer(self, campaign: OpenCampaign) -> RowViewer:
        if self._viewer is None or self._viewer.pool is not campaign.pool:
            self._viewer, self._summaries = RowViewer(campaign.pool), {}
        return self._viewer

    @property
    def identity(self) -> str:
        """It tells this campaign from others that are served at the same address on other days."""
        with self._live.reading() as campaign:
            started = campaign.log.steps[0].time
        return hashlib.sha256(ascii((self._live.folder, started)).encode()).hexdigest()[:16]

    def row(self, campaign: OpenCampaign, name: str, item: int, in_dispute: bool = False) -> Json:
        """Others' answers are shown only to settle a dispute, since they would sway an opinion."""
        row, history = row_of(campaign, item), campaign.history
        own = [one for one in history.annotations.of(item) if one.annotator == name]
        notes = history.items[item].notes
        return {
            "item": item,
            "name": campaign.name_of(row).removeprefix("the pool's "),
            "cells": [
                column._asdict() | {"text": text}
                for column, text in self.viewer(campaign).cells(row)
            ],
            "own": self._entry(campaign, own[-1]) if own else None,
            "note": notes.get((name, NOTE), ""),
            "suggestion": self._suggestion(campaign, row),
            "answers": [
                {"name": one.annotator or "unnamed", "label": one.label}
                | {"note": notes.get((one.annotator, NOTE))}
                for one in history.annotations.answers(item)
            ]
            if in_dispute
            else None,
        }

    def _suggestion(self, campaign: OpenCampaign, row: int) -> str | None:
        if self._machine is None:
            return None
        if self._answers_at != (version := (campaign.pool, len(campaign.log.machine_labels))):
            name = machine_name(campaign.history, self._machine)
            self._answers, self._answers_at = machine_answers(campaign).get(name, {}), version
        return suggestions_for(campaign, self._answers, np.array([row]))[0]

    def state(self, campaign: OpenCampaign, name: str, listed: int) -> Json:
        """Everything but the row. ``listed`` is how far back the history goes."""
        history, dispatcher, settings = campaign.history, self._dispatcher, campaign.settings
        own = {one.row: one for one in history.annotations if one.annotator == name}
        latest = sorted(own.values(), key=lambda one: str(one.time), reverse=True)[:listed]
        found, abandoned = dispatcher.progress, self._live.abandoned_classes()
        disputed = [*filter(history.annotations.is_disputed, found.disputed if found else [])]
        return {
            "campaign": self._live.folder.name,
            "export_command": Adviser(campaign, self._live.folder).export_command,
            "name": name,
            "classes": [one for one in self._live.classes() if one not in abandoned],
            "is_declared": settings.classes is not None,
            "is_numeric": campaign.pool.options.label_kind.is_numeric,
            "is_multiple": campaign.pool.options.label_kind.is_multiple,
            "rows": len(campaign.pool.table),
            "labelled": len(campaign.pool_rows(campaign.rows_at("labelled"))),
            "skipped": len(history.at("skipped")),
            "queued": len(self._live.queue()),
            "present": dispatcher.present(),
            "problem": dispatcher.problem,
            "own": len(own),
            "history": [
                self._entry(campaign, one) for one in latest if campaign.rows[one.row] >= 0
            ],
            "disputed": len(disputed),
            "disputes": [self._summary(campaign, item) for item in disputed[:_DISPUTES_LISTED]],
            **self._progress(),
        }

    def _progress(self) -> Json:
        if (found := self._dispatcher.progress) is None:
            return {"counts": []}
        summary = found.progress
        if (score := found.estimate) is not None:
            summary = (
                f"Estimated {found.metric.replace('_', ' ')}: {score.value:.3g} (95% interval "
                f"{score.low:.3g} to {score.high:.3g})."
            )
        counts = sorted(found.classes.items(), key=lambda pair: -pair[1])
        return {
            "done": found.done,
            "goal": found.goal,
            "summary": summary,
            "labels_left": found.labels_left,
            "counts": counts,
        }

    def _entry(self, campaign: OpenCampaign, annotation: Annotation) -> Json:
        item = annotation.row
        last = campaign.history.annotations.current(item)[-1:]
        overruling = [one.label for one in last if one.corrects and one != annotation]
        return self._summary(campaign, item) | {
            "label": annotation.label,
            "corrects": annotation.corrects,
            "settled_as": overruling[0] if overruling else None,
            "has_note": (annotation.annotator, NOTE) in campaign.history.items[item].notes,
        }

    def _summary(self, campaign: OpenCampaign, item: int) -> Json:
        viewer = self.viewer(campaign)
        if item not in self._summaries:
            image = next((one.position for one in viewer.columns if one.role == "image"), None)
            row = campaign.rows[item]
            text = viewer.heading(row) or campaign.name_of(row).removeprefix("the pool's ")
            self._summaries[item] = {"item": item, "text": text, "image": image}
        return self._summaries[item]
