"""The numerical cores of the built-in strategies, public so that plugins can be as fast.

None of them holds an N × N matrix, and no result depends on the number of threads.
"""

from albench_plugins.kernels.bandwidth import fit_bandwidth
from albench_plugins.kernels.density import PoolDensity, pool_density
from albench_plugins.kernels.points import Points, pool_points

__all__ = ["Points", "PoolDensity", "fit_bandwidth", "pool_density", "pool_points"]
