"""Runs kept on disk: checkpointed as they go, continued exactly, and opened by any version."""
