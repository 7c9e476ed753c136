"""What every analysis returns, and its report and file."""
