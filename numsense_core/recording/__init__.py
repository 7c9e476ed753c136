"""Responses to labelled stimuli, and the cached steps that are computed from them."""
