"""The research tools: `audit`, `prune` and `compare`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from floor_gate.api.arguments import PathLike, check_out, open_split, reader_named
from floor_gate.config.declaration import Reading
from floor_gate.core.errors import FloorGateError, MissingColumnError
from floor_gate.core.split import Split
from floor_gate.data.sources.selection import select
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.subsets import refuse_damaging
from floor_gate.discover.caller import Caller
from floor_gate.discover.opening import OpenSplit, open_selection
from floor_gate.explain.analysis import analyse
from floor_gate.fixing.subset.harness_ids import HARNESS_COLUMNS, refuse_unnamed_rows
from floor_gate.models.reader import Embedder
from floor_gate.research.audit import Audit, arrange_for_fitting, audit_split
from floor_gate.research.compare import Comparison, compare_split
from floor_gate.research.llm import Llm, llm_named
from floor_gate.research.prune import Goal, Pruning, prune_split, write_pruned
from floor_gate.research.report import audit_blocks, audit_figures

_KEYS_BESIDE_ANSWERS = {"question", "stratum", "where"}
_FORMAT_KEYS = {"rows", "header", "encoding"}


def audit(
    data: Any,
    /,
    *,
    config: PathLike | None = None,
    out: PathLike | None = None,
    reader: bool | PathLike | Embedder = False,
    llm: str | Llm | None = None,
    llm_url: str | None = None,
    llm_timeout: float | None = None,
    show: str | Sequence[str] | None = None,
    sample: int | None = None,
    parallel: int | None = None,
    max_tokens: int | None = None,
    max_requests: int | None = None,
    send_private: bool = False,
    **keys: Any,
) -> Audit:
    """Measure how far six readable features predict the labels. With `out`, write a page of plots.

    `reader` is True, a Hugging Face name or a folder, to add the model-based reader. `llm` names a language model,
    which then guesses a `sample` of rows from their options, and from any columns in `show`.
    """
    model = llm_named(
        llm=llm,
        llm_url=llm_url,
        llm_timeout=llm_timeout,
        show=show,
        sample=sample,
        parallel=parallel,
        max_tokens=max_tokens,
        max_requests=max_requests,
        send_private=send_private,
    )
    opened, embedder = open_split(data, keys, config), reader_named(reader)
    declaration, progress = opened.declaration, opened.caller.progress
    split, guessed = opened.parsed(*model.show if model else ()).split, None
    if model:  # It goes first, so that a fault in its server does not wait for the rest.
        arrange_for_fitting(split)  # This refuses a split that is too small, before anything is paid for.
        guessed = model.score(
            opened, lambda: analyse(declaration, split, progress, with_filter=False).outcome.result.blind_score
        )
    done = audit_split(split, declaration.words, embedder, progress).model_copy(update={"llm": guessed})
    if out:
        write_audit_page([done], Path(out))
    return done


def write_audit_page(audits: Sequence[Audit], out: Path) -> None:
    from floor_gate.render.page import write_html

    blocks, figures = list(audit_blocks(audits, every_row=True)), list(audit_figures(audits))
    write_html("figures.html", out, title="Surface6 audit", blocks=blocks, figures=figures)


def prune(
    opened: OpenSplit,
    goal: Goal,
    out: Path | None,
    cohort: Split | None,
    *,
    ids_only: bool,
    ids_for: str | None,
    models: Path | None,
    reader: str | None,
    no_reader: bool,
) -> Pruning:
    """Find a large subset of pairs that the audit cannot read. With `out`, write it."""
    parsed = opened.parsed(*(HARNESS_COLUMNS if ids_for or models else ()))
    if out:
        check_out(opened, out, ids_only=ids_only or bool(ids_for))
    if ids_for:
        refuse_unnamed_rows(ids_for, parsed)
    elif out and not ids_only:
        refuse_damaging(parsed)
    if goal.strategy == "aflite":
        embedder = reader_named(reader or True)
    else:
        embedder = None if no_reader or cohort is None else _optional_reader(reader, opened.caller)
    pruning = prune_split(parsed, goal, models, cohort, embedder, opened.caller.progress)
    if out and pruning.kept is not None:
        return write_pruned(pruning, parsed, out, ids_only=ids_only, harness=ids_for)
    return pruning


def compare(
    opened: OpenSplit,
    *,
    scores: list[str],
    models: list[Path],
    invert: bool,
    cue: str | None,
    reader: str | None,
    no_reader: bool,
) -> Comparison:
    """Say whether the `models` lean on the surface, and whether the detectors in the columns `scores` beat it."""
    parsed, caller = opened.parsed(*scores, *(HARNESS_COLUMNS if models else ())), opened.caller
    embedder = _optional_reader(reader, caller) if scores and not no_reader else None
    return compare_split(parsed, scores, models, invert=invert, cue=cue, reader=embedder, progress=caller.progress)


def _optional_reader(reader: str | None, caller: Caller) -> Embedder | None:
    """Load the reader. If that fails and nobody asked for it, warn and go on without it."""
    try:
        return reader_named(reader or True)
    except FloorGateError as error:
        if reader is not None:
            raise
        caller.say(f"warning: the reader was left out. {error}")
        return None


def open_cohort(argument: str, opened: OpenSplit) -> OpenSplit:
    """Open the other pairs that `prune` scores: by the columns of `opened` if it has them, and otherwise by a guess."""
    source, selection = opened.source, select(argument, {}, opened.caller.config)
    if selection.declared:
        return open_selection(selection)
    alike = source.declaration.model_dump(include={"method", "private"}, exclude_defaults=True)
    selection = replace(selection, keys=selection.keys | alike)
    if not source.side_files:  # They would hold the source's keys, and not the cohort's.
        with suppress(MissingColumnError):
            cohort = open_selection(replace(selection, keys=selection.keys | _answer_keys(source, argument)))
            cohort.read()
            return cohort
    return open_selection(selection)


def _answer_keys(source: Source, argument: str) -> dict[str, Any]:
    """Return the keys that say where the source has its answers, as far as they can hold for the file `argument`."""
    keys = set(Reading.model_fields) - _KEYS_BESIDE_ANSWERS
    if Path(argument).suffix.lower() != Path(source.shards[0].path).suffix.lower():
        keys -= _FORMAT_KEYS
    return source.declaration.model_dump(include=keys, exclude_defaults=True)
