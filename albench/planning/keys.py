"""The identity of each run: a key for what was asked, and a list of the code that it needs.

The key is a hash of named parts, which are stored too. It holds no version of a package, so it is
the same on every machine. Versions are in the list, which `reuse` checks before it reuses a run.
"""

import hashlib
import json
from collections.abc import Mapping

import albench
from albench.data.dataset import Dataset
from albench.data.encoding.images import ImageStack
from albench.defaults import RANDOM
from albench.planning.setup import Setup
from albench.planning.traits import TraitsByName
from albench.registry.distributions import installation
from albench.registry.fingerprints import fingerprint, settled_attributes
from albench.registry.recipes import Fingerprint, Recipe
from albench.registry.stamps import library_stamps, raised_revisions
from albench.store.record import Inputs, RunId

#: Raise this whenever a change to albench itself can change the picks or scores of a run.
PROTOCOL_REVISION = 1
#: Raise this instead if only splitting or preparation changes, and for no published data set.
#: Stored runs are then computed again, while published runs stay valid.
PREPARATION_REVISION = 2

# Splitting and preparing the data use these, so every run depends on them.
_HARNESS = ("numpy", "scipy", "sklearn")
_IN_CHECKSUM = ("X", "y", "costs", "votes", "features", "embed", "folder", "_source")
_NOT_HASHED = (
    *_IN_CHECKSUM,
    "encoder_fingerprints",
    "name",
    "origin",
    "notes",
    "reading",
    "target",
)


def environment() -> dict[str, str]:
    """The versions that a manifest shows."""
    libraries = ("numba", "numpy", "scikit-learn", "scipy")
    return {
        "albench": albench.__version__,
        "harness": str(PROTOCOL_REVISION),
        **{name: installation().version(name) for name in libraries},
    }


class Identities:
    """What is known of each run's inputs before it starts."""

    def __init__(self, setup: Setup, known: TraitsByName, datasets: Mapping[str, Dataset]) -> None:
        self._setup = setup
        self._pieces = {(r.kind, r.name): self._component(r, known) for r in setup.recipes}
        self._pieces |= {("dataset", name): self._data(one) for name, one in datasets.items()}
        self._datasets = list(datasets)
        self._harness = library_stamps(_HARNESS)
        self._splits = [fingerprint(split).digest for split in setup.splits or ()]
        self._inputs: dict[tuple[str | int, ...], Inputs] = {}

    @property
    def code(self) -> dict[str, str]:
        """A hash of each component's share of a key, for the manifest."""
        pieces = ((r, self._pieces[r.kind, r.name]) for r in self._setup.recipes)
        return {f"{r.kind} {r.name}": _hash(piece.parts)[:16] for r, piece in pieces}

    @property
    def stamps(self) -> dict[str, str]:
        """The stamps of all the code in the comparison, which every machine must share."""
        stamps = dict(self._harness)
        for piece in self._pieces.values():
            stamps |= piece.code
        return {label: one for label, one in stamps.items() if not label.startswith("import ")}

    @property
    def has_users_code(self) -> bool:
        return "release of albench" in self.stamps

    def keys(self, seeds: int, envelope: int) -> dict[RunId, str]:
        """Each run's key, in running order, which keeps together the runs that share a split."""
        keys = {}
        for dataset in self._datasets:
            for seed in range(seeds):
                entrants = [(entrant, 0) for entrant in self._setup.entrants]
                entrants += [(RANDOM, draw + 1) for draw in range(seed, envelope, seeds)]
                for condition in self._setup.conditions:
                    for entrant, draw in entrants:
                        run = RunId(dataset, condition, entrant, seed, draw)
                        keys[run] = self.inputs(run).key(seed, draw)
        return keys

    def inputs(self, run: RunId) -> Inputs:
        """A run's inputs. All seeds share one object, unless the user gave each its own split."""
        kind = *run[:3], run.seed if self._splits else 0
        if kind not in self._inputs:
            self._inputs[kind] = self._assemble(run)
        return self._inputs[kind]

    def _assemble(self, run: RunId) -> Inputs:
        setup = self._setup
        parts = {"the revision of the protocol": str(PROTOCOL_REVISION)}
        parts["the preparation of data"] = str(PREPARATION_REVISION)
        parts |= {f"the option {name}": str(value) for name, value in vars(setup.protocol).items()}
        if not setup.own_labels:
            parts["the source of labels"] = "the aggregator, for every strategy"
        if self._splits:
            parts["the split"] = self._splits[run.seed]
        # A record holds its curves in the order of the metrics, and its stops by name.
        parts["the list of metrics"] = ", ".join(one.spec for one in setup.metrics.values())
        parts["the list of stopping rules"] = ", ".join(setup.stops)
        stamps, caveats = dict(self._harness), set[str]()
        for role, name in setup.roles(run).items():
            piece = self._pieces[name]
            parts |= {label.replace("{role}", role): one for label, one in piece.parts.items()}
            stamps |= piece.code
            caveats.update(piece.caveats)
        return Inputs(parts, stamps, caveats=tuple(sorted(caveats)))

    def _component(self, recipe: Recipe, known: TraitsByName) -> Inputs:
        traits = known.get((recipe.kind, recipe.name))
        found = traits.fingerprint if traits else recipe.fingerprint
        return _piece({"the {role}": recipe.spec}, recipe.name, [found])

    def _data(self, dataset: Dataset) -> Inputs:
        """Hashes all that a data set holds, including its original labels and its column names."""
        held = {k: v for k, v in settled_attributes(dataset).items() if k not in _NOT_HASHED}
        if dataset.given is dataset.X or isinstance(dataset.given, ImageStack):
            del held["given"]
        # No other scenario of the core asks the labeler.
        if self._setup.protocol.scenario != "synthesis" and not self._setup.extensions:
            held.pop("labeler", None)
        found = fingerprint([type(dataset), held], any_library=True)
        fingerprints = [found, *dataset.encoder_fingerprints]
        return _piece({"the data": dataset.checksum}, dataset.name, fingerprints)


def _piece(parts: dict[str, str], name: str, fingerprints: list[Fingerprint]) -> Inputs:
    """What a component adds to the inputs of a run, or a data set with its encoders after it."""
    stamps = {label: one for found in fingerprints for label, one in found.stamps.items()}
    caveats = tuple(found.caveat for found in fingerprints if found.caveat)
    # Two unversioned objects can have equal hashes and behave differently, so the name is added.
    parts["the content of the {role}"] = fingerprints[0].digest + (f" of {name}" if caveats else "")
    for module, revision in raised_revisions(stamps).items():
        parts[f"the revision of {module}"] = revision
    return Inputs(parts, stamps, caveats=caveats)


def _hash(parts: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
