"""From a declaration and its files to a `Split`."""
