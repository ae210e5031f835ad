"""The scenario file: reading, checking, changing and saving it."""
