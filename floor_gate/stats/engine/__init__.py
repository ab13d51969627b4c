"""Features, probes, permutations and statistics. No I/O."""
