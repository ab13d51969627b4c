"""The published JSON Schemas. `python -m floor_gate.certificates.schemas` writes those that models make."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from floor_gate.certificates.formats import VERSIONS, certificate_model
from floor_gate.config.document import config_schema

# It is made from today's models, and every earlier config fits it once `method = "gate-v1"` is taken out.
CONFIG_SCHEMA = "config-v4.schema.json"
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the folder inside the package; a checkout has it alongside.
FOLDER = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"


def certificate_schema_name(version: int) -> str:
    return f"certificate-v{version}.schema.json"


def shipped(name: str) -> Any:
    return json.loads((FOLDER / name).read_bytes())


def generated() -> dict[str, dict[str, Any]]:
    schemas = {
        certificate_schema_name(version): certificate_model(version).model_json_schema(mode="serialization")
        for version in VERSIONS
    }
    schemas[CONFIG_SCHEMA] = config_schema()
    return {
        name: {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema for name, schema in schemas.items()
    }


if __name__ == "__main__":
    for name, schema in generated().items():
        (FOLDER / name).write_bytes(json.dumps(schema, indent=2).encode() + b"\n")
