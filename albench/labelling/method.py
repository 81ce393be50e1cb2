"""How the rows of a real pool are chosen: a strategy, a model and their options."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from albench import defaults
from albench.contracts.aggregator import Aggregator
from albench.contracts.capabilities import needs_in
from albench.contracts.errors import InputError, one_line
from albench.contracts.model import Model
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy
from albench.data import streamed
from albench.planning.compatibility import check_needs, check_scenario, check_task
from albench.planning.options import normalised
from albench.planning.traits import Traits, traits_of
from albench.registry.plugins import load_plugins
from albench.registry.recipes import Recipe, recipe_for

#: On fewer rows, threads save less time than it takes to count the cores.
_THREADED_ROWS = 1000
#: On more rows, the strategy does not consult the model auto.
_AUTO_ROWS = 20_000

_log = logging.getLogger("albench")


def check_count(name: str, value: Any, least: int = 0) -> None:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


@dataclass(kw_only=True)
class Method:
    """The options of `albench.select` that name components. They are checked before data is read.

    Attributes:
        default_model: It stands for a ``model`` of None if it serves the task. Otherwise, or if it
            is None too, the task's own default does.
        target: That of the task, before any label.
        strategy_recipe, model_recipe: What builds each, with its name and its spec.
    """

    strategy: Any = defaults.STRATEGY
    model: Any = None
    default_model: str | None = defaults.MODEL
    scale: str = defaults.SCALE
    seed: int = 0
    jobs: int = 1
    stop: Any = None
    aggregator: Any = None
    plugins: Any = ()
    task: str = defaults.TASK

    def __post_init__(self) -> None:
        normalised({"scale": self.scale, "jobs": self.jobs})
        check_count("seed", self.seed)
        self.registry = load_plugins(self.plugins)
        for problem in self.registry.problems:
            _log.warning("%s", problem)
        self.task = task = self.registry.task(self.task)
        self.target = task.target
        if self.model is None:
            wanted = self.default_model
            serves = wanted and self._traits(self._recipe("model", wanted)).serves(task)
            self.model = wanted if serves else self.target.default_model
        self.strategy_recipe = self._recipe("strategy", self.strategy)
        self.model_recipe = self._recipe("model", self.model)
        check_task(self.model_recipe, self._traits(self.model_recipe), task, self.registry)
        # The task's plain model stands in for auto where that cannot serve a strategy.
        is_auto = self.model_recipe.spec == defaults.MODEL
        self._plain = self._recipe("model", self.target.default_model) if is_auto else None
        stop = None if self.stop is None else self._recipe("stopping rule", self.stop)
        self._queried = self._model_for([self.strategy_recipe, *filter(None, [stop])])
        traits = traits_of(self._checked(self.strategy_recipe, self._queried))
        check_scenario(self.strategy_recipe.name, traits, "pool", self.registry)
        self.rule: StoppingRule | None = self._checked(stop, self._queried) if stop else None
        if self.aggregator is not None:
            self.new_aggregator()

    def new_aggregator(self) -> Aggregator:
        aggregator: Aggregator = self.build("aggregator", self.aggregator or defaults.AGGREGATOR)
        return aggregator

    def new_strategy(self) -> Strategy:
        strategy: Strategy = self.strategy_recipe.builder(self.registry)()
        return strategy

    def new_model(self) -> Model:
        model: Model = self.model_recipe.builder(self.registry)()
        return model

    def new_query_model(self, pool_size: int) -> Model:
        """The model that the strategy consults, on a pool of so many rows.

        On a large one, auto would take too long in every round.
        """
        plain = self._plain if pool_size > min(_AUTO_ROWS, streamed.MOST_ROWS_HELD) else None
        model: Model = (plain or self._queried).builder(self.registry)()
        return model

    def build(self, kind: str, spec: Any) -> Any:
        """A further component, such as a metric, which must suit the task and the model."""
        return self._checked(self._recipe(kind, spec), self.model_recipe)

    def check_size(self, n: int | None) -> None:
        """Refuse a size of batch that is no count, or is left out though no rule ends a batch."""
        if n is None and self.rule is None:
            raise InputError("say how many rows to select with -n, or give a rule with --stop.")
        check_count("n", 0 if n is None else n)

    def streams(self, X: Any) -> bool:
        """Whether ``X`` is better not copied, and all the components can do without."""
        is_quicker = streamed.is_quicker_streamed(X) and not self.target.is_multiple
        if not (is_quicker or streamed.is_large(X)) or self.rule is not None:
            return False
        return self.new_strategy().can_stream(X.shape, self.new_query_model(len(X)))

    def threads_for(self, rows: int) -> int:
        if self.jobs != -1 or rows < _THREADED_ROWS:
            return max(1, self.jobs)
        from joblib import cpu_count

        return int(cpu_count())

    def _recipe(self, kind: str, given: Any) -> Recipe:
        return recipe_for(kind, given, self.registry, hashed=False)

    def _traits(self, recipe: Recipe) -> Traits:
        return traits_of(recipe.builder(self.registry)())

    def _model_for(self, readers: list[Recipe]) -> Recipe:
        """The plain model, if the readers' needs name something that it has and auto lacks."""
        if self._plain is None:
            return self.model_recipe
        needs = [need for one in readers for need in needs_in(self.target, self._traits(one).needs)]
        lacking = self._traits(self._plain).offers - self._traits(self.model_recipe).offers
        return self._plain if lacking & set("|".join(needs).split("|")) else self.model_recipe

    def _checked(self, recipe: Recipe, model: Recipe) -> Any:
        traits = traits_of(component := recipe.builder(self.registry)())
        if traits.promised_recall is not None:
            raise InputError(
                f"the rule {recipe.name} needs the order in which rows were read. To end a real "
                "search by it, give a campaign --relevant and --recall."
            )
        check_task(recipe, traits, self.task, self.registry)
        check_needs(recipe.name, traits, model.name, self._traits(model), self.task, self.registry)
        return component


@contextmanager
def failures_worded(name: str, path: Path) -> Iterator[None]:
    """Turns a failure of a strategy or its model into a short message."""
    try:
        yield
    except (InputError, OSError):
        raise
    except MemoryError:
        raise InputError(
            f"{name} ran out of memory on {path}. Use a sample of its rows, fewer columns, "
            "or another strategy."
        ) from None
    except Exception as error:
        raise InputError(
            f"{name} or its model failed, and nothing was written: {one_line(error)}"
        ) from error
