"""Choosing among further answers, so that the split is hard to guess."""
