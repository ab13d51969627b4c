"""Checking that a certificate is genuine, that it is about this data, and that it records a pass."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from floor_gate.certificates.claim import Claim, Replayed, Signature, Step, Verification
from floor_gate.certificates.document import Document, parse_document, read_document
from floor_gate.certificates.issue import repository_roots
from floor_gate.certificates.locate import (
    LeavesRootError,
    Located,
    added_to_split,
    find_files,
    find_in_git,
    find_on_hub,
    named_alike,
    require_inside,
)
from floor_gate.certificates.reading import read_claim
from floor_gate.certificates.signing import PublicKey, key_id, signature_holds
from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.progress import Progress, silent
from floor_gate.core.split import Split
from floor_gate.core.storage import DecodingError, decode
from floor_gate.core.text import listing, plural, quote
from floor_gate.data.load import read_split
from floor_gate.data.readers.compression import compression_of
from floor_gate.data.sources.hub import Address, Hub
from floor_gate.data.sources.project import relative
from floor_gate.data.sources.shards import missing_shards
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.data.writing.subsets import with_contents
from floor_gate.explain.analysis import analyse
from floor_gate.stats.methods.registry import METHODS, RETIRED_METHOD
from floor_gate.stats.methods.results import Result, faults_in_words


@dataclass(frozen=True)
class VerifyOptions:
    trusted: Sequence[PublicKey] = ()
    data: Path | None = None
    replay: bool = False
    any_status: bool = False
    no_data: bool = False
    same_bytes: bool = False  # A signer vouches for the files' hashes, and not only for their items.
    progress: Progress = silent
    config: Path | None = None  # By default, the one around the working folder or the data.
    snapshot: Snapshot | None = None  # Read this commit or index, and not the disk.
    hub: Hub = field(default_factory=Hub)


def verify_certificate(path: Path, options: VerifyOptions, document: Document | None = None) -> Verification:
    """Take the steps in order, up to the first that fails. `document` is the file's content, if it is read already."""
    if options.no_data and not options.trusted:
        raise FloorGateError("--no-data needs a trusted key, or nothing would be checked. Add --trust KEY.pub.")
    if options.no_data and (options.replay or options.data):
        raise FloorGateError("--no-data cannot go with --replay or --data. Leave one out.")
    if document is None and options.snapshot:
        document = parse_document(options.snapshot.read(_in_git(path, options.snapshot)), str(path))
    document = read_document(path) if document is None else document
    steps: list[Step] = []
    try:
        for step in _steps(document, path, options):
            steps.append(step)
            if step.outcome == "failed":
                break
    except LeavesRootError as error:
        steps.append(Step(name="data", outcome="failed", message=str(error)))
    return Verification(certificate=str(path), steps=steps)


def _steps(document: Document, path: Path, options: VerifyOptions) -> Iterator[Step]:
    claim = read_claim(document, str(path))
    yield Step(name="schema", outcome="ok", message=claim.form)
    declaration = claim.declaration(str(path)) if claim.can_replay else None
    yield _signatures(document, claim.signatures, options.trusted)
    for name in claim.files:
        require_inside(name)
    result = claim.result
    if result and options.no_data:
        yield Step(name="data", outcome="unchecked", message="waived by --no-data")
    else:
        located = _locate(claim, path, options)
        must_replay = result is None or options.replay or not options.trusted
        if uncovered := _uncovered(claim, located, options):
            yield Step(name="data", outcome="failed", message=uncovered)
        elif declaration is None:
            yield _hashes(claim, located)
            if must_replay:
                message = f"this release cannot run {claim.keys['method']}. {_way_on(claim.keys['method'])}"
                yield Step(name="replay", outcome="failed" if options.replay else "unchecked", message=message)
        else:
            source = _source(declaration, located)
            step, split = _data(claim, source, located, options)
            yield step
            if split and must_replay:
                replay = analyse(declaration, split, options.progress)
                yield _replay(claim.compare(replay, source))
                result = result or replay.outcome.result
    if result:
        yield _status(result, options)


def _replay(replayed: Replayed) -> Step:
    if replayed.difference:
        return Step(name="replay", outcome="failed", message=f"the certificate's {replayed.difference}")
    return Step(name="replay", outcome="ok", message=f"replayed the method on the data, and {replayed.extent}")


def _way_on(method: str) -> str:
    """Say what to do about a certificate whose method this release lacks."""
    return "Certify the split again" if method == RETIRED_METHOD else "Upgrade floor-gate, or certify the split again"


def _signatures(document: Document, signatures: list[Signature], trusted: Sequence[PublicKey]) -> Step:
    by_id = {key_id(key): key for key in trusted}
    known = [signature for signature in signatures if signature.keyid in by_id]
    unknown = listing((signature.keyid[:12] for signature in signatures if signature.keyid not in by_id), 3)
    for signature in known:
        if not signature_holds(document, signature, by_id[signature.keyid]):
            message = f"the signature of trusted key {signature.keyid[:12]} does not hold: the certificate was changed"
            return Step(name="signatures", outcome="failed", message=message)
    if known:
        others = f"; the signature of unknown key {unknown} is unchecked" if unknown else ""
        return Step(name="signatures", outcome="ok", message=f"signed by trusted key {known[0].keyid[:12]}{others}")
    found = f"the signature of unknown key {unknown} is unchecked" if unknown else "it is unsigned"
    if by_id:
        message = f"no signature by a trusted key (from --trust or the config's trusted_keys): {found}"
        return Step(name="signatures", outcome="failed", message=f"{message}. Have the key's holder sign it")
    return Step(name="signatures", outcome="unchecked", message=f"{found}; no key is trusted")


def _in_git(path: Path, snapshot: Snapshot) -> str:
    return relative(path.absolute(), snapshot.root)


def _locate(claim: Claim, path: Path, options: VerifyOptions) -> Located:
    if options.data and (address := Address.of(options.data)):
        return find_on_hub(claim.files, options.hub.store(address), address.path)
    if options.snapshot and options.data is None:
        return find_in_git(claim.files, posixpath.dirname(_in_git(path, options.snapshot)), options.snapshot)
    return find_files(claim.files, [*repository_roots(path.parent, Path.cwd()), path.parent], options.data)


def _uncovered(claim: Claim, located: Located, options: VerifyOptions) -> str | None:
    """Say which files of the split the certificate leaves out, if it leaves out any."""
    if missing := missing_shards(claim.files):
        return f"it covers only some of the split's shards, and not {listing(missing)}. Certify them all together"
    if claim.result and (added := added_to_split(claim.name, located, options.config, options.snapshot)):
        return (
            f"the config's split {quote(claim.name)} also holds {listing(added, 3)}, which the certificate does not "
            "cover. Certify it again"
        )
    return None


def _hashes(claim: Claim, located: Located) -> Step:
    """Compare only the files' hashes. This release lacks the method, and so cannot read the items as that did."""
    changed = [file.path for file in located.files if not _same_but_for_line_ends(file, claim.files[file.path])]
    if changed:
        return Step(name="data", outcome="failed", message=f"{listing(changed, 3)} has changed. Certify it again")
    exact = all(file.sha256 == claim.files[file.path] for file in located.files)
    message = f"the hashes of {plural(len(located.files), 'file')} match{'' if exact else ', but for line ends'}"
    return Step(name="data", outcome="ok", message=message)


def _source(declaration: Declaration, located: Located) -> Source:
    files = located.files
    sides = declaration.side_patterns
    shards = [file for file in files if file.path not in sides]
    # A certificate does not say whether its split is private, so no message may quote a row.
    declaration = declaration.model_copy(update={"private": True})
    return Source(declaration, located.store.root, shards, [file for file in files if file.path in sides])


def _data(claim: Claim, source: Source, located: Located, options: VerifyOptions) -> tuple[Step, Split | None]:
    """Compare the files with the claim. Returns the step, and the split if it is the one that was certified."""

    def failed(message: str) -> tuple[Step, None]:
        return Step(name="data", outcome="failed", message=message), None

    changed = listing((file.path for file in source.files if file.sha256 != claim.files[file.path]), 3)
    if changed and claim.result is None:
        return failed(f"{changed} has changed: its SHA-256 is not the source hash")
    if changed and options.same_bytes:
        return failed(f"{changed} has changed, and a signature covers every byte, even line ends. Certify it again")
    try:
        split = _read_as_certified(claim, source)
    except FloorGateError as error:
        cause = f"{changed} has changed, and can no longer be read" if changed else "the data cannot be read as it says"
        return failed(f"{cause}: {error}")
    if claim.result is None:
        message = f"{source.shards[0].path} matches the source hash"
    elif split.digest != claim.result.items_sha256:
        cause = f"{changed} has changed: its items" if changed else "the data's items"
        return failed(f"{cause} are not those that were certified. Certify it again")
    elif changed and all(_same_but_for_line_ends(file, claim.files[file.path]) for file in source.files):
        message = f"only the line ends of {changed} differ, but the items match"
    elif changed:
        message = f"{changed} has changed, but the items match; no other column or row was compared"
    else:
        message = f"{plural(len(source.files), 'file')} and the items match"
    if alike := named_alike(located, len(source.shards)):
        message += f"; it does not cover {listing(alike, 3)}, in the same folder"
    return Step(name="data", outcome="ok", message=message), split


def _read_as_certified(claim: Claim, source: Source) -> Split:
    """Read the split, in the encodings that were guessed for it if the certificate is from before 0.4.0.

    Those releases read a file with NUL bytes as UTF-16, and any other that was not UTF-8 as Windows-1252. Nothing
    is taken on trust, since the items must still match the certificate's digest.
    """
    try:
        return read_split(source)
    except DecodingError as error:
        file = next(file for file in source.files if file.path == error.file)
        compression = compression_of(file.data)
        data = compression.decompress(file.data, file.path) if compression else file.data
        is_wide = b"\0" in data[:2048]
        warned = claim.result is not None and any(w.code == "encoding_guessed" for w in claim.result.warnings)
        if source.declaration.encoding or not (is_wide or warned):
            raise
    guessed = ("utf-16-le" if data[1::2].count(0) > data[::2].count(0) else "utf-16-be") if is_wide else "cp1252"
    converted = decode(data, file.path, guessed).text.encode("utf-8-sig")
    contents = [converted if other is file else other.data for other in source.files]
    return _read_as_certified(claim, with_contents(source, contents))


def _same_but_for_line_ends(file: DataFile, sha256: str) -> bool:
    unix = file.data.replace(b"\r\n", b"\n")
    forms = (unix, unix.replace(b"\n", b"\r\n"))
    return file.sha256 == sha256 or any(hashlib.sha256(form).hexdigest() == sha256 for form in forms)


def _status(result: Result, options: VerifyOptions) -> Step:
    message = f"{result.status} under {result.method}"
    if result.reasons:
        message += f" ({faults_in_words(result.reasons)})"
    if result.status == "CERTIFIED" and not result.passes:
        whole = plural(result.units, LAYOUTS[result.layout].noun)
        message += f", but only for the {result.kept:,} of {whole} that the filter kept"
    if blind := result.blind_score:
        message += f"; blind score {blind.score:.1%}, where chance is {blind.chance:.1%}"
    if blind and blind.ceiling is not None:
        message += f"; without the question, no guesser can score over {blind.ceiling:.1%}"
    if result.origin:
        message += f"; mended by `fix`, so that of its rows {result.origin.in_words()}"
    if result.intended:
        message += f"; intended, and so not tested: {result.intended.in_words()}"
    if result.method not in METHODS:
        why = "passed splits that could be guessed" if result.method == RETIRED_METHOD else "is unknown here"
        message += f"; {result.method} {why}, so this is no pass. {_way_on(result.method)}"
    elif not result.question and not METHODS[result.method].certifies_subset:
        message += "; no question was read"
    if result.passes and result.method in METHODS:
        return Step(name="status", outcome="ok", message=message)
    if options.any_status:
        return Step(name="status", outcome="unchecked", message=f"{message}; any status will do")
    return Step(name="status", outcome="failed", message=message)
