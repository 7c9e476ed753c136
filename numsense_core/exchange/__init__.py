"""Files for other programs, and opening those of numsense."""
