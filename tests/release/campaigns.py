"""The campaigns whose logs are kept, and what must be read back from them."""

import json

import numpy as np
import pandas as pd

from albench import Campaign

#: For each campaign: its options, and the label of a row from its two features.
CAMPAIGNS = {
    "classes": ({"holdout": 0.3}, lambda a, b: "up" if a > b else "down"),
    "numbers": ({"task": "regression"}, lambda a, b: round(2 * a + b, 1)),
    "tags": ({"task": "multilabel"}, lambda a, b: ["wide"] * (a > 0) + ["tall"] * (b > 0)),
    "max_error": ({"max_error": 0.2}, lambda a, b: "up" if a > b else "down"),
    "recall": ({"relevant": "yes", "recall": 0.9}, lambda a, b: "yes" if a > 0.6 else "no"),
}
STATUS = ("rows", "labeled", "pending", "skipped", "unlabeled", "held_out", "classes", "model")


def carry_out(name, folder):
    """Two people and a machine label, one label is corrected, and a last batch stays pending."""
    options, truth = CAMPAIGNS[name]
    folder.mkdir()
    pool = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)).round(2), columns=["a", "b"])
    pool.insert(0, "id", [f"r{row}" for row in range(60)])
    pool.to_csv(folder / "pool.csv", index=False, lineterminator="\n")

    def labelled(rows, sign=1):
        labels = [truth(a, b) for a, b in (sign * rows[["a", "b"]].to_numpy(float)).tolist()]
        return rows.assign(label=labels)

    campaign = Campaign.new(folder, folder / "pool.csv", id="id", **options)
    first = campaign.next(14, annotator="first")
    campaign.add(labelled(first), annotator="first")
    campaign.add(labelled(campaign.next(8, annotator="second", overlap=0.5)), annotator="second")
    campaign.add(labelled(pool[:30]), machine="rule")
    campaign.add(labelled(first[:1], sign=-1), correct=True)
    campaign.next(4)
    return campaign


def contents(campaign):
    """What was stored, and nothing that a later model may predict in another way."""
    status = campaign.status()
    return {
        "status": {key: status[key] for key in STATUS if key in status},
        "batches": [[one["size"], one["pending"]] for one in status["batches"]],
        "labels": json.loads(campaign.export().label.to_json(orient="values")),
    }
