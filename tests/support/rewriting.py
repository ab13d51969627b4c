"""Changing a source's files in one call, from reading them to reading them back."""

from floor_gate.data.load import EVERY_COLUMN, parse
from floor_gate.data.writing.rewriting import rewrite, written
from floor_gate.fixing import fix


def rewritten_source(source, _split, texts, orders):
    parsed = parse(source)
    found = written(parsed, rewrite(parsed, texts, orders))
    return found.source, found.split


def fix_split(source, _split, out, edits):
    return fix.fix_split(parse(source, EVERY_COLUMN), out, edits)
