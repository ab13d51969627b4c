"""The stored forms of a certificate, one file each. A released file never changes."""

import importlib

from floor_gate.core.records import Record

# The values of `schema_version`. All are read, and only the newest is written.
VERSIONS = (1, 2, 3, 4)
NEWEST_VERSION = max(VERSIONS)


def certificate_model(version: int) -> type[Record]:
    """Return a version's model. It is imported on demand, since a commit reads no certificate."""
    model: type[Record] = importlib.import_module(f"{__name__}.v{version}").Certificate
    return model
