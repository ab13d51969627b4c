"""The config's JSON Schema, for editors. Running this module prints it.

It is made from today's models, and every earlier config fits it once `method = "gate-v1"` is taken out.
"""

import json
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Document

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def config_schema() -> dict[str, Any]:
    split = Declaration.model_json_schema()
    definitions = split.pop("$defs")
    inheritable = {key: value for key, value in split["properties"].items() if key != "name"}
    schema = Document.model_json_schema()
    schema["properties"]["split"]["items"] = {**split, "required": ["name"]}
    schema["properties"]["defaults"] |= {"properties": inheritable, "additionalProperties": False}
    return {"$schema": _DIALECT, **schema, "$defs": definitions, "title": "floor-gate config"}


if __name__ == "__main__":
    print(json.dumps(config_schema(), indent=2))
