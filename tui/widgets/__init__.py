"""The parts of the screen around the plots, and the way from a sheet to the terminal."""
