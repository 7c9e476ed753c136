"""Networks against tests, with no summed score."""
