"""Markov chains, their warm-up and the search for their starts."""
