"""What `fix` gains on each leaky real benchmark under `gate-v2`, for docs/evidence.md.

The last column follows the worklist's first finding with a script. It cuts characters and deletes words with no
regard for meaning, so it shows that the advice points the right way, and not that the result is a good benchmark.
"""

from __future__ import annotations

import argparse
import re
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.real_data import DECLARED, SHARED
from floor_gate.data.load import EVERY_COLUMN, parse
from floor_gate.data.sources.source import Source, load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.data.writing.rewriting import text_cells
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.explain.cue import Cue
from floor_gate.explain.remedies import only_rows_can_change
from floor_gate.fixing.effects import size_in
from floor_gate.fixing.fix import fix_split
from floor_gate.fixing.target import Target
from floor_gate.fixing.worklist.lines import line_ids, worklist_for
from floor_gate.render.narrative import size_of


def acted_on(line: dict[str, Any], finding: int) -> str:
    """The text of a worklist's line, after what one finding needs of it, as far as a script can tell."""
    text: str = line["text"]
    for task in (task for task in line["cues"] if task["finding"] == finding and task["needed"]):
        if task["characters"]:
            length = max(1, len(line["text"]) + task["characters"])
            text = " ".join([text] * (length // len(text) + 1))[:length].strip() or text
        elif task["do"] == "drop the final full stop":
            text = text[:-1]
        elif task["probe"] == "word_len":
            text = _with_shorter_words(text, round(-task["by"] * len(text.split())))
        elif task["probe"] == "alpha_last":
            text = re.sub(
                r"[A-Za-z](?=\w*\W*$)", lambda found, by=task["by"]: chr(ord(found[0]) + round(by)), text, count=1
            )
        elif task["probe"] == "odd_one_out":
            text = _without(text, task["terms"][:1])
        elif task["probe"] != "context":
            text = _without(text, task["terms"])
    return text


def question_acted_on(line: dict[str, Any], finding: int) -> str:
    tasks = [
        task for task in line["cues"] if (task["finding"], task["probe"]) == (finding, "context") and task["needed"]
    ]
    return _without(line["question"], [term for task in tasks for term in task["terms"]])


def _with_shorter_words(text: str, letters: int) -> str:
    for _ in range(letters):
        longest = max(re.findall(r"\w+", text), key=len)
        text = text.replace(longest, longest[:-1] or longest, 1)
    return text


def _without(text: str, terms: list[str]) -> str:
    for term in terms:
        pattern = r"\s*".join(map(re.escape, term.split()))
        whole = rf" ?(?<!\w){pattern}(?!\w)" if term[0].isalpha() else pattern
        text = re.sub(whole, "", text, flags=re.IGNORECASE).strip() or text
    return text


def after_first_finding(source: Source, analysis: Analysis) -> tuple[Cue, int, float]:
    """Act on the first finding that a script can follow. Return its cue, the texts changed or dropped, and its size.

    A model that sums several cues may lead the findings, and it asks for a person's judgement.
    """
    split = analysis.split
    items = {name: item for item, name in enumerate(line_ids(split))}
    lines = [line.model_dump() for line in worklist_for(Target(analysis), text_cells(parse(source)))]
    for finding, cue in enumerate(analysis.cues, 1):
        texts, questions = list(split.texts), list(split.questions or split.texts)
        kept, changed = np.ones(len(texts), dtype=bool), 0
        for line in lines:
            item = items[line["id"]]
            if only_rows_can_change(cue):  # The advice is then to drop the row, and not to reword it.
                kept[item] = not any(task["finding"] == finding and task["needed"] for task in line["cues"])
                changed += not kept[item]
                continue
            texts[item] = acted_on(line, finding)
            questions[item] = question_acted_on(line, finding) if split.questions else ""
            changed += (texts[item], questions[item] or None) != (line["text"], line["question"] or None)
        if changed:
            edited = replace(split, texts=texts, questions=questions if split.questions else None)
            after = analyse(source.declaration, edited.subset(np.flatnonzero(kept)), with_filter=False)
            return cue, changed, size_in(cue, after.sample)
    raise ValueError(f"{split.name}: a script can follow none of its findings")


def source_of(name: str) -> Source:
    return load_source(DECLARED[name], Folder(SHARED))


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
    parsed = parse(source, EVERY_COLUMN)
    analysis = analyse(source.declaration, parsed.split)
    if not analysis.cues:
        return None
    fixed = fix_split(parsed, None, {})
    mended = ", ".join(f"{mend.name.replace('_', ' ')} in {len(mend.rows):,}" for mend in fixed.fix.mends if mend.rows)
    scores = f"blind score {_blind(analysis)} to {_blind(fixed.target.whole)}"
    gain = f"{mended}; {scores}{', passes' if fixed.fix.passes else ''}" if mended else "nothing"
    cue, changed, after = after_first_finding(source, analysis)
    acted = f"{size_in(cue, analysis.sample):.2f} to {after:.2f}, in {changed:,} texts"
    first = f"`{(cue.measure or cue.definition).name}`"
    return [name, size_of(analysis.outcome.result), gain, _kept_by_repair(analysis), first, acted]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DECLARED))
    print("| benchmark | size | `fix` mends | `repair` keeps | first finding | acting on it |")
    print("|---" * 6 + "|")
    for name in parser.parse_args().names:
        if cells := row(name):
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
