"""`gate-v1`, the default method. docs/method.md describes it."""
