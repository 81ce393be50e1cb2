"""Where each stopping rule would have ended the runs, and the score that it gives up."""

import numpy as np
import pandas as pd

from albench.analysis.study import Study
from albench.analysis.units import Unit

_KEYS = ["dataset", "model", "oracle", "strategy", "rule"]
#: What a search records of a rule that promises a recall.
OF_SEARCH = ["recall", "short", "saved"]


def stop_table(study: Study) -> pd.DataFrame:
    """The share of runs in which a rule fired, and means over those runs in the ranking metric."""
    sign = 1 if study.manifest.metrics[study.metrics[0]] else -1
    rows = []
    for rule in study.manifest.options.stop:
        for (dataset, condition), paired in study.paired.items():
            model, oracle = study.manifest.conditions[condition]
            unit = Unit.of(study.manifest, study.metrics[0], dataset)
            for strategy, records in zip(study.strategies, paired.records, strict=True):
                if study.manifest.role(strategy) == "reference":
                    continue
                for record in (one for one in records if one.status == "ok"):
                    found = False, np.nan, np.nan, np.nan
                    if rule in record.stops:
                        at, curve = record.stops[rule], unit.express(record.curve(0))
                        score = curve[max(0, int(np.searchsorted(record.spent, at, "right")) - 1)]
                        found = True, at, score, sign * (curve[-1] - score)
                    search = (record.summaries.get(f"{one} of {rule}", np.nan) for one in OF_SEARCH)
                    rows.append((dataset, model, oracle, strategy, rule, *found, *search))
    columns = [*_KEYS, "fired", "stopped_at", "score", "given_up", *OF_SEARCH]
    frame = pd.DataFrame(rows, columns=columns)
    if frame.recall.isna().all():
        frame = frame.drop(columns=OF_SEARCH)
    return frame.groupby(_KEYS, sort=False, as_index=False).mean()
