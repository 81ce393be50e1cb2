"""Benchmark active-learning strategies, and choose which rows to label next.

The names in ``__all__``, ``albench.testing``, and ``kernels``, ``classifiers`` and ``networks`` in
``albench_plugins`` are the public API. Every other module is private.
"""

import time
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from albench.adapters.estimator import EstimatorModel
    from albench.api.aggregation import aggregate
    from albench.api.campaign import Campaign
    from albench.api.comparison import compare
    from albench.api.components import make
    from albench.api.results import Results, load
    from albench.api.selection import select
    from albench.contracts.aggregator import Aggregator, Consensus, Votes
    from albench.contracts.arrays import Floats, Ints, Matrix
    from albench.contracts.encoder import Encoder
    from albench.contracts.errors import InputError
    from albench.contracts.hooks import hookimpl
    from albench.contracts.metric import Evaluation, Metric
    from albench.contracts.model import Classifier, Model, Predictions, Regressor
    from albench.contracts.oracle import Answers, Oracle, Question, Truth
    from albench.contracts.reference import Hidden, Reference
    from albench.contracts.sample import Sample
    from albench.contracts.scenario import Scenario
    from albench.contracts.state import State
    from albench.contracts.stopping import StoppingRule
    from albench.contracts.strategy import Strategy, best
    from albench.contracts.target import Target
    from albench.data.dataset import Dataset
    from albench.data.reading import read
    from albench.labelling.learner import Learner
    from albench.loop.recall import recall_p_value
    from albench.loop.simulation import Simulation

__version__ = "0.3.0"

__all__ = [
    "Aggregator",
    "Answers",
    "Campaign",
    "Classifier",
    "Consensus",
    "Dataset",
    "Encoder",
    "EstimatorModel",
    "Evaluation",
    "Floats",
    "Hidden",
    "InputError",
    "Ints",
    "Learner",
    "Matrix",
    "Metric",
    "Model",
    "Oracle",
    "Predictions",
    "Question",
    "Reference",
    "Regressor",
    "Results",
    "Sample",
    "Scenario",
    "Simulation",
    "State",
    "StoppingRule",
    "Strategy",
    "Target",
    "Truth",
    "Votes",
    "aggregate",
    "best",
    "compare",
    "hookimpl",
    "load",
    "make",
    "read",
    "recall_p_value",
    "select",
]

# Names load on first use, so that `albench --help` imports no numerical library.
_HOMES = {
    "api.aggregation": ["aggregate"],
    "api.campaign": ["Campaign"],
    "api.comparison": ["compare"],
    "api.components": ["make"],
    "api.results": ["Results", "load"],
    "api.selection": ["select"],
    "contracts.aggregator": ["Aggregator", "Consensus", "Votes"],
    "contracts.arrays": ["Floats", "Ints", "Matrix"],
    "data.dataset": ["Dataset"],
    "contracts.encoder": ["Encoder"],
    "contracts.errors": ["InputError"],
    "adapters.estimator": ["EstimatorModel"],
    "contracts.hooks": ["hookimpl"],
    "contracts.metric": ["Evaluation", "Metric"],
    "contracts.model": ["Classifier", "Model", "Predictions", "Regressor"],
    "contracts.reference": ["Hidden", "Reference"],
    "contracts.sample": ["Sample"],
    "contracts.oracle": ["Answers", "Oracle", "Question", "Truth"],
    "contracts.state": ["State"],
    "contracts.stopping": ["StoppingRule"],
    "contracts.strategy": ["Strategy", "best"],
    "contracts.target": ["Target"],
    "contracts.scenario": ["Scenario"],
    "loop.recall": ["recall_p_value"],
    "loop.simulation": ["Simulation"],
    "data.reading": ["read"],
    "labelling.learner": ["Learner"],
}


# A file that was written after this moment may differ from its module in memory.
_IMPORTED_AT = time.time()


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"albench.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'albench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
