"""People's data: reading the files that labs have, and simulated people for examples."""
