"""Stimuli shown to a network: the spec, its responses, and its saved file."""
