"""The rules by which units are selected. ``catalogue`` lists them."""
