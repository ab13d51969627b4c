"""Twin questions: for each wrong option, a new question with the same options, for which that one is right."""
