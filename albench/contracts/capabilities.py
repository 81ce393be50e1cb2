"""What a model offers and another component needs. Any name will do; these are built in."""

from collections.abc import Collection

from albench.contracts.target import Target

CAPABILITIES = {
    "probabilities": "class probabilities",
    "decision": "a decision function",
    "margins": "class probabilities or a decision function",
    "logistic": "the weights of a logistic regression",
    "embeddings": "embeddings",
    "samples": "samples of its predictions",
    "variance": "a predictive variance",
    "posterior": "a posterior covariance",
}
#: In a component's ``tasks``, this stands for every task, since the component reads no label.
ANY_TASK = "any"


def names(declared: Collection[str]) -> set[str]:
    """A component's ``needs``, ``offers`` or ``tasks``. A single name needs no tuple."""
    return {declared} if isinstance(declared, str) else set(declared)


def serves(tasks: Collection[str], task: str) -> bool:
    """Whether a component that declares these ``tasks`` can work in ``task``."""
    return not names(tasks).isdisjoint((task, ANY_TASK))


def unmet(needs: Collection[str], offers: Collection[str]) -> list[str]:
    """In words, each of ``needs`` that is not among a model's ``offers``.

    A need such as ``logistic|posterior`` is met by any of its names.
    """
    # A model with no hidden layer has its input as its embedding.
    offered = names(offers) | {"embeddings"}
    if offered & {"probabilities", "decision"}:
        offered.add("margins")
    return [in_words(need) for need in sorted(names(needs)) if offered.isdisjoint(need.split("|"))]


def needs_in(target: Target, needs: Collection[str]) -> set[str]:
    """The needs, without any alternative that has no meaning in the target's task."""
    return {
        "|".join(name for name in need.split("|") if name not in target.inapplicable) or need
        for need in names(needs)
    }


def in_words(need: str) -> str:
    return " or ".join(CAPABILITIES.get(name, repr(name)) for name in need.split("|"))
