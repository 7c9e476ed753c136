"""Arrays in, results out. Nothing here knows a network, a cache or a page."""
