"""Which rows to label next."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np

from albench import defaults
from albench.contracts.arrays import Ints
from albench.contracts.errors import InputError
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy
from albench.data.encoding.columns import encode
from albench.data.features import unmasked
from albench.data.streamed import StoredRows, is_large
from albench.labelling.selection import PartlyLabelled, Selection
from albench.planning.compatibility import check_needs, check_scenario, check_task
from albench.planning.options import normalised
from albench.planning.traits import traits_of
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins
from albench.registry.recipes import recipe_for

#: On fewer rows, threads save less time than it takes to count the cores.
_THREADED_ROWS = 1000

_log = logging.getLogger("albench")


def select(
    X: Any,
    n: int | None = None,
    strategy: str | Strategy | type[Strategy] = defaults.STRATEGY,
    y: Any = None,
    model: Any = None,
    scale: Literal["standard", "none"] = defaults.SCALE,
    seed: int = 0,
    jobs: int = 1,
    *,
    stop: str | StoppingRule | None = None,
    plugins: Sequence[Any] | Any = (),
    task: str = defaults.TASK,
    embed: Any = None,
    relevant: Any = None,
) -> Ints:
    """Choose the rows to label next.

    Args:
        X: An array, a sparse matrix or a data frame, (N, d). Its index plays no part. Or N texts,
            images or sequences, as `Dataset` takes them. With ``auto``, ``margin``, ``ise`` or
            ``random``, a very large array is not copied, so it may be a memory-mapped one.
        n: How many rows, or with ``stop`` the most.
        strategy: A spec or a `Strategy`.
        y: A label for each row, (N,). None, NaN, an empty text or a mask means "no label yet".
        model: A spec, a `Model` or a scikit-learn estimator. By default it is ``logistic``, or
            ``ridge`` in regression.
        scale: Whether to standardise numeric features.
        seed: The same seed gives the same rows.
        jobs: Threads for the kernels, or −1 for all cores. They change no result.
        stop: A stopping rule that needs no labels, such as ``"divergence(delta=0.01)"``.
        plugins: Paths of single-file plugins, or modules, whose names the specs may use.
        relevant: The label that a search seeks, for the strategy ``relevance``.
        task: Whether the labels are classes or numbers.
        embed: The encoders of columns of texts or images, as in ``{"text": "sentence"}``. One
            encoder alone takes all the columns that it can read.

    Returns:
        The 0-based numbers of the rows, in the order picked, (n,). Without ``stop``, no two of the
        rows are equal while others are left, unless the strategy is ``random``.

    Raises:
        InputError: If the input is wrong, or the components cannot work together.

    Example:
        >>> import albench, numpy as np
        >>> albench.select(np.random.default_rng(0).normal(size=(100, 2)), 3).shape
        (3,)
    """
    request = Request(n, strategy, model, scale, seed, jobs, stop, plugins, task)
    X = unmasked(X)
    X = StoredRows([X]) if request.streams(X) else X
    encoded = encode(X, embed, encoder_builder(request.registry))
    rows = encoded.features.shape[0]
    labels, target = request.target.read(np.full(rows, np.nan) if y is None else y, rows)
    known = target.known(labels)
    if known.all() and n != 0 and (target.decode(labels) == -1).any():
        raise InputError(
            "every row has a label, since −1 is a label like any other. To mark a row as not "
            "labelled, use None or NaN, as in np.where(y == -1, np.nan, y)."
        )
    for doubt in encoded.notes + target.warnings(labels[known]):
        _log.warning("%s", doubt)
    pool = PartlyLabelled(encoded.features, encoded.given, labels, target)
    selection = request.start(pool if relevant is None else pool.seeking(relevant))
    chosen = selection.choose(n, request.rule)
    selection.tell_the_user()
    return chosen


@dataclass
class Request:
    """What to select. It is checked before any data is read."""

    n: int | None
    strategy: Any = defaults.STRATEGY
    model: Any = None
    scale: str = defaults.SCALE
    seed: int = 0
    jobs: int = 1
    stop: Any = None
    plugins: Any = ()
    task: str = defaults.TASK

    def __post_init__(self) -> None:
        normalised({"scale": self.scale, "jobs": self.jobs})
        if self.n is None and self.stop is None:
            raise InputError("say how many rows to select with -n, or give a rule with --stop.")
        for name, value in (("n", 0 if self.n is None else self.n), ("seed", self.seed)):
            if not isinstance(value, Integral) or isinstance(value, bool) or value < 0:
                raise InputError(f"{name} must be a whole number of at least 0, not {value!r}.")
        self.registry = registry = load_plugins(self.plugins)
        for problem in registry.problems:
            _log.warning("%s", problem)
        self.task = task = registry.task(self.task)
        self.target = task.target
        model = self.target.default_model if self.model is None else self.model
        recipes = [
            recipe_for("strategy", self.strategy, registry, hashed=False),
            recipe_for("model", model, registry, hashed=False),
        ]
        if self.stop is not None:
            recipes.append(recipe_for("stopping rule", self.stop, registry, hashed=False))
        built = [recipe.builder(registry)() for recipe in recipes]
        traits = [traits_of(component) for component in built]
        for recipe, declared in zip(recipes, traits, strict=True):
            check_task(recipe, declared, self.task, registry)
        self.name, self._spec = recipes[0].name, recipes[0].spec
        check_scenario(self.name, traits[0], "pool", registry)
        self.model_name, self._model_traits = recipes[1].name, traits[1]
        check_needs(self.name, traits[0], self.model_name, traits[1], self.task, registry)
        self._strategy, self._model, *rules = built
        self.rule: StoppingRule | None = rules[0] if rules else None

    def streams(self, X: Any) -> bool:
        """Whether ``X`` is too large to copy, and all the components can do without."""
        return is_large(X) and self.rule is None and self._strategy.can_stream(X.shape, self._model)

    def build(self, kind: str, spec: str) -> Any:
        """A metric or a stopping rule, which must suit the task and the model."""
        recipe = recipe_for(kind, spec, self.registry, hashed=False)
        traits = traits_of(component := recipe.builder(self.registry)())
        check_task(recipe, traits, self.task, self.registry)
        check_needs(
            recipe.name, traits, self.model_name, self._model_traits, self.task, self.registry
        )
        return component

    def start(self, pool: PartlyLabelled) -> Selection:
        jobs = self.jobs if self.jobs != -1 else 1 if pool.y.shape[0] < _THREADED_ROWS else _cores()
        return Selection(pool, self._strategy, self._spec, self._model, self.scale, self.seed, jobs)


def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())
