"""Results in files that other tools open."""
