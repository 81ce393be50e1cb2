"""A reference that has every label."""

from albench import Reference


class Full(Reference):
    """The score with every label of the pool."""

    whole_pool = True
    tasks = ("classification", "regression", "multilabel")
