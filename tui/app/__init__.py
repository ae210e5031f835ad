"""The terminal app: what is on the screen, and what keys do to it."""
