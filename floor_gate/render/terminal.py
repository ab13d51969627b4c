"""Blocks for a terminal or a log. Text never passes through rich's markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from floor_gate.render.blocks import Block, Grid, Heading, Item, Line, Title, inert_in_logs, visible

_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "plain": "", "quiet": "dim"}
_WIDEST = 110
_NEVER_WRAP = 2000


def render(blocks: Iterable[Block], stream: TextIO) -> str:
    """Return the blocks as text, wrapped and coloured only for a terminal. A log keeps each sentence on one line."""
    console = Console(file=stream, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _NEVER_WRAP
    with console.capture() as captured:
        _print(blocks, console)
    return inert_in_logs("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def _print(blocks: Iterable[Block], console: Console) -> None:
    previous: Block | None = None
    for block in blocks:
        apart = isinstance(block, Title | Heading | Grid) or (isinstance(previous, Item) and bool(previous.fix))
        if previous and (apart or isinstance(previous, Grid)) and not isinstance(previous, Heading):
            console.print()
        for part in _parts(block):
            console.print(part)
        if isinstance(block, Line) and block.command:
            console.print(Text(f"    {visible(block.command)}", "cyan"), soft_wrap=True)
        previous = block


def _text(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def _indented(content: RenderableType, by: int) -> Padding:
    return Padding(content, (0, 0, 0, by), expand=False)


def _parts(block: Block) -> Iterator[RenderableType]:
    if isinstance(block, Title):
        tag = Text.assemble((f" {block.tag} ", f"bold reverse {_STYLES[block.tone]}"), " ") if block.tag else ""
        yield Text.assemble(tag, _text(block.text, "bold"), "  ", _text(block.facts, "dim"))
    elif isinstance(block, Heading):
        yield _indented(_text(block.text, "bold"), 2)
    elif isinstance(block, Line):
        yield _indented(_text(block.text, _STYLES[block.tone]), 2)
    elif isinstance(block, Item):
        yield from _item(block)
    else:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for header in block.headers:
            table.add_column(_text(header), overflow="fold")
        for row in block.rows:
            table.add_row(*map(_text, row))
        yield _indented(table, 1)


def _item(item: Item) -> Iterator[RenderableType]:
    details: list[RenderableType] = [_text(text) for text in (item.text, item.lead) if text]
    if item.examples:
        rows = [(_text(str(e.place), "cyan"), _text(e.label, "dim"), _text(f'"{e.text}"')) for e in item.examples]
        details.append(_columns(rows))
    if item.fix:
        details.append(Text.assemble(("Fix: ", "bold"), _text(item.fix)))
    # Wide enough for every tag, so that the findings line up.
    tag = Text(f"[{item.tag}]".ljust(16) if item.tag else "", f"bold {_STYLES[item.tone]}")
    yield _indented(_columns([(tag, Group(*details))]), 2)


def _columns(rows: Sequence[Sequence[RenderableType]]) -> Table:
    table = Table.grid(padding=(0, 1))
    for _ in rows[0]:
        table.add_column(overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table
