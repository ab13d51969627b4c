"""What `fix` gains on each leaky real benchmark under `gate-v2`, as the table of docs/fixing.md.

The last column follows the worklist's first finding with a script. It cuts characters and deletes words with no
regard for meaning, so it shows that the advice points the right way, and not that the result is a good benchmark.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import replace
from typing import Any

from benchmarks.real_data import DECLARED, SHARED
from floor_gate.data.load import read_split
from floor_gate.data.rewriting import text_cells
from floor_gate.data.sources.source import Source, load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.findings.explain import Analysis
from floor_gate.findings.pipeline import analyse
from floor_gate.fixing.effects import size_in
from floor_gate.fixing.fix import fix_split
from floor_gate.fixing.worklist import line_id, worklist_of
from floor_gate.reports.narrative import size_of


def acted_on(line: dict[str, Any], finding: int) -> str:
    """The text of a worklist's line, after what one finding needs of it, as far as a script can tell."""
    text: str = line["text"]
    for task in (task for task in line["cues"] if task["finding"] == finding and task["needed"]):
        if task["characters"]:
            length = max(1, len(line["text"]) + task["characters"])
            text = " ".join([text] * (length // len(text) + 1))[:length].strip() or text
        elif task["do"] == "drop the final full stop":
            text = text[:-1]
        else:
            text = _without(text, task["terms"])
    return text


def _without(text: str, terms: list[str]) -> str:
    for term in terms:
        pattern = r"\s*".join(map(re.escape, term.split()))
        whole = rf" ?(?<!\w){pattern}(?!\w)" if term[0].isalpha() else pattern
        text = re.sub(whole, "", text, flags=re.IGNORECASE).strip() or text
    return text


def after_first_finding(source: Source, analysis: Analysis) -> tuple[int, float, float]:
    """How many texts the script changed, and the cue's size before and after."""
    split, cue = analysis.split, analysis.cues[0][0]
    edits = {line.id: acted_on(line.model_dump(), 1) for line in worklist_of(analysis, text_cells(source))}
    texts = [edits.get(line_id(split, item), text) for item, text in enumerate(split.texts)]
    changed = sum(old != new for old, new in zip(split.texts, texts, strict=True))
    after = analyse(source.declaration, replace(split, texts=texts), with_filter=False) if changed else analysis
    return changed, size_in(cue, analysis.sample), size_in(cue, after.sample)


def source_of(name: str) -> Source:
    return load_source(DECLARED[name].model_copy(update={"method": "gate-v2"}), Folder(SHARED))


def _blind(analysis: Analysis) -> str:
    blind = analysis.outcome.result.blind_score
    return f"{blind.score:.0%}" if blind else "-"


def _kept_by_repair(analysis: Analysis) -> str:
    result = analysis.outcome.result
    if not result.kept_passes:
        return "too small" if "source_below_floor" in result.reasons else "no subset passes"
    return f"{1 - sum(len(drop.items) for drop in analysis.outcome.drops) / result.items:.0%}"


def row(name: str) -> list[str] | None:
    """None for a benchmark in which no cue fails."""
    source = source_of(name)
    analysis = analyse(source.declaration, read_split(source))
    if not analysis.cues:
        return None
    fixed = fix_split(source, analysis.split, None, {})
    mended = ", ".join(f"{mend.name.replace('_', ' ')} in {len(mend.rows):,}" for mend in fixed.fix.mends if mend.rows)
    gain = f"{mended}; now {_blind(fixed.analysis)}{', passes' if fixed.fix.passes else ''}" if mended else "nothing"
    cue = analysis.cues[0][0]
    changed, before, after = after_first_finding(source, analysis)
    acted = f"{before:.2f} to {after:.2f}, in {changed:,} texts" if changed else f"{before:.2f}; needs a writer"
    first = f"`{(cue.measure or cue.record).name}`"
    return [name, size_of(analysis.outcome.result), _blind(analysis), gain, _kept_by_repair(analysis), first, acted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DECLARED))
    print("| benchmark | size | blind score | `fix` mends | `repair` keeps | first finding | acting on it |")
    print("|---" * 7 + "|")
    for name in parser.parse_args().names:
        if cells := row(name):
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
