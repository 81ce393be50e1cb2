"""An audit as the log keeps it, so that no later fit, model or library can change what it says."""

import base64
from functools import cache
from typing import Any

import numpy as np

from albench.contracts.target import Labels, Target
from albench.labelling.campaign.certifying.audit import Audit
from albench.labelling.campaign.row_keys import feature_columns, key_columns, row_keys
from albench.labelling.files.pools import Pool


class StoredAudits:
    """Turns audits into JSON, and back. A row is known by its ID and features, so an edit shows."""

    def __init__(self, pool: Pool, target: Target) -> None:
        self._pool, self._target = pool, target
        self._keys = cache(self._keys_of)

    def as_json(self, audit: Audit) -> dict[str, Any]:
        pool, target = self._pool, self._target
        columns = tuple(dict.fromkeys([*key_columns(pool), *feature_columns(pool)]))
        keys = self._keys(columns)
        predicted = target.unpack(audit.predicted)
        codes = {label: code for code, label in enumerate(dict.fromkeys(predicted))}
        return {
            "columns": columns,
            "rows": _packed([keys[row] for row in audit.rows], "<u8"),
            "labels": target.decode(target.pack(list(codes))).tolist(),
            "predicted": _packed([codes[label] for label in predicted], "<u4"),
            "confidence": _packed(audit.confidence, "<f4"),
            "drawn": np.flatnonzero(audit.is_drawn).tolist(),
            "limits": audit.limits.tolist(),
            "risk": audit.risk,
            "unsure": audit.unsure,
        }

    def from_json(self, stored: dict[str, Any]) -> Audit:
        row_of = {key: row for row, key in enumerate(self._keys(tuple(stored["columns"])))}
        rows = np.array([row_of.get(one, -1) for one in _unpacked(stored["rows"], "<u8").tolist()])
        labels = self._target.join([self._encoded(label) for label in stored["labels"]])
        predicted = self._target.take(labels, _unpacked(stored["predicted"], "<u4"))
        rows[~self._target.known(predicted)] = -1
        is_drawn = np.isin(np.arange(len(rows)), stored["drawn"])
        confidence = _unpacked(stored["confidence"], "<f4").astype(float)
        limits = np.array(stored["limits"])
        return Audit(
            rows, predicted, confidence, is_drawn, limits, stored["risk"], stored["unsure"]
        )

    def _encoded(self, label: Any) -> Labels:
        """A gap if the campaign no longer has such a class."""
        if self._target.including([label]) is not self._target:
            return self._target.gaps(1)
        return self._target.encode(np.fromiter([label], object, 1))

    def _keys_of(self, columns: tuple[str, ...]) -> list[int]:
        return [int(key, 16) for key in row_keys(self._pool, list(columns))]


def _packed(values: Any, dtype: str) -> str:
    return base64.b64encode(np.asarray(values, dtype).tobytes()).decode()


def _unpacked(text: str, dtype: str) -> Any:
    return np.frombuffer(base64.b64decode(text), dtype)
