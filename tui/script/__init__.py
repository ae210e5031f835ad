"""Scripts of commands: read, checked, played and recorded."""
