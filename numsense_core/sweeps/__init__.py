"""One analysis over many networks, stimulus sets and seeds."""
