"""The permutation test and the filter's steps, which the gate's methods share."""
