"""The three methods, as descriptions over the engine."""
