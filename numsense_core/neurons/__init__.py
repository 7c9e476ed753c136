"""Single units."""
