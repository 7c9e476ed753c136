"""The store and background jobs. Nothing here knows any science."""
