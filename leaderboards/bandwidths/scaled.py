"""ise and parzen with a multiple of the bandwidth that ise fits by default."""

import albench
from albench_plugins.kernels import fit_bandwidth, pool_density


class ScaledISE(albench.Strategy):
    def __init__(self, factor: float) -> None:
        self.factor = factor

    def query(self, state, n):
        h = state.once("scaled", lambda: self.factor * fit_bandwidth(state.X))
        return pool_density(state, h).herd(state.labeled, state.unlabeled, n)


class ScaledParzen(albench.Model):
    def __init__(self, factor: float) -> None:
        self.factor, self._model = factor, None

    def fit(self, sample, previous):
        if self._model is None:
            h = self.factor * fit_bandwidth(sample.X)
            self._model = albench.make("model", "parzen", bandwidth=h)
        return self._model.fit(sample, previous)


@albench.hookimpl
def albench_strategies():
    return {"scaled_ise": ScaledISE}


@albench.hookimpl
def albench_models():
    return {"scaled_parzen": ScaledParzen}
