"""Stimulus sets that users bring: reading, checking, measuring and keeping them."""
