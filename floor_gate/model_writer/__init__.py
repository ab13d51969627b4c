"""Asking the user's own language model for candidates. Only `fix` does, and only when a writer is named."""
