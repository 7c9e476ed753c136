"""Single units and populations of them."""
