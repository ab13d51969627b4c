"""From failing cells to plain words: what leaks, how much, and in which rows."""
