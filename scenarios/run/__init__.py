"""Driving the kernel from a scenario to its snapshots."""
