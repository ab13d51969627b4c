"""The page and the dataset card that `report` writes. Its worklist is in `fix.py`."""

from __future__ import annotations

import os
import shlex
from dataclasses import replace
from pathlib import Path

from floor_gate.api.certify import write_certificate
from floor_gate.api.results import advised, report_on
from floor_gate.certificates.issue import repository_roots
from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import file_stem, read_bytes
from floor_gate.data.sources.hub import hub_root
from floor_gate.data.sources.project import relative
from floor_gate.data.sources.source import Source
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.analysis import analyse
from floor_gate.gate.report import SplitReport, Written
from floor_gate.render.blocks import Block
from floor_gate.render.card import card_blocks, is_card
from floor_gate.research.llm import Llm, LlmScore
from floor_gate.research.llm_report import card_summary


def refuse_other_text(card_path: Path) -> None:
    """Refuse, before any test runs, to write a card over a file that is not one."""
    if os.path.lexists(card_path) and (old := read_bytes(card_path)) and not is_card(old):
        raise FloorGateError(f"{card_path} holds other text, which --card does not overwrite. Name a new file.")


def report(
    opened: OpenSplit, card_path: Path | None, llm: Llm | None, *, detailed: bool
) -> tuple[SplitReport, LlmScore | None, list[Block]]:
    """Test a split, and have any language model guess it.

    For a card, also write its certificate beside the card, and return its part of the card.
    """
    explanation = opened.explanation or advised(
        analyse(opened.declaration, opened.read(), opened.caller.progress), opened.source, detailed=detailed
    )
    done = report_on(opened, explanation)
    guessed = llm.score(opened, lambda: explanation.result.blind_score) if llm else None
    if card_path is None:
        return done, guessed, []
    path = card_path.with_name(f"{card_path.stem}.{file_stem(done.name)}.certificate.json")
    write_certificate(opened, explanation.result, path, None)
    blocks = card_blocks(done, _verify_command(path, opened.source, passes=explanation.result.passes))
    of_llm = card_summary(done.name, guessed) if guessed else ()
    return replace(done, written=Written(certificate=str(path))), guessed, [*blocks, *of_llm]


def _verify_command(certificate: Path, source: Source, *, passes: bool) -> str:
    """Return the command that verifies it from the working folder, with --data only if that is needed."""
    words = ["floor-gate", "verify", relative(certificate.absolute(), Path.cwd())]
    files = [(source.root / file.path).parent.resolve() for file in source.files]
    roots = [*repository_roots(certificate.parent, Path.cwd()), certificate.parent.resolve()]
    if address := hub_root(source.root):
        words += ["--data", str(address)]
    elif not any(all(folder.is_relative_to(root) for folder in files) for root in roots):
        words += ["--data", relative(Path(os.path.commonpath(files)), Path.cwd())]
    return shlex.join([*words, "--replay", *([] if passes else ["--any-status"])])
