"""CmdStan's output files as a source of snapshots."""
