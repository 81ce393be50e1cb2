"""Which rows an estimator reads: the prepared matrix, or the rows as the user gave them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from albench.adapters.estimator.parts import all_parts, input_tags, is_a, is_skorch, library
from albench.contracts.arrays import Matrix
from albench.contracts.errors import InputError
from albench.contracts.originals import is_frame
from albench.contracts.sample import Sample

# These refer to the user's columns, by name or by position.
_COLUMN_PARAMETERS = (
    "categorical_features",
    "categorical_feature",
    "cat_features",
    "monotonic_cst",
    "monotone_constraints",
)
# These steps depend on where zero lies, or on a column's spread, and standardising changes both.
_READ_UNITS = (
    "MaxAbsScaler",
    "Normalizer",
    "PolynomialFeatures",
    "PowerTransformer",
    "VarianceThreshold",
)
#: The largest sparse pool that is made dense for an estimator which takes nothing else.
_DENSE_CELLS = 50_000_000
_SCALING_ADVICE = (
    "The table has text or missing values, so the model got prepared features. Standardising "
    "makes some of them negative. Pass --scale none."
)


@dataclass(frozen=True)
class InputForm:
    """One form in which rows reach an estimator.

    Attributes:
        given: Whether they are the user's own.
        texts: Whether a vectoriser comes first, which takes a sequence and not a table.
        single: Whether numbers become float32.
        dense: Whether a sparse matrix becomes an array.
        advice: What to tell the user if the estimator never accepts them.
    """

    given: bool
    texts: bool = False
    single: bool = False
    dense: bool = False
    advice: str = ""

    def of(self, X: Matrix, sample: Sample) -> Any:
        """The prepared rows ``X`` in this form."""
        return self.shaped(sample.as_given(X) if self.given else X)

    def shaped(self, rows: Any) -> Any:
        if self.texts:
            return _one_column(rows)
        if self.dense and hasattr(rows, "toarray"):
            rows = rows.toarray()
        if self.single and not is_frame(rows) and rows.dtype.kind in "biuf":
            return rows.astype(np.float32)
        return rows

    def adjust(self, estimator: Any, sample: Sample) -> None:
        """Tells CategoricalNB of all categories, since it fails on one that no labelled row has."""
        if self.given and is_a(estimator, "CategoricalNB") and estimator.min_categories is None:
            largest = np.asarray(sample.as_given(sample.X), np.float64).max(axis=0)
            estimator.set_params(min_categories=largest.astype(int) + 1)

    def explained(self, error: ValueError) -> ValueError:
        return ValueError(f"{error} {self.advice}") if self.advice else error


def input_forms(estimator: Any, inputs: str, sample: Sample) -> list[InputForm]:
    """The forms to try, in order."""
    parts = list(all_parts(estimator))
    texts = any(map(_vectorises, parts)) and not any(map(_may_pick_columns, parts))
    given, prepared = (
        InputForm(True, texts),
        InputForm(False, dense=_needs_dense(estimator, sample)),
    )
    if inputs == "auto":
        found = _suitable(parts, sample, given, prepared)
    else:
        found = [given if inputs == "given" else prepared]
    if any(map(is_skorch, parts)):
        return [replace(one, single=single) for one in found for single in (True, False)]
    return found


def _suitable(
    parts: list[Any], sample: Sample, given: InputForm, prepared: InputForm
) -> list[InputForm]:
    if any(_vectorises(one) or is_a(one, "ColumnTransformer", "FrozenEstimator") for one in parts):
        return [given]
    if any(map(_may_prepare, parts)):
        return [given, prepared]
    if any(map(is_skorch, parts)) and sample.as_given(sample.X).ndim > 2:
        return [given, prepared]
    if any(map(_imputes, parts)) and np.isnan(_lowest(sample.as_given(sample.X))):
        return [given, prepared]
    if any(map(_needs_counts, parts)):
        lowest = _lowest(sample.as_given(sample.X))
        if lowest >= 0:
            return [given]
        to_blame = np.isnan(lowest) and sample.X.min() < 0
        return [replace(prepared, advice=_SCALING_ADVICE if to_blame else "")]
    # Whether a count is above zero is lost by standardising it.
    if any(_threshold(part) == 0 for part in parts) and _lowest(sample.as_given(sample.X)) == 0:
        return [given]
    if any(map(_reads_units, parts)) and not np.isnan(_lowest(sample.as_given(sample.X))):
        return [given]
    return [prepared]


def _needs_dense(estimator: Any, sample: Sample) -> bool:
    """An encoder's rows may be sparse, though the user's were not."""
    if isinstance(sample.X, np.ndarray) or sample.X.shape[0] * sample.X.shape[1] > _DENSE_CELLS:
        return False
    return not input_tags(estimator).sparse


def _reads_units(part: Any) -> bool:
    if is_a(part, "StandardScaler"):
        return not part.with_mean or not part.with_std
    return is_a(part, *_READ_UNITS)


def _vectorises(part: Any) -> bool:
    return is_a(part, "CountVectorizer", "HashingVectorizer", "DictVectorizer", "FeatureHasher")


def _may_pick_columns(part: Any) -> bool:
    foreign = library(part) != "sklearn" and not hasattr(part, "predict") and not _vectorises(part)
    own_step = foreign and hasattr(part, "transform") and not is_a(part, "Pipeline")
    return own_step or is_a(part, "ColumnTransformer", "FunctionTransformer")


def _may_prepare(part: Any) -> bool:
    """Whether it depends on the user's own columns, categories or units."""
    if _may_pick_columns(part) or _threshold(part):
        return True
    if is_a(part, "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
        return True
    values = (part.get_params(deep=False).get(name) for name in _COLUMN_PARAMETERS)
    return any(value is not None and not isinstance(value, str) for value in values)


def _imputes(part: Any) -> bool:
    return is_a(part, "SimpleImputer", "KNNImputer", "IterativeImputer", "MissingIndicator")


def _needs_counts(part: Any) -> bool:
    return (
        input_tags(part).positive_only
        or is_a(part, "TfidfTransformer", "SkewedChi2Sampler")
        or getattr(getattr(part, "score_func", None), "__name__", "") == "chi2"
        or (is_a(part, "PowerTransformer") and part.method == "box-cox")
    )


def _threshold(part: Any) -> float | None:
    """Where it cuts each feature in two, if it does."""
    if is_a(part, "BernoulliNB"):
        return float(part.binarize or 0)
    return float(part.threshold) if is_a(part, "Binarizer") else None


def _lowest(rows: Any) -> float:
    """The least value of a table of numbers. It is NaN for gaps, text or images."""
    if is_frame(rows):
        if any(dtype.kind not in "biuf" for dtype in rows.dtypes):
            return np.nan
        rows = rows.to_numpy(np.float64, na_value=np.nan)
    return float(rows.min()) if rows.ndim == 2 and rows.dtype.kind in "biuf" else np.nan


def _one_column(rows: Any) -> list[Any]:
    if rows.ndim == 2 and rows.shape[1] > 1:
        names = f" ({', '.join(map(str, rows.columns[:8]))})" if is_frame(rows) else ""
        raise InputError(
            f"the model starts with a vectoriser, which reads one column, but the data has "
            f"{rows.shape[1]}{names}. Drop the others, or name the column in a ColumnTransformer."
        )
    if hasattr(rows, "iloc"):
        rows = rows.astype(object).where(rows.notna(), "")
    return list(np.asarray(rows, object).ravel())
