"""Judging a model and its prior: checks, LOO, sensitivity and calibration."""
