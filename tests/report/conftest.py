import pytest

import albench
from tests.samples import blobs

HOSTILE = ["<script>alert(1)</script>", "a&b_c%d|e", "=1+1", "[red]*x* $\\frac{ #~^ é 日本"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The output of a comparison whose names would break every format."""

    class Failing(albench.Strategy):
        def query(self, state, n):
            raise ValueError("<img src=x onerror=alert(1)> \x1b[31m")

    out = tmp_path_factory.mktemp("out")
    strategies = dict(zip(HOSTILE, ["margin", "ise", "entropy", Failing()], strict=True))
    datasets = [
        albench.Dataset(*blobs(80, seed=i, gap=0.7), name) for i, name in enumerate(HOSTILE)
    ]
    options = {"seeds": 3, "budget": 20, "envelope": 6, "stop": "confidence", "jobs": 1}
    albench.compare(datasets, strategies, {HOSTILE[0]: "logistic"}, **options, out=out)
    return out
