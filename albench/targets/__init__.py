"""The built-in targets. A data set finds them with no plugin loaded."""

from collections.abc import Callable
from functools import cache

import albench
from albench.contracts.hooks import hookimpl
from albench.contracts.target import Target
from albench.targets.classes import Classes
from albench.targets.numbers import Numbers
from albench.targets.tags import Tags


def classification() -> Target:
    """Each label is one of several classes."""
    return Classes(())


def regression() -> Target:
    """Each label is a real number."""
    return Numbers()


def multilabel() -> Target:
    """Each label is a set of tags, which may be empty."""
    return Tags()


BUILT_IN = {"classification": classification, "regression": regression, "multilabel": multilabel}


@hookimpl
def albench_targets() -> dict[str, Callable[[], Target]]:
    return BUILT_IN


class Task(str):
    """A task's name that carries its target, so that file readers get both from the options."""

    target: Target


def target_for(task: str | Target) -> Target:
    """The target of a task that is built in, installed, or found by `Registry.task`."""
    if isinstance(task, Target | Task):
        return task if isinstance(task, Target) else task.target
    found: Target = BUILT_IN[task]() if task in BUILT_IN else albench.make("task", str(task))
    return found


@cache
def plain_target(n_classes: int) -> Target:
    """The target whose labels are the classes themselves or, with no classes, numbers."""
    return Classes(range(n_classes)) if n_classes else Numbers()
