"""The probes: what each needs, how it is built, and what to say when it finds a cue."""
