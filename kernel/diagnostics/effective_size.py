"""Effective sample size by Geyer's initial monotone sequence (Vehtari et al. 2021)."""

import numpy as np

from bayesdeck.kernel.arrays import Flags, Floats

# Geyer's sum mostly ends within a few lags, where dot products beat a Fourier transform.
_DIRECT_LAGS = (6, 20)


def effective_size(series: Floats) -> Floats:
    """For each of (series, chains, draws). One that never varies counts every draw."""
    count, chains, draws = series.shape
    means = series.mean(axis=2)
    centred = series - means[..., None]
    between = means.var(axis=1, ddof=1)
    times = np.ones(count)
    pending = np.arange(count)
    covariance = np.empty((count, 0))
    for lags in (*_DIRECT_LAGS, draws):
        if lags >= draws:
            covariance = autocovariance(centred)
        else:
            more = [_at_lag(centred, lag) for lag in range(covariance.shape[1], lags)]
            covariance = np.column_stack([covariance, *more])
        found, ended = _autocorrelation_time(covariance, between[pending], draws)
        times[pending] = found
        if ended.all():
            break
        pending, centred, covariance = pending[~ended], centred[~ended], covariance[~ended]
    size = chains * draws
    # Antithetic chains make the estimate unstable, so it is capped at S · log10 S.
    result: Floats = size / np.maximum(times, 1 / np.log10(size))
    return result


def autocovariance(centred: Floats) -> Floats:
    """(series, lags) at every lag, averaged over the chains of (series, chains, draws)."""
    _, chains, draws = centred.shape
    length = 1 << (2 * draws - 1).bit_length()
    spectrum = np.fft.rfft(centred, length)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1)
    return np.fft.irfft(power, length)[:, :draws] / (chains * draws)


def _at_lag(centred: Floats, lag: int) -> Floats:
    _, chains, draws = centred.shape
    products: Floats = np.vecdot(centred[..., lag:], centred[..., : draws - lag])
    return products.sum(axis=1) / (chains * draws)


def _autocorrelation_time(covariance: Floats, between: Floats, draws: int) -> tuple[Floats, Flags]:
    """The time for each series, and whether its sum ended within the lags given."""
    variance = covariance[:, :1] + between[:, None]
    constant = variance[:, 0] == 0
    variance[constant] = 1
    correlation = 1 - (covariance[:, :1] * draws / (draws - 1) - covariance) / variance
    correlation[:, 0] = 1
    last_pair = (draws - 3) // 2
    usable = min(covariance.shape[1] // 2, last_pair + 1)
    pairs = correlation[:, 0 : 2 * usable : 2] + correlation[:, 1 : 2 * usable : 2]
    ends = ~(pairs > 0)
    ends[:, last_pair:] = True
    end = ends.argmax(axis=1)
    before_end = np.arange(usable) < end[:, None]
    total = (np.minimum.accumulate(pairs, axis=1) * before_end).sum(axis=1)
    each = np.arange(len(end))
    last_even = correlation[each, 2 * end]
    time = 2 * total - 1 + np.where((last_even > 0) | (pairs[each, end] >= 0), last_even, 0)
    return np.where(constant, 1.0, time), ends.any(axis=1) | constant
