"""Tools for a plugin's own tests.

::

    @pytest.mark.parametrize("check", albench.testing.checks_for(Mine), ids=str)
    def test_keeps_the_contract(check):
        check()
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from albench import defaults
from albench.authoring.checks import checks_for
from albench.contracts.arrays import frozen
from albench.contracts.state import State
from albench.data.features import as_features
from albench.loop.ledger import Fitter, Ledger
from albench.registry.plugins import load_plugins
from albench.registry.recipes import recipe_for

__all__ = ["check", "checks_for", "make_state"]


def check(
    component: Any,
    kind: str | None = None,
    plugins: Any = (),
    *,
    model: Any = None,
    task: str | None = None,
) -> None:
    """Run all the checks of `checks_for` on a component.

    Args:
        component: A spec, an object or a class.
        kind: Its kind, such as ``strategy``, if several kinds share its name.
        plugins: Paths of single-file plugins, or modules, whose names the specs may use.
        model: The model to run it with. By default it is an installed one that meets its needs.
        task: Such as ``regression``. By default it is each task that it serves.

    Raises:
        AssertionError: If any check fails. It tells every failure.
        InputError: If there is no such component, or it cannot work with the model or the task.

    Example:
        >>> check("random", task="regression")
    """
    checks = checks_for(component, kind, plugins, model=model, task=task)
    if failures := [failure for one in checks if (failure := one.failure())]:
        raise AssertionError("\n".join([f"{checks[0].subject} fails:", *failures]))


def make_state(
    X: Any,
    labeled: Sequence[int] = (),
    y: Sequence[Any] = (),
    *,
    model: Any = None,
    n_classes: int | None = None,
    seed: int = 0,
    task: str = defaults.TASK,
) -> State:
    """Build the state that a strategy would see.

    Args:
        X: The pool, (N, d). It is taken as it is, with no scaling.
        labeled: Positions in ``X`` of the labelled rows.
        y: Their classes, from 0 to K − 1, their numbers, or tuples of their tags from 0.
        model: A spec, a `Model` or an estimator. By default it is the task's usual one.
        n_classes: The number of classes or tags, if ``y`` does not show the last.
        seed: For ``state.rng`` and the model.
        task: The kind of label, such as ``regression``.

    Returns:
        A state to pass to a strategy's methods.

    Raises:
        InputError: If ``X`` is not a matrix, or the model or the task is unknown.

    Example:
        >>> make_state([[0.0], [1.0], [2.0]], labeled=[0, 2], y=[0, 1]).unlabeled.tolist()
        [1]
    """
    registry = load_plugins(())
    largest = max((np.max(label, initial=1) for label in y), default=1)
    target = registry.task(task).target.numbered(n_classes or int(largest) + 1)
    recipe = recipe_for("model", target.default_model if model is None else model, registry)
    built = recipe.builder(registry)()
    ledger = Ledger(frozen(as_features(X).copy()), target, Fitter(built), seed)
    ledger.add(list(labeled), list(map(target.parse, y)))
    return State(ledger, np.random.default_rng(seed))
