"""What a run shows: immutable records that import nothing slow."""
