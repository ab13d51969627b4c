"""The permutation test and the filter's steps, which `gate-v2`, the findings and the change test share."""
