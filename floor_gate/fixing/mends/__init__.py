"""The changes to a split that cannot change a meaning."""
