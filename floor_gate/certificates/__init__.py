"""Certificates: their format, signing and verifying."""
