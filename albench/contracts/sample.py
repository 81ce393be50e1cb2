"""What a model learns from."""

from typing import Any

import numpy as np

from albench.contracts import originals
from albench.contracts.arrays import Ints, Matrix, is_sparse
from albench.contracts.target import Labels, Target


class Sample:
    """Labelled rows of a pool, from which a model learns. Each argument is kept as an attribute.

    Args:
        X: The whole prepared pool, (N, d).
        rows: Positions in ``X``, (n,), in the order in which they were labelled. They may repeat.
        y: Their labels, (n,): classes from 0 to K − 1 or, in regression, numbers.
        n_classes: The number of classes, K, whether seen or not. It is 0 in regression.
        seed: For a model that needs random numbers.
        target: The kind of label. ``target.decode(y)`` gives the labels as the user wrote them.

    Attributes:
        classes: The classes that occur in ``y``, ascending.
        enough_to_fit: Whether at least two labels differ.

    Example:
        >>> pool = np.array([[0.0], [1.0], [2.0]])
        >>> sample = albench.Sample(pool, np.array([2]), np.array([1]), n_classes=2, seed=0)
        >>> X, y = sample.plus(0, 0).in_pool_order()
        >>> X.tolist(), y.tolist()
        ([[0.0], [2.0]], [0, 1])
    """

    def __init__(
        self,
        X: Matrix,
        rows: Ints,
        y: Labels,
        n_classes: int,
        seed: int,
        target: Target | None = None,
    ) -> None:
        self.X = X
        self.rows = rows
        self.y = y
        self.n_classes = n_classes
        self.seed = seed
        self.target = target or _plain_target(n_classes)
        self.classes = self.target.classes_in(y)
        self.enough_to_fit = len(self.classes) > 1 or self.target.enough_to_fit(y)

    def __getstate__(self) -> tuple[dict[str, Any], originals.Originals | None]:
        return vars(self), originals.originals_of(self.X)  # NumPy pickles no array's base.

    def __setstate__(self, saved: tuple[dict[str, Any], originals.Originals | None]) -> None:
        attributes, given = saved
        vars(self).update(attributes)
        if given is not None:
            self.X = originals.link(self.X, given.table, given.positions)

    def in_pool_order(self, as_given: bool = False) -> tuple[Matrix, Labels]:
        """The features and labels, ordered so that a fit depends on the set of rows alone.

        Args:
            as_given: Whether the features are the user's own rows, and not the prepared ones.

        Returns:
            Features, (n, d), and labels, (n,).
        """
        order = np.argsort(self.rows, kind="stable")
        X = self.as_given(self.X) if as_given else self.X
        return originals.take(X, self.rows[order]), self.target.take(self.y, order)

    def as_given(self, X: Matrix) -> Any:
        """The rows as the user gave them, for a model that prepares its own input.

        Args:
            X: Prepared rows that the model was asked about, (n, d).

        Returns:
            The same n rows as a frame, an array or a sparse array, before any preparation.

        Raises:
            RuntimeError: If a row of ``X`` cannot be traced to one row that the user gave.
        """
        return originals.as_given(X, self.X)

    def extends(self, earlier: "Sample") -> bool:
        """Whether a model that learnt from an earlier sample only has to add some rows.

        Args:
            earlier: Another sample, such as ``previous.sample`` in `Model.fit`.

        Returns:
            True if this is ``earlier``, followed by zero or more further rows.
        """
        if self.X is not earlier.X or not self.rows.tobytes().startswith(earlier.rows.tobytes()):
            return False
        if isinstance(self.y, np.ndarray):  # The quick way, since models ask at every step.
            return self.y.tobytes().startswith(earlier.y.tobytes())
        first = self.target.take(self.y, np.arange(len(earlier.rows)))
        return bool(self.target.same(first, earlier.y).all())

    def replace(self, rows: Ints, y: Labels, seed: int | None = None) -> "Sample":
        """Another sample of the same pool, such as a bootstrap resample.

        Args:
            rows: Positions in ``X``, (m,).
            y: Their labels, (m,).
            seed: The new sample's seed. By default it is this one's.

        Returns:
            The new sample.
        """
        rows, y = np.asarray(rows, np.intp), y if is_sparse(y) else np.asarray(y, self.target.dtype)
        seed = self.seed if seed is None else seed
        return Sample(self.X, rows, y, self.n_classes, seed, self.target)

    def plus(self, row: int, label: Any) -> "Sample":
        """This sample with one more labelled row.

        Args:
            row: A position in ``X``.
            label: Its class or, in regression, number.

        Returns:
            The new sample. This one stays as it is.
        """
        y = self.target.join([self.y, self.target.pack([label])])
        return self.replace(np.append(self.rows, row), y)


def _plain_target(n_classes: int) -> Target:
    from albench.targets import plain_target  # The built-in targets import this module.

    return plain_target(n_classes)
