"""The change test: are the rows that a change adds leakier than those that were there?"""
