"""Reading a certificate of any format into a `Claim`."""

from __future__ import annotations

from floor_gate.certificates.claim import CAVEAT, Claim, Replayed, Signature, first_difference
from floor_gate.certificates.document import Document, check
from floor_gate.certificates.formats import authors
from floor_gate.core.records import validated
from floor_gate.stats.methods.results import Result

# The wording of a warning may improve between releases, and the data alone does not show where its rows came from.
_NOT_REPLAYED = {"name", "warnings", "origin"}
_FIRST_WITH_CEILING = 4


def read_claim(document: Document, name: str) -> Claim:
    return authors.read(document, name) if "format" in document else read_own(document, name)


def read_own(document: Document, name: str) -> Claim:
    """Read a certificate that floor-gate wrote, in any of its versions."""
    check(document, name)
    predicate = document["statement"]["predicate"]
    files = {subject["name"]: subject["digest"]["sha256"] for subject in document["statement"]["subject"]}
    # The result names its own method, so no later default can change a replay.
    keys = {**predicate["reading"], "method": predicate["method"], "name": predicate["name"], "files": list(files)}
    figures = {key: value for key, value in predicate.items() if key in Result.model_fields}
    asking = keys.get("question") or []
    columns = [*([asking] if isinstance(asking, str) else asking), keys.get("choices_in")]
    result = validated(Result, figures | {"question": list(dict.fromkeys(filter(None, columns)))}, name)
    return Claim(
        form=f"valid under version {predicate['schema_version']}",
        files=files,
        keys=keys,
        compare=lambda replay, _: _compared(predicate, result, replay.outcome.result),
        signatures=[Signature(**signature) for signature in document["signatures"]],
        result=result,
    )


def _compared(predicate: Document, claimed: Result, replayed: Result) -> Replayed:
    figures = replayed.model_dump(exclude=_NOT_REPLAYED)
    if figures["blind_score"] and predicate["schema_version"] < _FIRST_WITH_CEILING:
        del figures["blind_score"]["ceiling"]
    difference = first_difference(claimed.model_dump(), figures)
    if predicate["caveat"] != CAVEAT:
        difference = difference or "caveat is not the one that floor-gate writes"
    unchecked = ["name", "issued", "tool", "warnings", *filter(predicate.get, ("repaired_from", "origin"))]
    return Replayed(difference, f"every figure agrees. Not compared: {', '.join(unchecked)}")
