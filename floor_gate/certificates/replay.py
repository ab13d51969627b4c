"""Comparing a certificate with its replay, which is a new run of its method on the data."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from floor_gate.certificates.document import CAVEAT, Document
from floor_gate.core.errors import FloorGateError
from floor_gate.explain.analysis import Analysis
from floor_gate.stats.methods.results import Result, Test

# The wording of a warning may improve between releases, and the data alone does not show where its rows came from.
_NOT_REPLAYED = {"name", "warnings", "origin"}
_FIRST_WITH_CEILING = 4


class Replayed(NamedTuple):
    difference: str | None
    extent: str  # What agrees if nothing differs, and what was not compared.


def compare_own(predicate: Document, claimed: Result, replayed: Result) -> Replayed:
    """Compare a certificate that floor-gate wrote with its replay."""
    figures = replayed.model_dump(exclude=_NOT_REPLAYED)
    if figures["blind_score"] and predicate["schema_version"] < _FIRST_WITH_CEILING:
        del figures["blind_score"]["ceiling"]
    difference = first_difference(claimed.model_dump(), figures)
    if predicate["caveat"] != CAVEAT:
        difference = difference or "caveat is not the one that floor-gate writes"
    unchecked = ["name", "issued", "tool", "warnings", *filter(predicate.get, ("repaired_from", "origin"))]
    return Replayed(difference, f"every figure agrees. Not compared: {', '.join(unchecked)}")


def compare_authors(document: Document, replay: Analysis, data: bytes) -> Replayed:
    """Compare a certificate of FLOOR's authors with its replay on `data`, the bytes of its source."""
    replayed = _in_authors_form(replay, data)
    # These were checked before the replay, or chose how to run it.
    replayed["format"] = document["format"]
    replayed["source"] |= {key: document["source"][key] for key in ("file", "sha256")}
    fields = (re.sub(r"\.probes\.[^.]+\.", ".probes.*.", field) for field in not_compared(document, replayed))
    extent = "its status, gates, sizes, kept rows, verdicts and each held-out probe's A* and p agree"
    return Replayed(first_difference(document, replayed), f"{extent}. Not compared: {_by_section(fields)}")


def first_difference(claimed: Any, replayed: Any, path: str = "") -> str | None:
    """Say where a claim first differs from the replay. Keys that the replay lacks are not compared."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        pairs = [(f"{path}.{key}".lstrip("."), claimed.get(key), value) for key, value in replayed.items()]
    elif isinstance(claimed, list) and isinstance(replayed, list) and len(claimed) == len(replayed):
        pairs = [(f"{path}[{at}]", *pair) for at, pair in enumerate(zip(claimed, replayed, strict=True))]
    else:
        return None if claimed == replayed else f"{path} is {claimed!s:.80}, but the replay gives {replayed!s:.80}"
    return next(filter(None, (first_difference(one, other, where) for where, one, other in pairs)), None)


def not_compared(claimed: Any, replayed: Any, path: str = "") -> Iterator[str]:
    """Yield the fields of a claim that the replay lacks, and that `first_difference` therefore skips."""
    if isinstance(claimed, dict) and isinstance(replayed, dict):
        for key, value in claimed.items():
            where = f"{path}.{key}".lstrip(".")
            yield from not_compared(value, replayed[key], where) if key in replayed else [where]
    elif isinstance(claimed, list) and isinstance(replayed, list):
        for one, other in zip(claimed, replayed, strict=False):
            yield from not_compared(one, other, path)


def _by_section(fields: Iterable[str]) -> str:
    sections: dict[str, list[str]] = {}
    for field in dict.fromkeys(fields):
        section, _, name = field.rpartition(".")
        sections.setdefault(section, []).append(name)
    return "; ".join((f"in {section}: " if section else "") + ", ".join(names) for section, names in sections.items())


def _in_authors_form(replay: Analysis, data: bytes) -> dict[str, Any]:
    outcome, split = replay.outcome, replay.split
    result, paired = outcome.result, split.layout.has_options
    try:
        rows = json.loads(data)
    except ValueError:
        raise FloorGateError("the source is not a JSON list of rows, as the authors' sources are") from None
    dropped = {int(row) for drop in outcome.drops for row in split.rows[drop.items]}
    tests = {test.name: test for test in result.tests + result.supporting_tests}
    count, floor = ("n_pairs", "floor_pairs") if paired else ("n_items", "floor_items")
    screens = ("screen_paired_adj_p", "screen_unpaired_adj_p") if paired else ("screen_adj_p",)
    held_out = _held_out(tests["held_out_probes"], "astar_pair" if paired else "astar")
    if within := tests.get("held_out_within_stratum"):
        held_out = {"pooled": held_out, "within_stratum": _held_out(within, "astar")}
    negation = tests["negation_cue_absent"]
    kept_rows = [row for at, row in enumerate(rows) if at not in dropped]
    kept = json.dumps(kept_rows, ensure_ascii=False, indent=0)
    return {
        "status": result.status,
        "status_reasons": result.reasons,
        "status_rule": {floor: result.floor, "stopped_at_floor": result.stopped_at_floor},
        "source": {count: result.units, **({} if paired else _classes(rows))},
        "split": {
            count: result.kept,
            "sha256": hashlib.sha256(kept.encode(errors="replace")).hexdigest(),
            "retained_share": round(result.kept / result.units, 3),
            **({} if paired else _classes(kept_rows)),
        },
        "filter": {"rounds": [{"in": r.units, **dict(zip(screens, r.p, strict=True))} for r in result.rounds]},
        "gates": {test.name: test.passed for test in result.tests},
        "tests": {
            **({"paired": _in_family(tests["in_family_paired"], paired=True)} if paired else {}),
            "unpaired": _in_family(tests["in_family_unpaired"], paired=False),
            "held_out": held_out,
            "negation_cue": _negation(negation, paired),
            "negation_cue_source": _negation(tests.get("source_negation_cue_absent", negation), paired),
        },
    }


def _classes(rows: list[dict[str, Any]]) -> dict[str, Any]:
    return {"classes": dict(Counter(f"label{row.get('label')}" for row in rows))}


def _in_family(test: Test, *, paired: bool) -> dict[str, Any]:
    if not test.cells:
        return {"verdict": test.verdict}
    worst = test.cells[0]
    statistic, size = ("A*_pair", f"{worst.units} pairs") if paired else ("A*", f"n={worst.units}")
    headline = (
        f"worst cell {statistic} = {worst.astar:.3f} in {worst.probe}/{worst.view} ({size}), "
        f"family-adjusted p = {worst.p} over {len(test.cells)} cells"
    )
    return {"verdict": test.verdict, "borderline": test.borderline, "n_perm": test.permutations, "headline": headline}


def _held_out(test: Test, statistic: str) -> dict[str, Any]:
    probes = {cell.probe: {statistic: cell.astar, "adj_p": cell.p} for cell in test.cells}
    return {"verdict": test.verdict, "borderline": test.borderline, "probes": probes}


def _negation(test: Test, paired: bool) -> dict[str, Any]:
    figures = {name.replace("mean_", "mean_negation_"): value for name, value in test.figures.items()}
    return {**figures, "sign_test_p_two_sided" if paired else "p_two_sided": test.p, "cue_present": not test.passed}
