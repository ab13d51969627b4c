"""The worklist: the texts that a person should reword, and the edits that come back."""
