"""People: the app, its plots, commands and scripts, and the command line."""
