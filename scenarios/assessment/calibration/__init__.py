"""Calibration: simulate from a known truth, refit, and see whether the posterior holds it."""

from bayesdeck.scenarios.assessment.calibration.job import CalibrationJob

__all__ = ["CalibrationJob"]
