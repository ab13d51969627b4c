"""Errors, limits, files and text: what every other layer needs."""
