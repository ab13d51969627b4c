"""Reading a model's reply, and keeping it on the disk so that nothing is paid for twice."""

from __future__ import annotations

import hashlib
import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.storage import read_bytes, replace_file
from floor_gate.models.prompts import JsonObject, Prompt

FOLDER_VARIABLE = "FLOOR_GATE_REPLIES"


class Reply(Record):
    """A usable reply, or with no `content`, the model's own refusal. Nothing else is kept."""

    content: JsonObject | None


def json_in(text: str, prompt: Prompt) -> JsonObject | None:
    """Return the object in a reply that fits the prompt's schema, if there is one.

    Some servers ignore the schema, so the object may follow the model's thinking, or stand in a fence or in prose.
    """
    from jsonschema import Draft202012Validator  # It is slow to import.

    validator = Draft202012Validator(prompt.schema | {"additionalProperties": True})
    answer = re.sub(r"(?s)\A(.*?</think>|\s*<think>.*)", "", text)
    braced = (part[part.find("{") : part.rfind("}") + 1] for part in (*answer.split("```")[1::2], answer))
    for part in (text, *braced):
        with suppress(ValueError):
            found: JsonObject = from_json(part.encode())
            if validator.is_valid(found):
                return found
    return None


class KeptReplies:
    """A folder with a file for each request. It is in the user's cache, since a repeated run names another --out."""

    def __init__(self, url: str) -> None:
        from platformdirs import user_cache_path

        self.folder = Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("floor-gate") / "replies")
        self._url = url

    def prepare(self) -> None:
        """Make the folder, for its owner alone, before anything is paid for."""
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.folder).close()
        except OSError as error:
            raise FloorGateError(
                f"{self.folder}: cannot keep the model's replies there ({error.strerror}). "
                f"Set {FOLDER_VARIABLE} to a folder that you can write to."
            ) from None

    def path(self, model: str, prompt: Prompt) -> Path:
        """Return the file for a request's reply. The cap on tokens has no part in it, since a kept reply is whole."""
        request = json.dumps([self._url, prompt.body(model), prompt.turn], sort_keys=True)
        return self.folder / hashlib.sha256(request.encode()).hexdigest()

    def get(self, model: str, prompt: Prompt) -> Reply | None:
        """Return the kept reply, or None if there is none or its file is damaged."""
        path = self.path(model, prompt)
        try:
            return Reply.model_validate_json(read_bytes(path)) if path.exists() else None
        except ValidationError:
            return None

    def put(self, model: str, prompt: Prompt, reply: Reply) -> None:
        replace_file(self.path(model, prompt), reply.model_dump_json().encode())
