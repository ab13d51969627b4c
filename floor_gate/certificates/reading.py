"""From a JSON document in any format to a `Claim`."""

from __future__ import annotations

from floor_gate.base.validation import validated
from floor_gate.certificates.claim import CAVEAT, Claim, Signature
from floor_gate.certificates.document import Document, check
from floor_gate.certificates.formats import authors
from floor_gate.certificates.verdict import Replayed, first_difference
from floor_gate.config.declaration import Declaration
from floor_gate.methods.results import Result
from floor_gate.probes.registry import probe_in_words

# The wording of a warning may improve between releases, and some depend on the file's format.
_NOT_REPLAYED = {"name", "warnings"}
_WITHOUT_RECHECK = "0.2.0"


def read_claim(document: Document, name: str) -> Claim:
    return authors.read(document, name) if "format" in document else read_own(document, name)


def read_own(document: Document, name: str) -> Claim:
    """The claim of a certificate in one of floor-gate's own versions."""
    check(document, name)
    predicate = document["statement"]["predicate"]
    files = {subject["name"]: subject["digest"]["sha256"] for subject in document["statement"]["subject"]}
    # The result names its own method, so no later default can change a replay.
    keys = {"method": predicate["method"], **predicate["reading"], "name": predicate["name"], "files": list(files)}
    declaration = validated(Declaration, keys, name)
    result = validated(Result, {key: value for key, value in predicate.items() if key in Result.model_fields}, name)
    return Claim(
        form=f"valid under version {predicate['schema_version']}",
        files=files,
        declaration=declaration,
        compare=lambda replay, _: _compared(predicate, result, replay.outcome.result),
        signatures=[Signature(**signature) for signature in document["signatures"]],
        result=result,
    )


def _compared(predicate: Document, claimed: Result, replayed: Result) -> Replayed:
    difference = first_difference(claimed.model_dump(), replayed.model_dump(exclude=_NOT_REPLAYED))
    if difference and (explained := _wrong_pass(predicate["tool"]["version"], claimed, replayed)):
        difference = explained
    if predicate["caveat"] != CAVEAT:
        difference = difference or "caveat is not the one that floor-gate writes"
    unchecked = [key for key in ("name", "issued", "tool", "warnings", "repaired_from") if key in predicate]
    return Replayed(difference, f"every figure agrees. Not compared: {', '.join(unchecked)}")


def _wrong_pass(version: str, claimed: Result, replayed: Result) -> str | None:
    """In words, a pass that release 0.2.0 gave after too few shuffles, and that a longer run takes back."""
    whole, kept = (claimed.tests, replayed.tests), (claimed.supporting_tests, replayed.supporting_tests)
    for what, (before, now) in {"the split": whole, "the subset that the filter kept": kept}.items():
        if version != _WITHOUT_RECHECK or not all(test.passed for test in before):
            continue
        for old, new in zip(before, now, strict=False):
            if not new.passed and new.permutations > old.permutations and (cells := new.failing_cells()):
                return (
                    f"pass of {what} is wrong. floor-gate {version} stopped after {old.permutations:,} shuffles, where "
                    f"one freak shuffle could hide a cue. With {new.permutations:,}, it leaks through "
                    f"{probe_in_words(cells[0].probe)} (p = {cells[0].p:g}). Certify it again, to see what to mend"
                )
    return None
