"""The gate: which splits changed, whether the change may go in, and what `accept` lets through."""
