"""floor-gate."""
