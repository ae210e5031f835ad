"""Special functions that libraries offer only where they do not underflow."""
