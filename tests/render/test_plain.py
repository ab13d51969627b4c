import io
import itertools

from floor_gate.render import plain, terminal
from floor_gate.render.blocks import Heading, Item, Line, Title

BLOCKS = [
    Title("a\x1b[0m", "PASSED", "good", "3 rows"),
    Title("::error::b"),
    Heading("[bold]Head"),
    Line("##[c]\n\t日本"),
    Line("Run:", command="floor-gate check"),
]


def test_it_gives_what_rich_would():
    for blocks in itertools.permutations(BLOCKS, 2):
        assert plain.render(blocks, io.StringIO()) == terminal.render(blocks, io.StringIO())


def test_it_leaves_columns_and_colours_to_rich(monkeypatch):
    assert plain.render([*BLOCKS, Item("A cue.")], io.StringIO()) is None
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert plain.render(BLOCKS, io.StringIO()) is None
