"""Can a benchmark's labels be read from the surface of its text?

The names in `__all__` are the whole public interface. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from floor_gate.core.errors import FloorGateError
from floor_gate.version import __version__

if TYPE_CHECKING:
    from floor_gate.api import audit, certify, fix, repair, scan, verify

__all__ = ["FloorGateError", "__version__", "audit", "certify", "fix", "repair", "scan", "verify"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a commit that touches no split imports no numerical library.
    if name in __all__:
        from floor_gate import api

        return getattr(api, name)
    raise AttributeError(f"module 'floor_gate' has no attribute {name!r}")
