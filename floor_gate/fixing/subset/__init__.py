"""The subset that `repair` writes, and what is lost with the other rows."""
