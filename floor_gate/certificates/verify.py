"""Checking that a certificate is genuine, that it is about this data, and that it records a pass."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from floor_gate.certificates.claim import Claim, read_claim
from floor_gate.certificates.document import Document, parse_document, read_document
from floor_gate.certificates.issue import repository_roots
from floor_gate.certificates.locate import (
    Located,
    WrongDataError,
    added_to_split,
    find_in_git,
    find_on_disk,
    find_on_hub,
    named_alike,
    require_inside,
)
from floor_gate.certificates.replay import compare_authors, compare_own
from floor_gate.certificates.signing import PublicKey, key_id, signature_holds
from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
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
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.stats.methods.registry import METHODS, RETIRED_METHOD
from floor_gate.stats.methods.results import Result, faults_in_words


class Step(Record):
    name: Literal["schema", "signatures", "data", "replay", "status"]
    outcome: Literal["ok", "failed", "unchecked"]
    message: str


class Verification(Record):
    """The steps of verifying one certificate, up to the first that failed. It is true if none did."""

    certificate: str
    steps: list[Step]

    @property
    def ok(self) -> bool:
        return self.steps[-1].name == "status" and all(step.outcome != "failed" for step in self.steps)

    def __bool__(self) -> bool:
        return self.ok


@dataclass(frozen=True)
class VerifyOptions:
    trusted: Sequence[PublicKey] = ()
    data: Path | None = None
    replay: bool = False
    any_status: bool = False
    no_data: bool = False
    same_bytes: bool = False  # Require the files' hashes to match, and not only their items, as signing does.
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
    except WrongDataError as error:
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
        yield _status(result, options)
        return
    located = _locate(claim, path, options)
    _require_whole_split(claim, located, options)
    must_replay = result is None or options.replay or not options.trusted
    if declaration is None:
        yield Step(name="data", outcome="ok", message=_compare_hashes(claim, located))
        if must_replay:
            message = f"this release cannot run {claim.keys['method']}. {_advice(claim.keys['method'])}"
            yield Step(name="replay", outcome="failed" if options.replay else "unchecked", message=message)
    else:
        split, message = _compare_items(claim, declaration, located, options)
        yield Step(name="data", outcome="ok", message=message)
        if must_replay:
            replay = analyse(declaration, split, options.progress)
            yield _replay(document, claim, replay, located)
            result = result or replay.outcome.result
    if result:
        yield _status(result, options)


def _replay(document: Document, claim: Claim, replay: Analysis, located: Located) -> Step:
    if claim.result:
        difference, extent = compare_own(document["statement"]["predicate"], claim.result, replay.outcome.result)
    else:
        difference, extent = compare_authors(document, replay, located.files[0].data)
    if difference:
        return Step(name="replay", outcome="failed", message=f"the certificate's {difference}")
    return Step(name="replay", outcome="ok", message=f"replayed the method on the data, and {extent}")


def _advice(method: str) -> str:
    """Say what to do about a certificate whose method this release lacks."""
    return "Certify the split again" if method == RETIRED_METHOD else "Upgrade floor-gate, or certify the split again"


def _signatures(document: Document, signatures: list[dict[str, str]], trusted: Sequence[PublicKey]) -> Step:
    by_id = {key_id(key): key for key in trusted}
    ids = [signature["keyid"] for signature in signatures]
    unknown = listing((keyid[:12] for keyid in ids if keyid not in by_id), 3)
    for keyid, signature in zip(ids, signatures, strict=True):
        if keyid in by_id and not signature_holds(document, signature["sig"], by_id[keyid]):
            message = f"the signature of trusted key {keyid[:12]} does not hold: the certificate was changed"
            return Step(name="signatures", outcome="failed", message=message)
    if known := [keyid for keyid in ids if keyid in by_id]:
        others = f"; the signature of unknown key {unknown} is unchecked" if unknown else ""
        return Step(name="signatures", outcome="ok", message=f"signed by trusted key {known[0][:12]}{others}")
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
    return find_on_disk(claim.files, [*repository_roots(path.parent, Path.cwd()), path.parent], options.data)


def _require_whole_split(claim: Claim, located: Located, options: VerifyOptions) -> None:
    if missing := missing_shards(claim.files):
        raise WrongDataError(
            f"it covers only some of the split's shards, and not {listing(missing)}. Certify them all together"
        )
    if claim.result and (added := added_to_split(claim.name, located, options.config, options.snapshot)):
        raise WrongDataError(
            f"the config's split {quote(claim.name)} also holds {listing(added, 3)}, which the certificate does not "
            "cover. Certify it again"
        )


def _compare_hashes(claim: Claim, located: Located) -> str:
    """Compare only the files' hashes. This release lacks the method, and so cannot read the items as that did."""
    if changed := [file.path for file in located.files if not _same_but_for_line_ends(file, claim.files[file.path])]:
        raise WrongDataError(f"{listing(changed, 3)} has changed. Certify it again")
    exact = all(file.sha256 == claim.files[file.path] for file in located.files)
    return f"the hashes of {plural(len(located.files), 'file')} match{'' if exact else ', but for line ends'}"


def _compare_items(
    claim: Claim, declaration: Declaration, located: Located, options: VerifyOptions
) -> tuple[Split, str]:
    """Return the split, with a message on how well its files match. Raise if it is not the one that was certified."""
    files = located.files
    changed = listing((file.path for file in files if file.sha256 != claim.files[file.path]), 3)
    if changed and claim.result is None:
        raise WrongDataError(f"{changed} has changed: its SHA-256 is not the source hash")
    if changed and options.same_bytes:
        raise WrongDataError(
            f"{changed} has changed, and a signature covers every byte, even line ends. Certify it again"
        )
    shards = [file for file in files if file.path not in declaration.side_patterns]
    sides = [file for file in files if file.path in declaration.side_patterns]
    # A certificate does not say whether its split is private, so no message may quote a row.
    source = Source(declaration.model_copy(update={"private": True}), located.store.root, shards, sides)
    try:
        split = _read_as_certified(claim, source)
    except FloorGateError as error:
        cause = f"{changed} has changed, and can no longer be read" if changed else "the data cannot be read as it says"
        raise WrongDataError(f"{cause}: {error}") from None
    if claim.result is None:
        message = f"{shards[0].path} matches the source hash"
    elif split.digest != claim.result.items_sha256:
        cause = f"{changed} has changed: its items" if changed else "the data's items"
        raise WrongDataError(f"{cause} are not those that were certified. Certify it again")
    elif changed and all(_same_but_for_line_ends(file, claim.files[file.path]) for file in files):
        message = f"only the line ends of {changed} differ, but the items match"
    elif changed:
        message = f"{changed} has changed, but the items match; no other column or row was compared"
    else:
        message = f"{plural(len(files), 'file')} and the items match"
    if alike := named_alike(located, len(shards)):
        message += f"; it does not cover {listing(alike, 3)}, in the same folder"
    return split, message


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
        message += f"; {result.method} {why}, so this is no pass. {_advice(result.method)}"
    elif not result.question and not METHODS[result.method].certifies_subset:
        message += "; no question was read"
    if result.passes and result.method in METHODS:
        return Step(name="status", outcome="ok", message=message)
    if options.any_status:
        return Step(name="status", outcome="unchecked", message=f"{message}; any status will do")
    return Step(name="status", outcome="failed", message=message)
