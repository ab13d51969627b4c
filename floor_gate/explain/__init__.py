"""From a result to its findings: the cues, in words, with the rows that show them."""
