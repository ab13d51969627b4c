"""Small configs and pull requests, for the tests of the gate's rule."""

import tomlkit

from floor_gate.gate.change_test.review import run_change_test
from tests.support import DATA

PAIRED = {"name": "test", "files": DATA, "right": "right", "wrong": "wrong"}


def config(*splits):
    """A key whose value is None is left out."""
    entries = [{key: value for key, value in split.items() if value is not None} for split in splits]
    return {"floor-gate.toml": tomlkit.dumps({"split": entries})}


def renamed(rows, **names):
    return [{names.get(column, column): cell for column, cell in row.items()} for row in rows]


def tagged(rows, **cells):
    return [row | cells for row in rows]


def with_giveaway(rows, column="wrong"):
    return [row | {column: f"Indeed {row[column]}"} for row in rows]


def faults(done):
    return {fault for split in done.splits for fault in split.get("policy", {}).get("faults", [])}


def review_change(*arguments):
    return run_change_test(*arguments).change
