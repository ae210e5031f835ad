"""The places in the record that a sampler writes for each draw."""

RECORD_SIZE = 6
LOG_DENSITY, ACCEPTANCE, DIVERGENT, ENERGY, TREE_DEPTH, GRADIENTS = range(RECORD_SIZE)
