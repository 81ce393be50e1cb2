"""The identity of each run: a key for what was asked, and a list of the code that it needs.

The key is a hash of named parts, which are stored too. It holds no name that is shown, no version
and no source of an imported module, so it is the same on every machine. Those are in the list,
which `reuse` checks before a stored run counts.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import albench
from albench.data.dataset import Dataset
from albench.data.encoding.images import ImageStack
from albench.defaults import RANDOM
from albench.planning.setup import Setup
from albench.planning.traits import TraitsByName
from albench.registry.dependencies import Dependencies, Survey
from albench.registry.distributions import installation
from albench.registry.fingerprints import fingerprint, settled_attributes
from albench.registry.reach import Fingerprint, Reach
from albench.registry.recipes import Recipe
from albench.store.record import Inputs, RunId

#: Raise this whenever a change to albench itself can change the picks or scores of a run.
PROTOCOL_REVISION = 1

# Splitting and preparing the data use these, so they have a part in every run.
_HARNESS = Reach(frozenset({"numpy", "scipy", "sklearn"}))
_IN_CHECKSUM = ("X", "y", "costs", "features", "embed", "folder", "_source")
_NOT_HASHED = (*_IN_CHECKSUM, "encoder_reaches", "name", "origin", "notes", "target")


def environment() -> dict[str, str]:
    """The versions that a manifest shows."""
    libraries = ("numba", "numpy", "scikit-learn", "scipy")
    return {
        "albench": albench.__version__,
        "harness": str(PROTOCOL_REVISION),
        **{name: installation().version(name) for name in libraries},
    }


@dataclass(frozen=True)
class _Piece:
    """What one component or data set adds to the identity of a run."""

    parts: dict[str, str]
    reach: Reach
    needs: Dependencies
    doubts: list[str] = field(default_factory=list)

    @property
    def has_users_code(self) -> bool:
        return bool(self.needs.paths or self.needs.plugin_files or self.reach.interactive)


class Identities:
    """What is known of each run's inputs before it starts."""

    def __init__(self, setup: Setup, known: TraitsByName, datasets: Mapping[str, Dataset]) -> None:
        self.survey = Survey()
        self._setup = setup
        self._pieces = {(r.kind, r.name): self._component(r, known) for r in setup.recipes}
        self._pieces |= {("dataset", name): self._data(one) for name, one in datasets.items()}
        self._datasets = list(datasets)
        self._harness = self.survey.dependencies(_HARNESS).stamps
        self._splits = [fingerprint(split).digest for split in setup.splits or ()]
        self._inputs: dict[tuple[str | int, ...], Inputs] = {}

    @property
    def code(self) -> dict[str, str]:
        """For the manifest: a hash of each component's parts of a key."""
        pieces = ((r, self._pieces[r.kind, r.name]) for r in self._setup.recipes)
        return {f"{r.kind} {r.name}": _hash(piece.parts)[:16] for r, piece in pieces}

    @property
    def users_code(self) -> dict[tuple[str, str], Reach]:
        """The components and data sets whose runs must be watched for what else they load."""
        return {name: one.reach for name, one in self._pieces.items() if one.has_users_code}

    @property
    def installed(self) -> dict[str, str]:
        """The stamps of the built-ins and the packages, which every machine must share."""
        stamps = dict(self._harness)
        for piece in self._pieces.values():
            stamps |= piece.needs.stamps
        return {k: v for k, v in stamps.items() if k.startswith(("built-in ", "package "))}

    def keys(self, seeds: int, envelope: int) -> dict[RunId, str]:
        """In running order, which keeps together the runs that share a split."""
        keys = {}
        for dataset in self._datasets:
            for seed in range(seeds):
                entrants = [(entrant, 0) for entrant in self._setup.entrants]
                entrants += [(RANDOM, draw + 1) for draw in range(seed, envelope, seeds)]
                for model in self._setup.models:
                    for entrant, draw in entrants:
                        run = RunId(dataset, model, entrant, seed, draw)
                        keys[run] = self.inputs(run).key(seed, draw)
        return keys

    def inputs(self, run: RunId) -> Inputs:
        """All seeds share one object, unless each has a split of the user's."""
        kind = *run[:3], run.seed if self._splits else 0
        if kind not in self._inputs:
            self._inputs[kind] = self._assemble(run)
        return self._inputs[kind]

    def _assemble(self, run: RunId) -> Inputs:
        setup = self._setup
        parts = {"the revision of the protocol": str(PROTOCOL_REVISION)}
        parts |= {f"the option {name}": str(value) for name, value in vars(setup.protocol).items()}
        if self._splits:
            parts["the split"] = self._splits[run.seed]
        # A record holds its curves in the order of the metrics, and its stops by name.
        parts["the list of metrics"] = ", ".join(one.spec for one in setup.metrics.values())
        parts["the list of stopping rules"] = ", ".join(setup.stops)
        stamps, paths, doubts = dict(self._harness), dict[str, str](), []
        for role, name in setup.roles(run).items():
            piece = self._pieces[name]
            parts |= {label.replace("{role}", role): one for label, one in piece.parts.items()}
            stamps |= piece.needs.stamps
            paths |= piece.needs.paths
            doubts += [*piece.doubts, *piece.needs.doubts]
        return Inputs(parts, stamps, paths, tuple(sorted(set(doubts))))

    def _component(self, recipe: Recipe, known: TraitsByName) -> _Piece:
        traits = known.get((recipe.kind, recipe.name))
        built = traits.reach if traits else Reach()
        doubts = list(recipe.fingerprint.doubts)
        if built.interactive and not recipe.fingerprint.reach.interactive:
            doubts.append(f"finds {min(built.interactive)} in a script or notebook by its name")
        found = Fingerprint(recipe.code, recipe.fingerprint.reach | built, tuple(doubts))
        return self._piece({"the {role}": recipe.spec}, recipe.name, found)

    def _data(self, dataset: Dataset) -> _Piece:
        """Whatever a data set holds counts, such as its labels as written and its column names."""
        held = {k: v for k, v in settled_attributes(dataset).items() if k not in _NOT_HASHED}
        if dataset.given is dataset.X or isinstance(dataset.given, ImageStack):
            del held["given"]
        if self._setup.protocol.scenario != "synthesis":
            held.pop("labeler", None)
        found = fingerprint(held)
        for reach in dataset.encoder_reaches:
            found = replace(found, reach=found.reach | reach)
        return self._piece({"the data": dataset.checksum}, dataset.name, found)

    def _piece(self, parts: dict[str, str], name: str, found: Fingerprint) -> _Piece:
        needs = self.survey.dependencies(found.reach)
        # Two objects that cannot be hashed may differ in nothing else but their names.
        parts["the content of the {role}"] = found.digest + (f" of {name}" if found.doubts else "")
        for label, revision in needs.raised_revisions.items():
            names = label.removeprefix("built-in ").split(".")
            parts[f"the revision of {'.'.join(names[:2] + names[2:][-1:])}"] = revision
        parts |= {f"the plugin {file}": digest for file, digest in needs.plugin_files.items()}
        return _Piece(parts, found.reach, needs, [f"{name} {doubt}" for doubt in found.doubts])


def _hash(parts: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
