"""The errors that albench raises, and the wording that they share."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """The user's input is wrong. The message names the cause and the fix.

    The command line prints it and exits with status 2. A plugin may raise it for a bad parameter.

    Example:
        >>> try:
        ...     albench.make("strategy", "margn")
        ... except albench.InputError as error:
        ...     print(error)
        unknown strategy 'margn'. Did you mean margin or mean_margin?
    """


class ContractError(RuntimeError):
    """A component broke its contract. The message states the rule."""


class NoModelYet(BaseException):
    """A component read the model while there were too few labels to fit one.

    It is not an ``Exception``, so that a plugin's own ``except Exception`` cannot hide it.
    """


class TooFewLabels(ValueError):
    """An estimator refused a sample, perhaps only because it is small: cross-validation does that.

    A run counts it as a fallback. If the last fit still fails, the run fails with ``cause``.
    """

    def __init__(self, cause: Exception) -> None:
        super().__init__(cause)
        self.cause = cause

    @property
    def notice(self) -> str:
        return (
            f"The model could not be fitted to so few labels yet ({one_line(self.cause)[:150]}), "
            "which counts as a fallback."
        )


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid names closest to a wrong one."""
    names = {name.casefold(): name for name in valid}
    if close := difflib.get_close_matches(wrong.casefold(), names, n=3):
        return f"Did you mean {' or '.join(names[name] for name in close)}?"
    if not names:
        return "There are none to choose from."
    shown = list(names.values())
    return f"Choose from: {', '.join(shown[:30])}{', …' if len(shown) > 30 else '.'}"


def one_line(error: BaseException) -> str:
    """An exception's type and message, on one line of bounded length."""
    text = " ".join(str(error).split())[:400]
    if isinstance(error, InputError | ContractError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
