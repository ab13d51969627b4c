"""Can a benchmark's labels be read from the surface of its text?

The names in `__all__` are the whole public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from floor_gate.core.errors import FloorGateError
from floor_gate.version import __version__

if TYPE_CHECKING:
    from floor_gate.api.certify import certify
    from floor_gate.api.fix import fix, repair
    from floor_gate.api.research import audit
    from floor_gate.api.scan import scan
    from floor_gate.api.verify import verify

__all__ = ["FloorGateError", "__version__", "audit", "certify", "fix", "repair", "scan", "verify"]
_FILES = {"audit": "research", "repair": "fix"}  # Each other function is in the file of its own name.


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a commit that touches no split imports no numerical library.
    if name in __all__:
        return getattr(import_module(f"floor_gate.api.{_FILES.get(name, name)}"), name)
    raise AttributeError(f"module 'floor_gate' has no attribute {name!r}")
