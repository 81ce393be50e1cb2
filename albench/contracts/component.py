"""What all components of a run have in common."""


class Component:
    """The base of each contract.

    Attributes:
        version: Set it to have stored runs reused while it, the parameters and the class's source
            file are unchanged. Raise it when anything else that the component reads changes.
    """

    version: str | int | None = None
