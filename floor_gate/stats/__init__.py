"""The statistics that turn a Split into a result. Nothing here reads or writes a file."""
