"""Distributions made from other distributions."""

from bayesdeck.kernel.distributions.wrappers.censored import Censored
from bayesdeck.kernel.distributions.wrappers.mixture import Mixture
from bayesdeck.kernel.distributions.wrappers.truncated import Truncated
from bayesdeck.kernel.distributions.wrappers.zeros import Hurdle, ZeroInflated

__all__ = ["Censored", "Hurdle", "Mixture", "Truncated", "ZeroInflated"]
