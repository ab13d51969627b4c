"""Testing a split, and writing its certificate."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from floor_gate.api.arguments import PathLike, as_path, open_split
from floor_gate.api.results import advised, frame_lines
from floor_gate.certificates.document import split_name, write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.signing import PrivateKey
from floor_gate.certificates.signing import signing_key as load_key
from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import quote
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.analysis import analyse
from floor_gate.fixing.target import Target
from floor_gate.render.notebook import ExplainedResult
from floor_gate.stats.methods.results import Result


def certify(
    data: Any,
    /,
    *,
    config: PathLike | None = None,
    out: PathLike | None = None,
    signing_key: PathLike | None = None,
    **keys: Any,
) -> ExplainedResult:
    """Run the method on a path, a split's name, a DataFrame, a `Dataset` or a list of dicts.

    `keys` are those of a split in the config. With `out`, a certificate is written there.
    """
    key = load_key(as_path(signing_key)) if out or signing_key else None
    opened = open_split(data, keys, config)
    if out and opened.file_source is None:
        raise FloorGateError("A certificate names files. Save the rows to a file and certify that, or leave out `out`.")
    explanation, lines = opened.explanation, None
    if explanation is None:
        parsed = opened.parsed()
        analysis = analyse(opened.declaration, parsed.split, opened.caller.progress)
        explanation = advised(analysis, opened.source if opened.caller.is_command else None)
        lines = frame_lines(opened, Target(analysis), parsed)
    if out:
        write_certificate(opened, explanation.result, Path(out), key)
    return ExplainedResult.of(explanation, lines)


def write_certificate(opened: OpenSplit, result: Result, path: Path, key: PrivateKey | None) -> None:
    """Write a split's certificate, and warn if it replaces that of another split."""
    replaced = write_document(issue(result, opened.source, opened.source.named_from(path.parent), key), path)
    if replaced and (name := split_name(replaced)) != result.name:
        opened.caller.say(
            f"warning: {path} held a certificate of {quote(name)}, which this one replaced. Use --out to keep both."
        )
