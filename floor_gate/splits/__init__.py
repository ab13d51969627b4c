"""A split as every method sees it, whatever files it came from."""
