"""Autocovariance at every lag, by Fourier transform."""

import numpy as np

from bayesdeck.kernel.arrays import Floats


def autocovariance(centred: Floats) -> Floats:
    """(series, lags), averaged over the chains of (series, chains, draws)."""
    _, chains, draws = centred.shape
    length = 1 << (2 * draws - 1).bit_length()
    spectrum = np.fft.rfft(centred, length)
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1)
    covariance: Floats = np.fft.irfft(power, length)[:, :draws] / (chains * draws)
    return covariance
