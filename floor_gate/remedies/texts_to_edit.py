"""What `repair` takes from `findings.texts_to_edit`."""

from floor_gate.findings.texts_to_edit import pulls, until_balanced

__all__ = ["pulls", "until_balanced"]
