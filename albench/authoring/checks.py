"""The contract as named checks."""

import random
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import albench
from albench import defaults
from albench.authoring import cases
from albench.authoring.aggregators import CROWDS, aggregated
from albench.authoring.cases import Case
from albench.authoring.encoders import EncoderTrials
from albench.authoring.trials import Trials
from albench.contracts.errors import ContractError, InputError, one_line, suggest
from albench.contracts.hooks import CONTRACT_KINDS
from albench.contracts.originals import take
from albench.data.preparation import Preparation
from albench.registry.binding import BASES
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import Registry, load_plugins
from albench.registry.recipes import recipe_for
from albench.registry.specs import parse
from albench.seeds import global_seed

_Trial = Callable[[], list[Any]]


@dataclass(frozen=True)
class Check:
    """One rule for one component. Calling it raises AssertionError if the rule is broken."""

    name: str
    rule: str
    subject: str
    _test: Callable[[_Trial], Any]
    _trials: Sequence[tuple[str, _Trial]]

    def failure(self) -> str | None:
        """Run the check.

        Returns:
            The rule, the input that broke it, and how; or None if the rule holds.
        """
        for described, run in self._trials:
            try:
                self._test(run)
            except (Exception, SystemExit) as error:
                return (
                    f"{self.name}\n      rule:  {self.rule}\n      input: {described}\n"
                    f"      got:   {one_line(error)}{_place(error)}"
                )
        return None

    def __call__(self) -> None:
        if failure := self.failure():
            raise AssertionError(f"{self.subject} fails {failure}")

    def __str__(self) -> str:
        return f"{self.subject}-{self.name}"


def _place(error: BaseException) -> str:
    """The first frame outside the harness, which is the plugin's own."""
    home = Path(albench.__file__).parent
    frames = traceback.extract_tb(error.__traceback__)
    outside = [frame for frame in frames if not Path(frame.filename).is_relative_to(home)]
    return f" ({Path(outside[0].filename).name}, line {outside[0].lineno})" if outside else ""


def _runs(run: _Trial) -> None:
    run()


def _repeats(run: _Trial) -> None:
    outcomes = []
    for seed in range(3):
        with global_seed(seed):
            outcomes.append(run())
    if not all(all(map(np.array_equal, outcomes[0], other)) for other in outcomes[1:]):
        raise ContractError("runs with one seed gave different results")


def _leaves_generators(run: _Trial) -> None:
    def states() -> Any:
        return random.getstate(), [np.asarray(part).tolist() for part in np.random.get_state()]  # noqa: NPY002

    run()  # An import may draw a number once.
    np.random.random()  # noqa: NPY002  (So that a component which reseeds it changes its state.)
    random.random()
    before = states()
    run()
    if states() != before:
        raise ContractError("it used or seeded the global generator of numpy.random or random")


def _leaves_inputs(run: _Trial) -> None:
    try:
        run()
    except Exception as error:
        # Any other error belongs to another check.
        if "read-only" in str(error) or "changed the features" in str(error):
            raise


_Rule = tuple[str, str, Callable[[_Trial], None], list[Case]]
_FIRST = {
    "strategy": ("valid_batches", "a batch holds n distinct unlabelled positions in state.X"),
    "reference": ("valid_batches", "a batch holds n distinct unlabelled positions in state.X"),
    "model": ("valid_predictions", "outputs have their shapes, and equal a fresh fit's"),
    "metric": ("finite_score", "a score is one finite number"),
    "oracle": ("valid_answers", "each row gets a label, and any cost is positive"),
    "aggregator": ("valid_labels", "each row with a vote gets a label, and unanimity is kept"),
    "stopping rule": ("answers", "it can be asked after every round"),
    "encoder": ("valid_rows", "each item gets a row of finite numbers, all of one length"),
    "dataset": ("valid_data", "it has two different labels, and features that can be prepared"),
}
_SEEDED: list[_Rule] = [
    (
        "same_seed_same_result",
        "all randomness comes from the seed or rng given",
        _repeats,
        cases.ORDINARY,
    ),
    (
        "no_global_random_state",
        "global generators are left alone",
        _leaves_generators,
        cases.ORDINARY,
    ),
]
_ROBUST: list[_Rule] = [
    (
        "inputs_unchanged",
        "arrays given are read-only; work on a copy",
        _leaves_inputs,
        cases.ORDINARY,
    ),
    (
        "cold_start",
        "it works with no labels; reading the model then is fine",
        _runs,
        cases.COLD_START,
    ),
    ("one_class", "it works while all labels are equal", _runs, cases.ONE_CLASS),
    ("unseen_class", "it works while a class has no label", _runs, cases.UNSEEN_CLASS),
    ("duplicates", "it works when rows are equal", _runs, cases.DUPLICATES),
    ("exhausted_pool", "it works up to the pool's last row", _runs, cases.EXHAUSTED),
    ("many_features", "it works where a Gaussian kernel underflows", _runs, cases.WIDE),
]


def checks_for(
    component: Any,
    kind: str | None = None,
    plugins: Any = (),
    *,
    model: Any = None,
    task: str | None = None,
) -> list[Check]:
    """The named checks of the contract, for one component.

    Args:
        component: A spec, an object or a class.
        kind: Its kind, such as ``strategy``, if several kinds share its name.
        plugins: Paths of single-file plugins, or modules, whose names the specs may use.
        model: The model to run it with. By default it is an installed one that meets its needs.
        task: Such as ``regression``. By default it is each task that it serves.

    Returns:
        Checks, each of which raises AssertionError when called if its rule is broken.

    Raises:
        InputError: If there is no such component, or it cannot work with the model or the task.

    Example:
        >>> str(checks_for("margin", model="parzen")[0])
        'margin-valid_batches'
    """
    registry = load_plugins(plugins)
    kind = kind or _kind_of(component, registry)
    if kind not in CONTRACT_KINDS:
        raise InputError(f"unknown kind of component {kind!r}. {suggest(kind, CONTRACT_KINDS)}")
    if model is not None and kind in ("model", "dataset", "encoder", "aggregator"):
        raise InputError(f"this {kind} is checked without another model. Leave out -m.")
    rules: list[_Rule] = [(*_FIRST[kind], _runs, cases.ORDINARY), *_SEEDED]
    if kind == "dataset" and not isinstance(component, str):
        build = component if callable(component) else lambda: component
        subject = getattr(component, "__name__", None) or component.name
    else:
        recipe = recipe_for(kind, component, registry)
        build, subject = recipe.builder(registry), recipe.name
    if kind == "dataset":
        own = [("its parameters alone", partial(_prepared, build, registry))]
        return [Check(name, rule, subject, test, own) for name, rule, test, _ in rules]
    if kind == "encoder":
        return _encoder_checks(rules, subject, EncoderTrials(component, registry))
    querying = None if model is None else recipe_for("model", model, registry)
    trials = Trials(recipe, registry, querying)
    tasks, checks = trials.tasks(task), []
    if kind == "aggregator":
        return _aggregator_checks(rules, subject, build, tasks)
    for name, rule, test, inputs in [*rules, *_ROBUST]:
        posed = [case.in_task(one) for one in tasks for case in inputs]
        if name == "unseen_class":
            posed = [case for case in posed if case.task == defaults.TASK]
        if runs := [(str(case), partial(trials.run, case)) for case in posed]:
            checks.append(Check(name, rule, subject, test, runs))
    return checks


def _encoder_checks(rules: list[_Rule], subject: str, trials: EncoderTrials) -> list[Check]:
    checks = [Check(name, rule, subject, test, trials.ordinary()) for name, rule, test, _ in rules]
    own = [
        ("own_row", "a row depends on its item and the pool, and on no other item", trials.alone()),
        ("odd_items", "it works on equal, empty and tiny items", trials.odd()),
    ]
    return checks + [Check(name, rule, subject, _runs, runs) for name, rule, runs in own]


def _aggregator_checks(
    rules: list[_Rule], subject: str, build: Callable[[], Any], tasks: list[str]
) -> list[Check]:
    ordinary, *odd = (
        [(f"{crowd}, in {task}", partial(aggregated, build, task, crowd)) for task in tasks]
        for crowd in CROWDS
    )
    rules = [*rules, _ROBUST[0]]
    checks = [Check(name, rule, subject, test, ordinary) for name, rule, test, _ in rules]
    rule = "it works with no votes, no overlap, one label, and ties"
    return [*checks, Check("odd_votes", rule, subject, _runs, list(chain(*odd)))]


def _prepared(build: Callable[[], Any], registry: Registry) -> list[Any]:
    dataset = build().encoded(encoder_builder(registry))
    rows = take(dataset.features, np.arange(min(dataset.X.shape[0], 1000)))
    Preparation(rows, "standard").apply(rows)
    return [dataset.checksum]


def _kind_of(component: Any, registry: Registry) -> str:
    """A component's kind. If several share the name, the first wins: ``ise`` is the strategy."""
    if not isinstance(component, str):
        made = component if isinstance(component, type) else type(component)
        kinds = [kind for kind in CONTRACT_KINDS if issubclass(made, BASES[kind])]
        if not kinds and not hasattr(made, "fit"):
            raise InputError(f"cannot tell what kind of component {component!r} is. Pass kind=.")
        return kinds[0] if kinds else "model"
    name = parse(component).name
    for kind in CONTRACT_KINDS:
        if name in registry.entries[kind]:
            return kind
    known = [name for kind in CONTRACT_KINDS for name in registry.entries[kind]]
    problems = "".join(f" Note: {problem}" for problem in registry.problems)
    raise InputError(f"no component is named {name!r}. {suggest(name, known)}{problems}")
