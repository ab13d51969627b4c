"""One file a command, with its `add_flags` and its `run`. Only the one that is asked for is imported."""
