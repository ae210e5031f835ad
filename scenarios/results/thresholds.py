"""What chains must reach to be trusted. The verdict and every table of it judge by these."""

import numpy as np

from bayesdeck.kernel.arrays import Floats
from bayesdeck.kernel.diagnostics.summary import Summary

MOST_RHAT = 1.01
LEAST_ESS_A_CHAIN = 100
LEAST_E_BFMI = 0.3


def shortfall(summary: Summary, chains: int) -> Floats:
    """Each column's worse diagnostic, in units of its threshold: above 1 fails.

    An undefined one is the worst, unless the column is a constant or no chain drew it.
    """
    ess = np.minimum(summary.ess_bulk, summary.ess_tail)
    with np.errstate(all="ignore"):
        worse = np.maximum((summary.rhat - 1) / (MOST_RHAT - 1), LEAST_ESS_A_CHAIN * chains / ess)
    excused = (summary.sd == 0) | (summary.mode is not None)
    return np.where(np.isnan(worse), np.where(excused, 0, np.inf), worse)
