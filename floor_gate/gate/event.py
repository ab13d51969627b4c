"""The event that started a GitHub Actions run."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import read_bytes


@dataclass(frozen=True)
class Event:
    name: str
    path: str
    payload: dict[str, Any]

    @classmethod
    def current(cls) -> Event:
        name, path = current_name(), os.environ.get("GITHUB_EVENT_PATH")
        if not (name and path):
            raise FloorGateError(
                "--workflow needs GITHUB_EVENT_NAME, and the event file that GITHUB_EVENT_PATH names. "
                "Outside GitHub Actions, use --base REF."
            )
        try:
            payload = json.loads(read_bytes(Path(path), name=f"{path} (from GITHUB_EVENT_PATH)"))
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise FloorGateError(
                f"{path} (from GITHUB_EVENT_PATH) is not a JSON object, as an event is. Use --base REF."
            )
        return cls(name, path, payload)

    @property
    def labels(self) -> list[object]:
        labels = self._field("pull_request.labels")
        return [label.get("name") for label in labels if isinstance(label, dict)] if isinstance(labels, list) else []

    @property
    def changes_base(self) -> bool:
        """Whether a pull request has just been given another base branch."""
        return self._field("changes.base") is not None

    def text(self, field: str) -> str | None:
        """Return the printable text at a dotted path, such as `pull_request.base.sha`, or None."""
        value = self._field(field)
        return value if isinstance(value, str) and value and value.isprintable() else None

    def require(self, field: str) -> str:
        if value := self.text(field):
            return value
        raise FloorGateError(f"{self.path} lacks `{field}`, which a {self.name} event has. Use --base REF.")

    def _field(self, field: str) -> object:
        value: object = self.payload
        for key in field.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


def current_name() -> str:
    return os.environ.get("GITHUB_EVENT_NAME", "")


def in_pull_request() -> bool:
    """Say whether the event is about a pull request. A review counts, since it checks the pull request out too."""
    return current_name().startswith("pull_request")


def refuse_blind_event() -> None:
    if current_name() == "pull_request_target":
        raise FloorGateError(
            "pull_request_target checks out the base, so the gate would never see the change. "
            "Start the workflow with `on: pull_request`."
        )
