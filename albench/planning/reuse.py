"""Decides which stored runs can be reused, and says why the others cannot.

A run of built-ins and of components with a ``version`` is reused while its key and its stamps are
the same. A run of any other code is reused only with ``resume``, by which the user says that
nothing that this code reads has changed.
"""

import uuid
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from albench.planning.plan import Plan
from albench.registry.stamps import changes, stamps_here
from albench.store.database import Store
from albench.store.record import Finished, Inputs, Record, RunId

_MOST_REASONS = 8


class Reuse:
    """Finds the stored runs that a plan can reuse, and records the inputs of new runs."""

    def __init__(self, plan: Plan, resume: bool) -> None:
        self._plan, self._identities, self._resume = plan, plan.identities, resume
        self._changes: dict[tuple[str, str], list[str]] = {}
        self._completed: dict[str, Inputs] = {}
        self._reasons: dict[RunId, str] = {}
        self._resumable: set[RunId] = set()
        # This keeps the command's runs of unversioned code apart from those of earlier commands.
        self._attempt = f"attempt {uuid.uuid4().hex}"
        self._sources = {
            k: v for k, v in self._identities.stamps.items() if k.startswith("module ")
        }

    def stored(self, store: Store) -> dict[RunId, Record]:
        """The records that running again would give."""
        valid, earlier = {}, store.planned_inputs()
        for run, key in self._plan.keys.items():
            planned, candidates = self._identities.inputs(run), store.records(key)
            same = [one for one in candidates if not self._differences(one.inputs, planned)]
            if same and planned.caveats and not self._resume:
                self._reasons[run] = planned.caveats[0]
                self._resumable.add(run)
            elif same:
                valid[run] = same
            elif candidates:
                self._reasons[run] = self._differences(candidates[0].inputs, planned)[0]
            elif run in earlier and earlier[run].parts != planned.parts:
                self._reasons[run] = planned.difference(earlier[run])
        found, refuted = {}, _refuted_attempts(valid.values())
        for run, records in valid.items():
            if kept := [one for one in records if one.inputs.caveats not in refuted]:
                found[run] = next((one for one in kept if one.status == "ok"), kept[0])
            else:
                self._reasons[run] = "their code has given other results since they were stored"
        return found

    def reasons(self, due: Iterable[RunId]) -> list[str]:
        """A line for each cause that makes stored runs run again, except those of `advice`."""
        known = (run for run in due if run in self._reasons and run not in self._resumable)
        common = Counter(self._reasons[run] for run in known).most_common(_MOST_REASONS)
        return [f"{count:,} to run again: {reason}" for reason, count in common]

    def advice(self, due: Iterable[RunId]) -> list[str]:
        """How to keep the stored runs that run again only because their code has no version."""
        counts = Counter(self._reasons[run] for run in due if run in self._resumable)
        return [
            f"{count:,} to run again: {reason}, so albench cannot tell whether the stored runs "
            "still hold. To keep them, add --resume (in Python, resume=True). Those of a component "
            "with a version attribute are kept without it"
            for reason, count in counts.most_common(_MOST_REASONS)
        ]

    def replaces(self, due: Iterable[RunId]) -> bool:
        """Whether any of these runs takes the place of a stored one."""
        return any(run in self._reasons for run in due)

    def complete(self, finished: Finished) -> None:
        """Gives each record its inputs."""
        # A worker imports a module when it starts, and so may have read a later version of it.
        edited = {label for label, _ in stamps_here(self._sources).items() - self._sources.items()}
        for run, record in finished:
            planned = self._identities.inputs(run)
            if planned.digest not in self._completed:
                caveats = (*planned.caveats, self._attempt) if planned.caveats else ()
                self._completed[planned.digest] = replace(planned, caveats=caveats)
            record.inputs = self._completed[planned.digest]
            if unsure := dict.fromkeys(edited & planned.code.keys(), "edited during the run"):
                record.inputs = replace(record.inputs, code=planned.code | unsure)

    def _differences(self, stored: Inputs, planned: Inputs) -> list[str]:
        if (pair := (stored.digest, planned.digest)) not in self._changes:
            # A module that was edited after its import may not match its file, even with resume.
            imports = {k: v for k, v in stored.code.items() if k.startswith("import ")}
            code = stored.code_to_resume | imports if self._resume else stored.code
            caveats = () if planned.caveats else stored.caveats
            self._changes[pair] = changes(code, planned.code) + [
                f"at the last run, {caveat}" for caveat in caveats
            ]
        return self._changes[pair]


def _refuted_attempts(runs: Iterable[list[Record]]) -> set[tuple[str, ...]]:
    """The caveats that identify each earlier attempt whose results a later one contradicts.

    So resuming an interrupted rerun never mixes its runs with those from before an edit.
    """
    refuted = set()
    for records in runs:
        finished = [one for one in records if one.inputs.caveats and one.status == "ok"]
        refuted |= {one.inputs.caveats for one in finished[1:] if one.contradicts(finished[0])}
    return refuted
