"""Guessing which columns of a table hold its texts and its labels."""
