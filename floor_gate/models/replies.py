"""A request to a model and its reply, which is kept on the disk so that nothing is paid for twice."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.storage import read_bytes, replace_file

_MOST_TEXTS = 100
_SPARE_CHARACTERS = 300
_SPARE_TOKENS = 2048  # Some models think before they write.


class ModelPrompt(NamedTuple):
    instructions: str
    message: str
    schema: str  # The name of the reply's JSON schema.
    field: str  # Its one list of texts.
    longest: int  # The characters in the longest text that is expected back.
    expected: int  # How many texts.

    def body(self, model: str) -> dict[str, Any]:
        """As a request for a chat completion."""
        schema = {
            "type": "object",
            "properties": {self.field: {"type": "array", "items": {"type": "string"}}},
            "required": [self.field],
            "additionalProperties": False,
        }
        return {
            "model": model,
            "messages": [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.message}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": self.schema, "strict": True, "schema": schema},
            },
            "max_completion_tokens": _SPARE_TOKENS + self.expected * self.longest // 2,
        }

    @property
    def limits(self) -> tuple[int, int]:
        """How many texts, and how many characters in one, make a reply far too long."""
        return _MOST_TEXTS + self.expected, _SPARE_CHARACTERS + 4 * self.longest


FOLDER_VARIABLE = "FLOOR_GATE_REPLIES"


class Reply(Record):
    """The texts that a model listed, or why its reply is of no use."""

    texts: list[str] = []
    fault: str | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Ending(BaseModel):
    message: _Message
    finish_reason: str | None = None


class TokenCounts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    """What is used of a server's response. The client takes any response on trust."""

    choices: list[_Ending]
    usage: TokenCounts | None = None

    def reply(self, field: str, most_texts: int, most_characters: int) -> Reply:
        """The list called `field` in its JSON, which is far too long if it has more texts than these, or longer."""
        ending = self.choices[0] if self.choices else _Ending(message=_Message())
        if ending.message.refusal or ending.finish_reason == "content_filter":
            return Reply(fault="refused")
        if ending.finish_reason == "length":
            return Reply(fault="cut_off")
        if not (content := (ending.message.content or "").strip()):
            return Reply(fault="empty")
        try:
            reply = Reply.model_validate_json(json.dumps({"texts": json.loads(content)[field]}))
        except (ValueError, TypeError, KeyError, RecursionError):
            return Reply(fault="not_json")
        is_too_long = len(reply.texts) > most_texts or max(map(len, reply.texts), default=0) > most_characters
        return Reply(fault="too_long") if is_too_long else reply


class KeptReplies:
    """A file for each request. They are in the user's cache, since a repeated run has to name another --out."""

    def __init__(self) -> None:
        from platformdirs import user_cache_path

        self.folder = Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("floor-gate") / "replies")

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

    def get(self, request: object) -> Reply | None:
        """None if it was never kept, or its file is damaged."""
        path = self._path(request)
        try:
            return Reply.model_validate_json(read_bytes(path)) if path.exists() else None
        except ValidationError:
            return None

    def put(self, request: object, reply: Reply) -> None:
        replace_file(self._path(request), reply.model_dump_json().encode())

    def _path(self, request: object) -> Path:
        return self.folder / hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()
