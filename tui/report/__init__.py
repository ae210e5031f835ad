"""A result in words and figures, for the app and for the command line."""
