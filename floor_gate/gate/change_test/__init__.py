"""The change test, which looks for cues in the rows that a change adds or edits."""
