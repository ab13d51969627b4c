"""Files in which git has left both sides of a merge."""

from __future__ import annotations

import re

from floor_gate.base.errors import FloorGateError

_CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}[^\n]*\n.*?)?^={7,}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)
_MARKER = re.compile(r"^(<{7}|\|{7}|={7}|>{7})", re.MULTILINE)


def sides(text: str) -> tuple[str, str] | None:
    """The text with our side of each conflict, and with theirs. None if it has no conflict."""
    return (_CONFLICT.sub(r"\g<ours>", text), _CONFLICT.sub(r"\g<theirs>", text)) if _CONFLICT.search(text) else None


def refuse_markers(text: str, path: str) -> None:
    """Raise if a text that could not be parsed has conflict markers, since they are then the cause."""
    if marker := _MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        way = (
            "If both branches ran `accept`, run `floor-gate accept --all`: it keeps what either one accepted."
            if sides(text)
            else "Finish the merge by hand, and delete the markers."
        )
        raise FloorGateError(f"{path}, line {line}: a merge left conflict markers here. {way}", file=path, line=line)
