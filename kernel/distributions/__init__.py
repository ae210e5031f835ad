"""Each distribution, written once."""
