"""A plugin with a task and a scenario of its own. It uses only the public API."""

import numpy as np
from scipy import sparse

import albench

LETTERS = "abc"


class Letters(albench.Target):
    """Each label is a set of letters, written as "ab" and held as a row of a sparse matrix."""

    task = "letters"
    default_model = "nearest_row"
    default_metrics = ("exact_match",)
    campaign_metric = "exact_match"
    gap = ()

    def read(self, y, rows):
        return self.encode([label if isinstance(label, str) else "" for label in y]), self

    def encode(self, labels):
        return self.pack([[LETTERS.index(letter) for letter in label] for label in labels])

    def decode(self, y):
        return np.array(["".join(LETTERS[k] for k in label) for label in self.unpack(y)])

    def pack(self, labels):
        cells = [[k in label for k in range(len(LETTERS))] for label in labels]
        return sparse.csr_array(np.array(cells, float).reshape(-1, len(LETTERS)))

    def unpack(self, y):
        return [tuple(np.flatnonzero(row).tolist()) for row in y.toarray()]

    def join(self, parts):
        return sparse.vstack(parts, "csr")

    def known(self, y):
        return y.sum(axis=1) > 0

    def constant(self, y):
        return (0,)

    def examples(self, classes, X):
        return np.array(["a", "ab", "bc"])[classes]


class NearestRow(albench.Model):
    """The label of the nearest labelled row, whatever a label is."""

    tasks, offers = ("any",), ()

    def fit(self, sample, previous):
        return _Neighbours(self, sample)


class _Neighbours(albench.Classifier):
    def predict(self, X):
        known, y = self.sample.in_pool_order()
        return self.sample.target.take(y, ((X[:, None] - known) ** 2).sum(axis=2).argmin(axis=1))


class ExactMatch(albench.Metric):
    """The share of rows whose whole label is right."""

    tasks = ("any",)

    def score(self, evaluation):
        target = evaluation.state.sample.target
        return target.same(evaluation.y, evaluation.predictions.labels).mean()


class Panel(albench.Scenario):
    """The strategy names a row and one of three people, of whom the first is always wrong."""

    methods = ("assign", "query")
    tasks = ("classification",)
    repeats_rows = True

    def run(self, simulation):
        simulation.start()
        while simulation.room:
            if hasattr(simulation.strategy, "assign"):
                row, person = simulation.consult("assign", simulation.spent)
            elif len(simulation.state.unlabeled):
                (row,), person = simulation.ask(1), simulation.rng.integers(3)
            else:
                break
            label = simulation.truth.y[[row]]
            simulation.buy([row], label if person else 1 - label, annotator=str(person))
            simulation.end_round()


class AllThree(albench.Strategy):
    """Every person in turn for each row."""

    def assign(self, state, spent):
        return divmod(spent, 3)


@albench.hookimpl
def albench_targets():
    return {"letters": Letters}


@albench.hookimpl
def albench_scenarios():
    return {"panel": Panel}


@albench.hookimpl
def albench_strategies():
    return {"all_three": AllThree}


@albench.hookimpl
def albench_models():
    return {"nearest_row": NearestRow}


@albench.hookimpl
def albench_metrics():
    return {"exact_match": ExactMatch}
