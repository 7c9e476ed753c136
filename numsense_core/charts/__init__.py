"""DataFrames in, Altair charts out."""
