"""Frozen specs, and the functions that turn a spec into a result."""
