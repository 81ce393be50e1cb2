"""An encoder turns texts, images or sequences into rows of numbers."""

from collections.abc import Sequence
from typing import Any, Literal

from albench.contracts.arrays import Matrix
from albench.contracts.component import Component


class Encoder(Component):
    """Turns texts, images or sequences into numbers. Implement ``encode``, and perhaps ``fit``.

    An encoder with a ``fit`` of its own is copied and fitted for each split, on the pool alone. Any
    other runs once for a data set. No encoder sees a label.

    Attributes:
        reads: What an item is. A ``text`` is a string, empty if it is missing. An ``image`` is an
            array (h, w) or (h, w, c). From a file it is opaque, with values from 0 to 255, which
            are 8-bit if the file's are. A ``sequence`` is an array of floats (steps, channels).
        standard_images: Whether every image, also one given as an array, must be opaque and hold
            either 8-bit values or floats from 0 to 1, as a pretrained model expects.
        scaling: What ``--scale standard`` does to its output. ``each`` standardises each column,
            ``together`` centres the columns and divides all by one number so that their mean
            variance is 1, and ``none`` leaves them alone. Beside ordinary columns, ``together``
            gives a total variance of at most 16. Sparse rows are not centred.

    Example:
        >>> import albench, numpy as np
        >>> class Length(albench.Encoder):
        ...     def encode(self, items):
        ...         return np.array([[len(text)] for text in items])
        >>> albench.select(["a", "bb", "ccc"], 1, "ise", embed=Length()).tolist()
        [1]
    """

    reads: Literal["text", "image", "sequence"] = "text"
    scaling: Literal["each", "together", "none"] = "each"
    standard_images: bool = False

    def fit(self, items: Sequence[Any]) -> None:
        """Learn from the pool. Any randomness must come from a fixed seed.

        Args:
            items: The pool's texts, images or sequences, as ``reads`` says.
        """

    def encode(self, items: Sequence[Any]) -> Matrix:
        """Turn items into rows of numbers.

        Args:
            items: n texts, images or sequences. A row must not depend on the other items.

        Returns:
            An array or a SciPy sparse matrix of finite numbers, (n, d).
        """
        raise NotImplementedError

    def model_revision(self) -> str | None:
        """For a pretrained encoder, a text that changes whenever its weights do.

        An encoder that returns one has its rows cached on disk in single precision, and is asked
        only about items that it has not seen, a few at a time. Its rows must be dense, and each
        must depend on its own item alone.

        Returns:
            That text, such as a commit's hash. The default, None, turns the cache off.
        """
        return None


def learns(encoder: Encoder) -> bool:
    return type(encoder).fit is not Encoder.fit
