"""A regression formula, written out as a scenario."""
