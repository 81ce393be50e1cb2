"""Any scikit-learn classifier or regressor as a model."""

import warnings
from collections.abc import Collection
from functools import cached_property
from typing import Any, Literal

from albench.adapters.estimator import parts
from albench.adapters.estimator.fitted import FittedClassifier, FittedRegressor, offers_of
from albench.adapters.estimator.inputs import InputForm, input_forms
from albench.adapters.estimator.outputs import LabelForm, LabelForms, adjust_to_classes
from albench.adapters.estimator.tags import FittedTagger, Indicator, needs_tags, takes_tags
from albench.contracts.errors import InputError, TooFewLabels, one_line
from albench.contracts.model import Classifier, Model
from albench.contracts.sample import Sample
from albench.seeds import global_seed
from albench.targets.one_against_rest import OneAgainstRest


class EstimatorModel(Model):
    """Refits a clone of a scikit-learn estimator or pipeline, on the user's own labels.

    Each fit is seeded from the run, as is each ``random_state`` that is None. While a class has no
    label, it is left out of ``class_weight`` and ``priors``, and its probability is 0. With
    tags, a classifier gets an indicator matrix if it takes one, and else one tag at a time.

    Args:
        estimator: A classifier or a regressor, which decides the task that the model serves.
        inputs: ``prepared`` for albench's matrix, or ``given`` for the rows as the user gave them.
            With ``auto`` an estimator gets the given rows if it prepares its own input, is frozen,
            or needs counts.

    Raises:
        ValueError: If the estimator is of neither kind, or one of its parameters is invalid.

    Example:
        >>> from sklearn.linear_model import BayesianRidge
        >>> model = albench.EstimatorModel(BayesianRidge(), inputs="given")
        >>> model.tasks, model.offers
        (('regression',), ['variance'])
    """

    may_refuse = True

    def __init__(
        self, estimator: Any, inputs: Literal["auto", "prepared", "given"] = "auto"
    ) -> None:
        from sklearn.base import is_classifier, is_regressor

        name = type(estimator).__name__
        if not (is_classifier(estimator) or is_regressor(estimator)):
            raise ValueError(f"{name} is not a scikit-learn classifier or regressor")
        if inputs not in ("auto", "prepared", "given"):
            raise ValueError(f"inputs must be auto, prepared or given, not {inputs!r}")
        parts.check_parameters(estimator)
        self.estimator = estimator
        self.inputs = inputs
        self.tasks = ("classification",) if is_classifier(estimator) else ("regression",)
        if is_classifier(estimator) and takes_tags(estimator):
            self.tasks = ("classification", "multilabel")
        self.device = parts.device_of(estimator)
        parameters = estimator.get_params()
        self._unseeded = [
            name
            for name, value in parameters.items()
            if name.rpartition("__")[2] == "random_state" and value is None
        ]
        # An estimator with more neighbours than rows fits, and fails only when it predicts.
        self._counts_neighbours = any(name.endswith("n_neighbors") for name in parameters)
        self._offers = offers_of(estimator)
        self._input_forms: list[InputForm] = []

    @cached_property
    def _label_forms(self) -> LabelForms:
        return LabelForms(self.estimator)

    @property
    def offers(self) -> Collection[str]:
        """What the estimator's methods and parts allow, in the names of `Model.offers`."""
        return self._offers

    def adapt(self, estimator: Any, sample: Sample) -> None:
        """Adjust a fresh clone before it is fitted. It does nothing unless you override it.

        Args:
            estimator: The clone, which is changed in place.
            sample: What it is about to be fitted to.
        """

    def fit(self, sample: Sample, previous: Classifier | None) -> Classifier:
        """Fit a clone. It tries the user's own rows and labels first, and then the prepared ones.

        Args:
            sample: The labelled rows.
            previous: It is not used, since each fit starts afresh.

        Returns:
            The fitted clone as a `Classifier` or a `Regressor`.

        Raises:
            ValueError: If the estimator refuses the sample. A run counts that as a fallback.
        """
        self._input_forms = self._input_forms or input_forms(self.estimator, self.inputs, sample)
        errors: list[Exception] = []
        is_multiple, forms = sample.target.is_multiple, self._label_forms
        label_forms = [Indicator(sample, forms.frozen)] if is_multiple else forms.to_try(sample)
        for input_form in self._input_forms:
            for label_form in label_forms:
                try:
                    fitted = self._fit(sample, input_form, label_form)
                except (InputError, MemoryError):
                    raise
                except Exception as error:
                    errors.append(error)
                    continue
                self._keep(input_form, errors)
                return fitted
        if is_multiple and not needs_tags(self.estimator):
            # A step of a pipeline, such as a choice of features, may take only classes.
            return OneAgainstRest(self, sample, None)
        if isinstance(errors[0], ValueError) and not parts.is_about_a_parameter(errors[0]):
            raise TooFewLabels(self._input_forms[0].explained(errors[0])) from errors[0]
        raise errors[0]

    def _fit(self, sample: Sample, input_form: InputForm, label_form: LabelForm) -> Classifier:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        for name in self._unseeded:
            if "__" in name:
                estimator.set_params(**{name: sample.seed})
            else:
                estimator.random_state = sample.seed
        self.adapt(estimator, sample)
        adjust_to_classes(estimator, sample)
        input_form.adjust(estimator, sample)
        rows, y = sample.in_pool_order(input_form.given)
        X = input_form.shaped(rows)
        with warnings.catch_warnings(record=True) as caught, global_seed(sample.seed):
            # Few labels of many classes are the normal case here, and no sign of a regression.
            warnings.filterwarnings("ignore", "The number of unique classes")
            estimator.fit(X, label_form.written(y))
            if self._counts_neighbours:
                estimator.predict(X[:1])
            columns = label_form.columns(estimator, X)
        # Warnings are passed on only from the attempt that worked.
        for warning in caught:
            warnings.warn_explicit(
                warning.message, warning.category, warning.filename, warning.lineno
            )
        if sample.target.is_numeric:
            return FittedRegressor(self, sample, estimator, input_form)
        kind = FittedTagger if sample.target.is_multiple else FittedClassifier
        return kind(self, sample, estimator, input_form, columns)

    def _keep(self, input_form: InputForm, errors: list[Exception]) -> None:
        """Keeps the first form of the rows that works for the rest of the run."""
        if self._input_forms[0].given and not input_form.given:
            warnings.warn(
                f"The model got the prepared features, as it refused the rows as given "
                f"({one_line(errors[0])}).",
                stacklevel=1,
            )
        self._input_forms = [input_form]
