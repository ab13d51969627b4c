"""The permutation tests, which `gate-v2`, the findings and the change test share."""
