"""Strategies for several annotators beside their peers, on the recorded votes of music.

python -m benchmarks.annotators [--seeds N] [--quick]
"""

import argparse
import contextlib
import io

import numpy as np
from cleanlab import multiannotator

import albench
from albench_plugins.strategies.annotators.pairs import in_turn
from albench_plugins.strategies.maths.held_out import held_out_predictions
from benchmarks.timing import show


class Cleanlab(albench.Strategy):
    """cleanlab's own ActiveLab scores and CROWDLAB labels, from five-fold cross-validation."""

    needs = ("probabilities",)
    seen = None

    def _inputs(self, state):
        if self.seen != len(state.votes):
            y = np.full(state.available.shape, np.nan)
            y[state.votes.rows, state.votes.annotators] = state.votes.labels
            folds = np.arange(len(state.labeled)) % 5
            proba = np.empty((len(folds), state.n_classes))
            for fold in (folds == number for number in range(5)):
                proba[fold] = held_out_predictions(state, fold).proba[state.labeled[fold]]
            self.seen = len(state.votes)
            self.inputs = y[state.labeled][:, np.unique(state.votes.annotators)], proba
        return self.inputs

    def query_votes(self, state, n):
        unlabeled = state.predictions.proba[state.unlabeled] if len(state.unlabeled) else None
        with contextlib.redirect_stdout(io.StringIO()):
            found = multiannotator.get_active_learning_scores(*self._inputs(state), unlabeled)
        scores = np.ones(len(state.X))
        scores[state.labeled], scores[state.unlabeled] = found
        return in_turn(state, -scores, n, lambda annotators: state.rng.choice(annotators, 1))

    def infer_labels(self, state):
        if len(state.votes) == len(state.labeled):
            return None  # It refuses votes of which no two are on one row.
        found = multiannotator.get_label_quality_multiannotator(
            *self._inputs(state),
            return_detailed_quality=False,
            return_annotator_stats=False,
            verbose=False,
        )
        return state.sample.replace(state.labeled, found["label_quality"].consensus_label)


ENTRANTS = {
    "auto": "auto",
    "active_lab": "active_lab",
    "ie_thresh": "ie_thresh",
    "margin": "margin",
    "cleanlab's ActiveLab": Cleanlab(),
    "scikit-activeml's IEThresh": 'skactiveml("IntervalEstimationThreshold")',
    "scikit-activeml's wrapper of margin": 'skactiveml("SingleAnnotatorWrapper", '
    'strategy="UncertaintySampling", method="margin_sampling")',
}


def compare(title, entrants, data, **options):
    options |= {"initial": 50, "batch_size": 50, "metrics": "accuracy", "jobs": 1}
    results = albench.compare(data, entrants, **options)
    assert not results.failed, results.runs.error.max()
    rows = (
        [
            one.strategy,
            f"{one.aulc:.3f}",
            f"{100 * one.gain:+.1f} ({100 * one.gain_low:+.1f} to {100 * one.gain_high:+.1f})",
            f"{one.final:.3f}",
        ]
        for one in results.leaderboard.itertuples()
    )
    show(title, ["Strategy", "AULC", "Gain in points (95% interval)", "Final accuracy"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--quick", action="store_true", help="a simulated crowd on wine, offline")
    args = parser.parse_args()
    setting = {"data": "music", "seeds": args.seeds, "budget": 700}
    if args.quick:
        setting = {"data": "wine", "seeds": 2, "budget": 150, "oracle": "crowd"}
    compare("Each strategy with its own labels", ENTRANTS, **setting)
    compare("With the majority's labels for all", ["auto"], aggregator="majority", **setting)
