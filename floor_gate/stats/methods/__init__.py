"""The methods. Importing one's package registers it, and loads no numerical library."""

from floor_gate.stats.methods import gate_v2, published

__all__ = ["gate_v2", "published"]
