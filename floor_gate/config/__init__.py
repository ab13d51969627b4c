"""What a user declares: the config file and the keys of a split."""
