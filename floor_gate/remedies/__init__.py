"""The commands that act on a failed split: `fix` and its worklist, `repair` and `accept`."""
