"""The unsigned certificates that FLOOR's authors published, checked by replaying them."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from floor_gate.certificates.claim import Claim, Replayed, first_difference, not_compared
from floor_gate.certificates.document import Document, dig
from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote
from floor_gate.stats.methods.results import Test

if TYPE_CHECKING:
    from floor_gate.explain.analysis import Analysis

METHODS = {"floor/certificate/v1": "floor-v1", "floor/certificate/v1.1": "floor-v1.1"}


def read(document: Document, name: str) -> Claim:
    if not isinstance(document["format"], str) or document["format"] not in METHODS:
        raise FloorGateError(f"{name} has the unknown schema version {quote(document['format'])}. Upgrade floor-gate.")
    if not all(isinstance(dig(document, "source", key), str) for key in ("file", "sha256")):
        raise FloorGateError(f"{name} does not name its source file and hash. Fetch it again.")
    if document.get("mode") == "unpaired":
        keys = {"text": "entity", "label": "label", "stratum": dig(document, "tests", "unpaired", "stratum")}
    else:
        keys = {"right": "right", "wrong": "wrong", "stratum": dig(document, "tests", "paired", "stratum")}
    keys |= {"name": "source", "files": document["source"]["file"], "method": METHODS[document["format"]]}
    return Claim(
        form=f"the FLOOR authors' format, {document['format']}",
        files={document["source"]["file"]: document["source"]["sha256"]},
        keys=keys,
        compare=lambda replay, source: _compared(document, _in_their_form(replay, source.shards[0].data)),
    )


def _compared(document: Document, replayed: dict[str, Any]) -> Replayed:
    # These were checked before the replay, or chose how to run it.
    replayed["format"] = document["format"]
    replayed["source"] |= {key: document["source"][key] for key in ("file", "sha256")}
    fields = (re.sub(r"\.probes\.[^.]+\.", ".probes.*.", field) for field in not_compared(document, replayed))
    extent = "its status, gates, sizes, kept rows, verdicts and each held-out probe's A* and p agree"
    return Replayed(first_difference(document, replayed), f"{extent}. Not compared: {_by_section(fields)}")


def _by_section(fields: Iterable[str]) -> str:
    sections: dict[str, list[str]] = {}
    for field in dict.fromkeys(fields):
        section, _, name = field.rpartition(".")
        sections.setdefault(section, []).append(name)
    return "; ".join((f"in {section}: " if section else "") + ", ".join(names) for section, names in sections.items())


def _in_their_form(replay: Analysis, data: bytes) -> dict[str, Any]:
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
