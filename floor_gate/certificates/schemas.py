"""The published JSON Schemas. `python -m floor_gate.certificates.schemas` rewrites them."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from floor_gate.certificates.model import certificate_schema
from floor_gate.config.document import config_schema

CERTIFICATE_SCHEMA, CONFIG_SCHEMA = "certificate-v1.schema.json", "config-v1.schema.json"
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout has it alongside.
FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"


def shipped(name: str) -> Any:
    return json.loads((FOLDER / name).read_bytes())


def generated() -> dict[str, dict[str, Any]]:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {CERTIFICATE_SCHEMA: dialect | certificate_schema(), CONFIG_SCHEMA: dialect | config_schema()}


if __name__ == "__main__":
    for name, schema in generated().items():
        (FOLDER / name).write_bytes(json.dumps(schema, indent=2).encode() + b"\n")
