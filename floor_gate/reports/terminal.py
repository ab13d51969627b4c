"""Blocks for a terminal or a log. Text never passes through rich's markup."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TextIO

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from floor_gate.reports.blocks import Block, Grid, Heading, Item, Line, Title, inert_in_logs, visible

_STYLES = {"good": "green", "bad": "red", "warn": "yellow", "plain": "", "quiet": "dim"}
_WIDEST = 110
_NEVER_WRAP = 100_000


def render(blocks: Iterable[Block], stream: TextIO) -> str:
    """Wrapped and coloured if the stream is a terminal. A log keeps each sentence on one line."""
    console = Console(file=stream, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _NEVER_WRAP
    with console.capture() as captured:
        print_blocks(blocks, console)
    return inert_in_logs("".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def print_blocks(blocks: Iterable[Block], console: Console) -> None:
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
    tag = Text(f"[{item.tag}] " if item.tag else "", f"bold {_STYLES[item.tone]}")
    if item.text:
        yield _indented(Text.assemble(tag, _text(item.text)), 2)
    if item.lead:
        yield _indented(_text(item.lead), 4)
    for example in item.examples:
        place, label = _text(f"{example.place}  ", "cyan"), _text(f"{example.label}: ", "dim")
        yield _indented(Text.assemble(place, label, _text(f'"{example.text}"')), 4)
    if item.fix:
        yield _indented(Text.assemble(("Fix: ", "bold"), _text(item.fix)), 4)
