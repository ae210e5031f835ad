"""The largest input that a model may have. Past one, it is refused before any work."""

MOST_LINES = 5_000
MOST_CHARACTERS = 1_000_000
# Brackets within brackets. A long sum is flat and does not count.
MOST_NESTING = 50
MOST_ROWS = 20_000_000
MOST_UNKNOWNS = 200_000
