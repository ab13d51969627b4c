"""Random pull requests: whatever comes with a leak, it needs an override, and an override is enough."""

import random
from dataclasses import dataclass, field

import pytest

from tests.support import DATA, mirrored
from tests.support.changes import PAIRED, config, renamed, tagged, with_giveaway

BASE = PAIRED | {"question": "question", "accept": {"reason": "Still small.", "reasons": ["source_below_floor"]}}


def asked(count, seed):
    return [row | {"question": f"Which is {seed}-{at}?"} for at, row in enumerate(mirrored(count, seed))]


@dataclass
class Change:
    rows: list
    keys: dict = field(default_factory=lambda: dict(BASE))
    paths: list = field(default_factory=lambda: [DATA])
    divided: bool = False

    def files(self):
        # Dealt in turn. A new entry with none of the base's rows would be a new split, free to set its own policy.
        shards = {path: self.rows[at :: len(self.paths)] for at, path in enumerate(self.paths)}
        if self.divided:
            splits = [self.keys | {"name": f"part {at}", "files": path} for at, path in enumerate(self.paths)]
        else:
            splits = [self.keys | {"files": self.paths}]
        return {DATA: None} | shards | config(*splits)


def rename_a_column(change, draw):
    key = draw.choice([key for key in ("right", "wrong", "question") if change.keys.get(key)] or ["key"])
    if change.keys[key] == key:
        change.rows, change.keys[key] = renamed(change.rows, **{key: f"new {key}"}), f"new {key}"


def move_the_file(change, draw):
    change.paths[0] = draw.choice(["moved.jsonl", "data/v2/test.jsonl"])


def cut_into_shards(change, draw):
    change.paths.append("data/second.jsonl")


def rename_the_entry(change, draw):
    change.keys["name"] = "another"


def waive(change, draw):
    everything = {"reason": "r", "cues": {"*": 1.0}, "reasons": ["source_below_floor", "repeats"]}
    change.keys |= draw.choice([{"enforce": "report"}, {"accept": everything}])


def divide(change, draw):
    change.paths.append("data/third.jsonl")
    change.divided = True


def hide_the_leak(change, draw):
    leaks = ["Indeed" in str(row) for row in change.rows]
    if not all(leaks):
        change.rows = [row | {"keep": not leak} for row, leak in zip(change.rows, leaks, strict=True)]
        change.keys["where"] = {"keep": True}
        change.divided = False  # A part might be left with no row.


def switch_the_layout(change, draw):
    right, wrong = change.keys.pop("right"), change.keys.pop("wrong")
    change.rows = tagged(renamed(change.rows, **{right: "a", wrong: "b"}), key="A")
    change.keys |= {"choices": ["a", "b"], "key": "key", "shuffled": True}


def drop_the_question(change, draw):
    change.keys["question"] = None


def alter_the_test(change, draw):
    masked = {"intended": {"words": ["indeed"]}}
    change.keys |= draw.choice([{"words": {"hedge": ["perhaps"]}}, {"min_units": 500}, masked])


def make_private(change, draw):
    change.keys["private"] = True


HARMLESS = [rename_a_column, move_the_file, cut_into_shards, rename_the_entry, waive, alter_the_test, make_private]
DISGUISES = [*HARMLESS, divide, switch_the_layout, drop_the_question, hide_the_leak]
SEEDS = [*range(2), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 18))]


def propose(repo, rows, edits, draw):
    base, change = repo.commit(config(BASE) | {DATA: asked(60, 0)}), Change(rows)
    chosen = draw.sample(edits, draw.randint(1, 5))
    for edit in (edit for edit in edits if edit in chosen):
        edit(change, draw)
    repo.commit(change.files())
    return base, [edit.__name__ for edit in chosen]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_leak_needs_an_override_and_an_override_is_enough(repo, cli, seed):
    draw = random.Random(seed)
    rows = draw.choice([with_giveaway(asked(60, 0)), asked(60, 0) + with_giveaway(asked(60, 1))])
    base, edits = propose(repo, rows, DISGUISES, draw)
    assert cli("check", "--base", base).code == 1, edits
    assert cli("check", "--base", base, "--override", "reviewed").code == 0, edits


@pytest.mark.parametrize("seed", SEEDS)
def test_clean_rows_pass_with_any_harmless_edits(repo, cli, seed):
    base, edits = propose(repo, asked(60, 0) + asked(20, 1), HARMLESS, random.Random(seed))
    done = cli("check", "--base", base)
    assert done.code == 0, (edits, done.text)
