"""Numbers: the model graph, its compiler, samplers and diagnostics. Arrays in, arrays out."""
