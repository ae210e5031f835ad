"""From a model to one fused density and gradient."""
