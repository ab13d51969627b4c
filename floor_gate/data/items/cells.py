"""What one cell means, as a text, a label or a list, and how a changed list is spelt back into it."""

from __future__ import annotations

import ast
import datetime
import re
import unicodedata
import warnings
from collections.abc import Iterator
from typing import Any

from floor_gate.core.limits import CELL
from floor_gate.core.text import encodable
from floor_gate.data.readers.json_text import DECODER, JsonPatcher

_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,18})(?:[.,]0+)?", re.ASCII)
_BOOLEANS = {"true": "1", "false": "0"}
_MEMBER_THEN_MEMBER = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|\})(\s+(?=['"{]))?|['"].*""", re.DOTALL)
_LITERAL = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|(?<![\w.])(?:-?\d[\d.]*(?:e[+-]?\d+)?|True|False|None)(?!\w)""", re.DOTALL
)


def as_text(cell: Any) -> str | None:
    """Return a cell as text, or None if it is empty or is not a single value."""
    if isinstance(cell, str):
        return encodable(str(cell)) if cell.strip() else None
    if isinstance(cell, int):
        return str(cell).lower() if isinstance(cell, bool) else str(cell)
    if cell is None or cell != cell or isinstance(cell, list | tuple | dict):
        return None
    if isinstance(cell, bytes):
        return as_text(cell.decode("utf-8", "backslashreplace"))
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return str(cell)


def normalised(text: str) -> str:
    """Return a text in Unicode's NFC form, with LF for every line end."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def as_name(cell: Any) -> str:
    """Return a cell as the name of a stratum or group, without the spacing or `.0` that varies between saves."""
    text = normalised(" ".join((as_text(cell) or "").split()))
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def as_value(cell: Any) -> str:
    """Return a label or key in one spelling, so that `1`, `"1"`, `1.0` and `true` are equal. A blank gives ""."""
    text = as_name(cell).casefold()
    return str(int(text)) if _WHOLE_NUMBER.fullmatch(text) else _BOOLEANS.get(text, text)


def as_structure(cell: Any) -> Any:
    """Return the list or map that a cell spells in JSON, Python or NumPy's notation, or else the cell itself."""
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, tuple) else cell
    text = cell.strip()
    if text[:1] + text[-1:] not in ("[]", "{}", "()") or len(text) > CELL.most:
        return cell
    try:
        return DECODER.decode(text)
    except (ValueError, RecursionError):
        pass
    # NumPy prints no commas, and Python would silently join the strings into one.
    text = _MEMBER_THEN_MEMBER.sub(lambda found: f"{found[1]}, " if found[2] else found[0], text)
    if re.fullmatch(r"\[[\d\s.]+\]", text):
        return text[1:-1].split()
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = _literal(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return cell
    return parsed if isinstance(parsed, list | dict) else cell


def leaves(value: Any) -> Iterator[Any]:
    """Yield every single value in a cell, and every key."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield key
            yield from leaves(member)
    elif isinstance(value, list):
        for member in value:
            yield from leaves(member)
    else:
        yield value


def _literal(node: ast.expr | None) -> Any:
    """Evaluate a literal as `ast.literal_eval` does, but see through NumPy's `array(...)`."""
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(element) for element in node.elts]
    if isinstance(node, ast.Dict):
        return {str(_literal(key)): _literal(value) for key, value in zip(node.keys, node.values, strict=True)}
    if isinstance(node, ast.Call) and re.fullmatch(r"array|(np|numpy)\.\w+", ast.unparse(node.func)) and node.args:
        return _literal(node.args[0])
    if node is None:
        raise ValueError("** is not a literal")
    return ast.literal_eval(node)


def spelt_like(cell: Any, value: Any) -> Any:
    """Return `value` in the form of `cell`: as it is, or spelt in JSON, Python or NumPy's notation."""
    old = as_structure(cell)
    if not isinstance(cell, str) or old is cell:
        return value
    text = cell.strip()
    try:
        DECODER.decode(text)
    except ValueError:
        return _with_literals(cell, old, value) or repr(value)
    return cell.replace(text, JsonPatcher(text).document_with(value), 1)


def _with_literals(cell: str, old: Any, new: Any) -> str | None:
    """Replace only a cell's literals, so that `array(...)` stays. Return None if old and new do not pair up."""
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
