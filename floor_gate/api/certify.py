"""Testing a split, and writing its certificate."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

from floor_gate.api.arguments import PathLike, as_path, open_split
from floor_gate.api.results import explained_result
from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.signing import signing_key as load_key
from floor_gate.core.errors import FloorGateError
from floor_gate.data.writing.rewriting import text_cells_in
from floor_gate.explain.analysis import analyse
from floor_gate.fixing.target import Target
from floor_gate.render.notebook import ExplainedResult


def certify(
    data: Any, /, *, out: PathLike | None = None, signing_key: PathLike | None = None, **keys: Any
) -> ExplainedResult:
    """Run the method on a path, a split's name, a DataFrame, a `Dataset` or a list of dicts.

    `keys` are those of a split in the config. With `out`, a certificate is written there.
    """
    loaded = open_split(data, keys)
    if out and loaded.file_source is None:
        raise FloorGateError("A certificate names files. Save the rows to a file and certify that, or leave out `out`.")
    key = load_key(as_path(signing_key)) if out else None
    analysis = analyse(loaded.declaration, loaded.read())
    if out and loaded.source:
        write_document(
            issue(analysis.outcome.result, loaded.source, loaded.source.named_from(Path(out).parent), key), Path(out)
        )
    target, parsed = Target(analysis), loaded.parsed()
    return explained_result(
        loaded, target, target.explanation(), partial(text_cells_in, loaded.declaration, parsed.tables, parsed.sides)
    )
