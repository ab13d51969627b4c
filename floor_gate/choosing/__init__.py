"""Choosing among candidate answers for a whole split at once, so that its form gives nothing away."""
