"""A model as expressions over named axes."""
