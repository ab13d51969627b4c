"""Blocks as GitHub-flavoured Markdown, in which no text can act as markup."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable

from floor_gate.render.blocks import Block, Grid, Heading, Item, Line, Title, visible

_SIGNS = {"good": "✅ ", "bad": "❌ ", "warn": "⚠️ ", "plain": "", "quiet": ""}
# These match the markup itself, and whatever starts a list, an automatic link, a mention or an emoji.
_MARKUP = re.compile(r"[\\`*_\[\]#|~!$@]|(?<=\])\(|:(?=\S)|(?<=www)\.|(?<=^\d)[.)]", re.IGNORECASE)
_LIST_START = re.compile(r"^ *(?:\d+(?=[.)](?: |$))|(?=[-+=]))")


def escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", visible(text))
    return html.escape(_LIST_START.sub(r"\g<0>\\", text), quote=False)


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Title):
        tag = f": {block.tag}" if block.tag else ""
        return f"### {_SIGNS[block.tone]}{escaped(block.text)}{tag}\n\n{escaped(block.facts)}".rstrip()
    if isinstance(block, Heading):
        return f"**{escaped(block.text)}**"
    if isinstance(block, Line):
        text = f"> {escaped(block.text)}" if block.tone in ("warn", "bad") else escaped(block.text)
        return text + (f"\n\n    {visible(block.command).replace('##[', '## [')}" if block.command else "")
    return _item(block) if isinstance(block, Item) else _grid(block)


def _item(item: Item) -> str:
    details = [escaped(item.lead)] if item.lead else []
    details += [f'{escaped(str(e.place))}, {escaped(e.label)}: "{escaped(e.text)}"' for e in item.examples]
    details += [f"Fix: {escaped(item.fix)}"] if item.fix else []
    if not item.text:
        return "\n".join(f"- {detail}" for detail in details)
    tag = f"**{item.tag}** " if item.tag else ""
    return "\n".join([f"- {tag}{escaped(item.text)}", *(f"  - {detail}" for detail in details)])


def _grid(grid: Grid) -> str:
    rows = [list(map(escaped, grid.headers)), ["---"] * len(grid.headers), *(map(escaped, row) for row in grid.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
