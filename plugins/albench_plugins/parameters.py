"""Ranges of parameters. The registry checks a spec's values against these annotations."""

from collections.abc import Collection
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Gt, Le, Lt

Positive: TypeAlias = Annotated[float, Gt(0)]
NonNegative: TypeAlias = Annotated[float, Ge(0)]
Fraction: TypeAlias = Annotated[float, Gt(0), Lt(1)]
Probability: TypeAlias = Annotated[float, Ge(0), Le(1)]
Count: TypeAlias = Annotated[int, Ge(1)]
Natural: TypeAlias = Annotated[int, Ge(0)]
Bandwidth: TypeAlias = Positive | list[Positive] | Literal["auto", "scott", "median"]
DensityMethod: TypeAlias = Literal["auto", "exact", "nystrom"]

#: The ``tasks`` of components that serve these, unless one of their parameters rules one out.
ANY_TASK: Collection[str] = ("any",)
BOTH_TASKS: Collection[str] = ("classification", "regression")
