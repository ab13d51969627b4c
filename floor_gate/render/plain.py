"""Simple blocks as uncoloured text. It gives what `terminal` would, without the time that rich takes to load."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TextIO

from floor_gate.render.blocks import Block, Heading, Line, Title, inert_in_logs, visible


def render(blocks: Sequence[Block], stream: TextIO) -> str | None:
    """Return the blocks as text, or None if they need columns or the stream may get colours."""
    if stream.isatty() or os.environ.keys() & {"FORCE_COLOR", "TTY_COMPATIBLE"}:
        return None
    lines: list[str] = []
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if previous and isinstance(block, Title | Heading) and not isinstance(previous, Heading):
            lines.append("")
        if isinstance(block, Title):
            lines.append((f" {block.tag}  " if block.tag else "") + f"{block.text}  {block.facts}")
        elif isinstance(block, Heading | Line):
            lines.append(f"  {block.text}")
        else:
            return None
        if isinstance(block, Line) and block.command:
            lines.append(f"    {block.command}")
    return inert_in_logs("".join(f"{visible(line).rstrip()}\n" for line in lines))
