"""Where files come from: the disk, git's index, a commit or the Hugging Face Hub."""
