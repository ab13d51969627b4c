"""Is a certificate genuine, is it about this data, and does it read CERTIFIED?"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from floor_gate.certificates import authors
from floor_gate.certificates.document import Document, checked, read_document
from floor_gate.certificates.issue import repository_roots
from floor_gate.certificates.locate import LeavesRootError, find_files, require_inside
from floor_gate.certificates.model import Certificate, Signature
from floor_gate.certificates.signing import PublicKey, key_id, signature_holds
from floor_gate.certificates.verdict import Step, Verification, first_difference, replay_step
from floor_gate.config.declaration import Declaration, validated
from floor_gate.errors import FloorGateError, listing, plural
from floor_gate.pipeline import Progress, analyse, silent
from floor_gate.results import Result
from floor_gate.sources.source import Source
from floor_gate.splits.load import read_split

# Their wording may improve between releases, and some depend on the file's format.
_NOT_REPLAYED = {"name", "warnings", "not_tested"}


@dataclass(frozen=True)
class Demands:
    trusted: Sequence[PublicKey] = ()
    data: Path | None = None
    replay: bool = False
    any_status: bool = False
    no_data: bool = False
    same_bytes: bool = False  # A signer vouches for the files' hashes, and not only for their items.
    progress: Progress = silent


def verify_certificate(path: Path, demands: Demands, document: Document | None = None) -> Verification:
    if demands.no_data and not demands.trusted:
        raise FloorGateError("--no-data needs a trusted key, or nothing would be checked. Add --trust KEY.pub.")
    if demands.no_data and (demands.replay or demands.data):
        raise FloorGateError("--no-data cannot go with --replay or --data. Leave one out.")
    document = read_document(path) if document is None else document
    steps: list[Step] = []
    try:
        for step in (_authors_steps if "format" in document else _steps)(document, path, demands):
            steps.append(step)
            if step.outcome == "failed":
                break
    except LeavesRootError as error:
        steps.append(Step(name="data", outcome="failed", message=str(error)))
    return Verification(certificate=str(path), steps=steps)


def _steps(document: Document, path: Path, demands: Demands) -> Iterator[Step]:
    certificate = checked(document, str(path))
    predicate = certificate.statement.predicate
    yield Step(name="schema", outcome="ok", message=f"valid under version {predicate.schema_version}")
    yield _signatures(document, certificate.signatures, demands.trusted)
    for subject in certificate.statement.subject:
        require_inside(subject.name)
    if demands.no_data:
        yield Step(name="data", outcome="unchecked", message="waived by --no-data")
    else:
        yield from _data(certificate, path, demands)
    yield _status(predicate, demands)


def _authors_steps(document: Document, path: Path, demands: Demands) -> Iterator[Step]:
    keys = authors.declaration_of(document, str(path))
    yield Step(name="schema", outcome="ok", message=f"the FLOOR authors' format, {document['format']}")
    yield _signatures(document, [], demands.trusted)
    for step in authors.replay(document, keys, path.parent, demands.data, demands.progress):
        yield step if isinstance(step, Step) else _status(step, demands)


def _signatures(document: Document, signatures: list[Signature], trusted: Sequence[PublicKey]) -> Step:
    keys = {key_id(key): key for key in trusted}
    known = [signature for signature in signatures if signature.keyid in keys]
    unknown = listing((signature.keyid[:12] for signature in signatures if signature.keyid not in keys), 3)
    for signature in known:
        if not signature_holds(document, signature, keys[signature.keyid]):
            message = f"the signature of trusted key {signature.keyid[:12]} does not hold: the certificate was changed"
            return Step(name="signatures", outcome="failed", message=message)
    if known:
        others = f"; the signature of unknown key {unknown} is unchecked" if unknown else ""
        return Step(name="signatures", outcome="ok", message=f"signed by trusted key {known[0].keyid[:12]}{others}")
    found = f"the signature of unknown key {unknown} is unchecked" if unknown else "it is unsigned"
    if keys:
        message = f"no signature by a trusted key (from --trust or the config's trusted_keys): {found}"
        return Step(name="signatures", outcome="failed", message=f"{message}. Have the key's holder sign it")
    return Step(name="signatures", outcome="unchecked", message=f"{found}; no key is trusted, so it is replayed")


def _data(certificate: Certificate, path: Path, demands: Demands) -> Iterator[Step]:
    predicate = certificate.statement.predicate
    digests = {subject.name: subject.digest.sha256 for subject in certificate.statement.subject}
    files = find_files(digests, [*repository_roots(path.parent, Path.cwd()), path.parent], demands.data)
    sides = predicate.reading.side_patterns
    declared = {**predicate.reading.model_dump(exclude_defaults=True), "name": predicate.name, "files": list(digests)}
    keys = validated(Declaration, declared, str(path))
    source = Source(keys, path.parent, [f for f in files if f.path not in sides], [f for f in files if f.path in sides])
    changed = listing((file.path for file in files if file.sha256 != digests[file.path]), 3)
    if changed and demands.same_bytes:
        message = f"{changed} has changed, if only in its line ends; a signature covers the bytes. Certify it again"
        yield Step(name="data", outcome="failed", message=message)
    try:
        split = read_split(source)
    except FloorGateError as error:
        cause = f"{changed} has changed, and can no longer be read" if changed else "the data cannot be read as it says"
        yield Step(name="data", outcome="failed", message=f"{cause}: {error}")
        return
    if split.digest != predicate.items_sha256:
        cause = f"{changed} has changed: its items" if changed else "the data's items"
        yield Step(
            name="data", outcome="failed", message=f"{cause} are not those that were certified. Certify it again"
        )
    matching = f"the bytes of {changed} differ, as with other line ends, but the items match"
    yield Step(
        name="data", outcome="ok", message=matching if changed else f"{plural(len(files), 'file')} and the items match"
    )
    if demands.replay or not demands.trusted:
        replayed = analyse(keys, split, demands.progress).outcome.result
        yield replay_step(first_difference(predicate.model_dump(), replayed.model_dump(exclude=_NOT_REPLAYED)))


def _status(result: Result, demands: Demands) -> Step:
    message = f"{result.status} under {result.method}" + (f" ({', '.join(result.reasons)})" if result.reasons else "")
    if result.status == "CERTIFIED" and not result.passes:
        message += f", but only for the {result.kept:,} of {result.units:,} units that the filter kept"
    if result.passes:
        return Step(name="status", outcome="ok", message=message)
    if demands.any_status:
        return Step(name="status", outcome="unchecked", message=f"{message}; any status will do")
    return Step(name="status", outcome="failed", message=message)
