import numpy as np
import pandas as pd
import pytest

from albench import Campaign


@pytest.fixture
def campaign(cli):
    """300 points, which are "up" if their first column is positive."""
    pool = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)).round(4), columns=["a", "b"])
    pool.assign(id=[f"r{row}" for row in pool.index]).to_csv("pool.csv", index=False)
    return Campaign.new("run", "pool.csv", id="id", classes="up,down", strategy="margin")
