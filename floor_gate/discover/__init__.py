"""`scan` and `init`: finding a repository's splits, with no config to go by."""
