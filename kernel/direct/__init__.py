"""Posteriors with no chains: closed forms, grids and empirical Bayes."""
