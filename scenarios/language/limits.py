"""The largest input that a model may have. Past one, it is refused before any work."""

MOST_LINES = 5_000
MOST_CHARACTERS = 1_000_000
# Brackets within brackets. A long sum is flat and does not count.
MOST_NESTING = 50
# Each distribution within another multiplies the size of a tail probability.
MOST_WRAPPERS = 4
# Lags of lags that are by different columns. Those by the same ones add up, and do not count.
MOST_NESTED_LAGS = 3
MOST_UNKNOWNS = 200_000
# Unknowns and named quantities together.
MOST_REPORTED = 1_000_000
# Categories, cut points or the elements of an ordered vector: each adds to the compiled code.
MOST_COMPONENTS = 200
MOST_CORRELATED = 20
MOST_ANSWERS = 10_000
