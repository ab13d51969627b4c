"""Writing a changed list or map back into the cell that spelt it, in the same notation."""

from __future__ import annotations

import ast
import re
import warnings
from typing import Any

from floor_gate.data.items.cells import as_structure, leaves
from floor_gate.data.readers.json_text import DECODER, JsonPatcher, JsonText, Member
from floor_gate.data.readers.table import Request

_LITERAL = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(?<![\w.])(?:-?\d[\d.]*(?:e[+-]?\d+)?|True|False|None)(?!\w)""", re.DOTALL
)


def spelt_like(cell: Any, value: Any) -> Any:
    """`value` in the form of `cell`: as it is, or spelt in JSON, Python or NumPy's notation."""
    old = as_structure(cell)
    if not isinstance(cell, str) or old is cell:
        return value
    start = len(cell) - len(cell.lstrip())
    end = len(cell.rstrip())
    try:
        DECODER.decode(cell[start:end])
    except ValueError:
        return _with_literals(cell, old, value) or repr(value)
    patcher = JsonPatcher(JsonText(cell, Request("a cell")))
    return cell[:start] + patcher.patched(Member(start, start, end, "", old), value) + cell[end:]


def _with_literals(cell: str, old: Any, new: Any) -> str | None:
    """Only the literals are changed, so `array(...)` and the like stay. None if they do not pair up."""
    literals = _LITERAL.findall(cell)
    before, after = list(leaves(old)), list(leaves(new))
    if not len(literals) == len(before) == len(after) or not all(map(_spells, literals, before)):
        return None
    known = dict(zip(map(repr, before), literals, strict=True))
    # NumPy's numbers are read as texts, and must not gain quotation marks.
    bare = not any(literal.startswith(("'", '"')) for literal in literals)
    written = iter(
        known.get(repr(leaf), str(leaf) if bare and _LITERAL.fullmatch(str(leaf)) else repr(leaf)) for leaf in after
    )
    return _LITERAL.sub(lambda _: next(written), cell)


def _spells(literal: str, leaf: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(literal == leaf or ast.literal_eval(literal) == leaf)
    except (SyntaxError, ValueError):
        return False
