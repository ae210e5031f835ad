"""Predictive checks: which to make, their replicates, their pictures and what they mean."""

from bayesdeck.scenarios.assessment.checks.checker import Checker

__all__ = ["Checker"]
