"""The stored forms of a certificate, one file each. A released file never changes."""

from floor_gate.certificates.formats import v1, v2, v3
from floor_gate.core.records import Record

# By `schema_version`. All are read, and only the newest is written.
VERSIONS: dict[int, type[Record]] = {1: v1.Certificate, 2: v2.Certificate, 3: v3.Certificate}
NEWEST_VERSION = max(VERSIONS)
