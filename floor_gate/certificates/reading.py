"""From a JSON document in any format to a `Claim`."""

from __future__ import annotations

from floor_gate.base.validation import validated
from floor_gate.certificates.claim import Claim, Signature
from floor_gate.certificates.document import Document, check
from floor_gate.certificates.formats import authors
from floor_gate.certificates.verdict import first_difference
from floor_gate.config.declaration import Declaration
from floor_gate.methods.results import Result

# Their wording may improve between releases, and some depend on the file's format.
_NOT_REPLAYED = {"name", "warnings", "not_tested"}


def read_claim(document: Document, name: str) -> Claim:
    return authors.read(document, name) if "format" in document else read_own(document, name)


def read_own(document: Document, name: str) -> Claim:
    """One of floor-gate's own versions."""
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
        difference=lambda replay, _: first_difference(
            result.model_dump(), replay.outcome.result.model_dump(exclude=_NOT_REPLAYED)
        ),
        signatures=[Signature(**signature) for signature in document["signatures"]],
        result=result,
    )
