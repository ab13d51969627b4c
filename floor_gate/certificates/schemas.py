"""The versions of the certificate. Each is defined by its JSON Schema in `schemas/`, which never changes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The values of `schema_version`. All are read, and only the newest is written.
VERSIONS = (1, 2, 3, 4)
NEWEST_VERSION = max(VERSIONS)
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout has it alongside.
FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"


def certificate_schema(version: int) -> Any:
    return json.loads((FOLDER / f"certificate-v{version}.schema.json").read_bytes())


def schema_fault(document: Any, version: int) -> str | None:
    """Say where and how a certificate departs from a version's schema, or return None if it fits."""
    import jsonschema  # It is slow to load, and a commit can do without it.

    def whole_pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[jsonschema.ValidationError]:
        # Python's `$`, unlike that of JSON Schema, also matches before a last line break.
        if isinstance(value, str) and not re.fullmatch(pattern, value):
            yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")

    extend: Any = jsonschema.validators.extend  # It has no types.
    validator = extend(jsonschema.Draft202012Validator, {"pattern": whole_pattern})
    error = jsonschema.exceptions.best_match(validator(certificate_schema(version)).iter_errors(document))
    return None if error is None else f"{error.json_path}: {error.message[:160]}"
