"""Where files come from: the disk, the index or a commit."""
