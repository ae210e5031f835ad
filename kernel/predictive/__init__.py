"""What a fitted model says about data: replicates, their statistics and pointwise scores."""
