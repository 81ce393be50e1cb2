"""Which rows to label next."""

from collections.abc import Sequence
from typing import Any, Literal

from albench import defaults
from albench.contracts.arrays import Ints
from albench.contracts.stopping import StoppingRule
from albench.contracts.strategy import Strategy
from albench.labelling.learner import Learner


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
    classes: Sequence[Any] | None = None,
    stop: str | StoppingRule | None = None,
    plugins: Sequence[Any] | Any = (),
    task: str = defaults.TASK,
    embed: Any = None,
    keep: Any = (),
    relevant: Any = None,
) -> Ints:
    """Choose the rows to label next. It is one `Learner.ask` of a new `Learner`.

    Args:
        X: The pool: N rows of a table, or N texts, images or sequences.
        n: How many rows, or with ``stop`` the most.
        y: A label for each row, (N,). None, NaN, an empty text or a mask means "no label yet".
            For tags it is a list of tags for each row, or a matrix of 0 and 1, (N, T).
        strategy, model, scale, seed, jobs, classes, stop, plugins, task, embed, keep, relevant: As
            for `Learner`.

    Returns:
        The 0-based numbers of the rows, in the order picked, (n,).

    Raises:
        InputError: If the input is wrong, or the components cannot work together.

    Example:
        >>> import albench, numpy as np
        >>> albench.select(np.random.default_rng(0).normal(size=(100, 2)), 3).shape
        (3,)
    """
    return Learner(
        X,
        strategy,
        y,
        model,
        scale,
        seed,
        jobs,
        classes=classes,
        stop=stop,
        plugins=plugins,
        task=task,
        embed=embed,
        keep=keep,
        relevant=relevant,
    ).ask(n)
