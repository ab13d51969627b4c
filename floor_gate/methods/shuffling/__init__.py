"""The permutation test and the filter's steps, which the methods, the findings and the change test share."""
