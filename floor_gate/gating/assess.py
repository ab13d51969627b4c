"""A former name of `CaseRunner`."""

from floor_gate.gating.runner import CaseRunner as Assessor

__all__ = ["Assessor"]
