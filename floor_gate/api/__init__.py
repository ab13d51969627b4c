"""The functions that Python users and the commands both call. docs/interface.md describes the public ones.

Nothing is imported here, so that each command loads only the file that it needs.
"""
