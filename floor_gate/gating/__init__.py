"""The gate: which splits changed, and whether each may go through."""
