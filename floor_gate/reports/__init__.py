"""Every output, rendered from the same reports."""
