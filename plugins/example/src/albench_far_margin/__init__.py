import albench
from albench_plugins.kernels import pool_points


class FarMargin(albench.Strategy):
    """Uncertain rows that are far from every labelled row."""

    needs = ("margins",)

    def __init__(self, power: float = 0.5) -> None:
        self.power = power

    def score(self, state: albench.State) -> albench.Floats:
        uncertainty = state.predictions.uncertainty
        nearest = pool_points(state).sq_distances(state.X[state.labeled]).min(axis=0)
        return (uncertainty * nearest ** (self.power / 2))[state.unlabeled]


@albench.hookimpl
def albench_strategies() -> dict[str, type[albench.Strategy]]:
    return {"far_margin": FarMargin}
