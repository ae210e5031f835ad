"""The built-in scenarios: TOML and CSV, in the format that users write."""
