"""The study itself: which units are selective, and whether they are more than chance gives."""
