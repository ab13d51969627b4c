"""What `scan` says: one table, then how each file was read or why it was not."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from floor_gate.core.remarks import Place, Remark
from floor_gate.core.text import listing, percent, plural
from floor_gate.discover.opening import MOST_OFFERS, as_flags, untested_note
from floor_gate.discover.scan import Scanned, ScannedSplit, SkippedFile, has_stray_labels
from floor_gate.render.advice import way_to_choose
from floor_gate.render.blocks import Block, Grid, Heading, Item, Line
from floor_gate.render.json_output import split_json
from floor_gate.render.narrative import (
    MOST_FINDINGS,
    SCALE,
    ceiling_line,
    finding_item,
    leaking_strata,
    majority_lines,
    repeats_line,
    score_of,
    size_of,
    strata_lines,
    tag_of,
)
from floor_gate.stats.methods.results import faults_in_words


def scan_json(scan: Scanned) -> dict[str, object]:
    return {
        "splits": [_split_json(split) for split in scan.splits],
        "skipped": [{"file": entry.file, "reason": entry.reason, "offers": entry.offers} for entry in scan.skipped],
    }


def _split_json(split: ScannedSplit) -> dict[str, object]:
    return split_json(split.report) | {
        "reading": split.reading,
        "untested": list(split.untested),
        "seen_in_training": split.seen_in_training,
        "partly_in_training": split.partly_in_training,
        "conflicting_keys": [{"file": place.file, "line": place.line} for place in _rows_with_two_keys(split)],
    }


def _rows_with_two_keys(split: ScannedSplit) -> list[Place]:
    return [place for remark in split.report.remarks if remark.code == "conflicting_keys" for place in remark.places]


def warnings_by_kind(scan: Scanned) -> Iterator[tuple[str, Remark]]:
    """Yield the first warning of each kind with its split's name, and say how many more there are."""
    by_code: dict[str, list[tuple[str, Remark]]] = {}
    for split in scan.splits:
        for remark in split.report.remarks:
            by_code.setdefault(remark.code, []).append((split.name, remark))
    for (name, first), *others in by_code.values():
        names = listing(dict.fromkeys(other for other, _ in others), 3)
        more = f" (--format json lists {len(others):,} more of this kind, for {names}.)" if others else ""
        yield name, first.model_copy(update={"message": first.message + more})


def scan_error(scan: Scanned) -> str | None:
    """Return why the scan is no verdict on all that it was given, or None if it is one."""
    if scan.errors:
        first, *others = scan.errors
        more = f" Also not tested: {listing((entry.file for entry in others), 3)}." if others else ""
        return f"{first.file} was not tested: {first.reason.removeprefix(f'{first.file}: ')}.{more}"
    if scan.splits:
        return None
    if scan.skipped:
        return "Nothing could be tested. If a file is a benchmark, name its columns: see `floor-gate certify --help`."
    return "Found no CSV, TSV, JSON, Parquet, Arrow or xlsx file. Name one: floor-gate scan PATH."


def scan_blocks(scan: Scanned) -> Iterator[Block]:
    if scan.skipped:
        files = len({entry.file for entry in scan.skipped})
        yield Line(f"Tested {plural(len(scan.splits), 'split')}. Left out {plural(files, 'file')}: see below.", "warn")
    if scan.splits:
        yield Grid(["split", "verdict", "size", "blind score", "main cue"], list(map(_row, scan.splits)))
    for split in scan.splits:
        yield from (Line(f"{split.name}: {line.text}", line.tone) for line in _notes(split))
    if leaking := [split for split in scan.splits if split.leaks]:
        yield from _cues(leaking)
    if scan.splits:
        yield Heading("How each was read. Check that the columns are the ones you would name")
        yield from (
            Line(f"{split.name}: {_arguments(split, shown=True)}{untested_note(split.untested)}", "quiet")
            for split in scan.splits
        )
    if scan.skipped:
        yield Heading("Left out")
        yield from _skipped_lines(scan.skipped)
    if scan.splits:
        yield Heading("What to do next")
        yield from _next_steps(scan, leaking)


def _notes(split: ScannedSplit) -> Iterator[Line]:
    if repeats := repeats_line(split.report):
        yield Line(repeats, "warn")
    if ceiling := ceiling_line(split.result):
        yield Line(ceiling)
    yield from majority_lines(split.report)
    yield from strata_lines(split.report)


def _cues(leaking: list[ScannedSplit]) -> Iterator[Block]:
    """Yield the first few cues of a lone split, with examples, or a line for each of several splits."""
    if len(leaking) == 1:
        yield Heading(f"The main cues of {leaking[0].name}, with {SCALE}")
        yield from map(finding_item, leaking[0].cues[:MOST_FINDINGS])
        return
    yield Heading(f"The main cue of each, with {SCALE}")
    for split in leaking:
        for item in map(finding_item, split.cues[:1]):
            yield Item(f"{split.name}: {item.text}", item.tag, item.tone)


def _row(split: ScannedSplit) -> list[str]:
    cue = next(map(tag_of, split.cues), "-")
    return [split.name, _verdict(split), size_of(split.result), score_of(split.result), cue]


def _verdict(split: ScannedSplit) -> str:
    """Give the verdict, with whatever is wrong with the rows. Repeats come first, since they may make a cue."""
    result = split.result
    words = {
        "repeats": f"{_share(result.repeats / result.groups)} are repeats",
        "surface": "LEAKS" if split.leaks else "",
    }
    faults = [fault for fault in result.faults() if fault in words or not split.leaks]
    said = [words.get(fault, faults_in_words([fault])) for fault in faults]
    if faults and "repeats" not in faults and repeats_line(split.report):
        said.insert(0, words["repeats"])
    if split.leaks and "source_below_floor" in result.reasons:
        said.append(faults_in_words(["source_below_floor"]))
    others = list(_other_faults(split))
    if said:
        return "; ".join(filter(None, said + others))
    return f"passes, but {'; '.join(others)}" if others else "passes"


def _other_faults(split: ScannedSplit) -> Iterator[str]:
    """Yield what is wrong with a split and has no part in its status."""
    if not split.leaks and (strata := leaking_strata(split.report)):
        yield strata
    for share, fault in (
        (split.seen_in_training, "are in training"),
        (split.partly_in_training, "have a sentence in training"),
    ):
        if share:
            yield f"{_share(share)} {fault}"
    if any(remark.code == "conflicting_labels" for remark in split.report.remarks):
        yield "some labels conflict"
    if rows := _rows_with_two_keys(split):
        yield f"two keys disagree in {plural(len(rows), 'row')}"


def _share(share: float) -> str:
    return "under 1%" if share < 0.01 else percent(share, -1)


def _arguments(split: ScannedSplit, *, shown: bool = False) -> str:
    """Return the arguments that name the split to another command. With `shown`, a long list of files is cut short."""
    keys = dict(split.reading)
    first, *others = files = keys.pop("files")
    if shown:
        return f"{listing(map(shlex.quote, files), 3)} {as_flags(keys)}"
    name = {"name": split.name} if others else {}  # Or it would go by that of its first file.
    return f"{shlex.quote(first)} {as_flags({'files': others} | name | keys)}"


def _skipped_lines(skipped: list[SkippedFile]) -> Iterator[Line]:
    """Say why files were left out. Those with the same reason share a line."""
    by_reason: dict[str, list[SkippedFile]] = {}
    for entry in skipped:
        by_reason.setdefault(entry.reason, []).append(entry)
    for reason, entries in by_reason.items():
        said = f"{listing((entry.file for entry in entries), 5)}: {reason}."
        first = entries[0]
        if not first.offers:
            yield Line(said)
        for at, flags in enumerate(list(dict.fromkeys(map(as_flags, first.offers)))[:MOST_OFFERS]):
            lead = "or:" if at else f"{said} To test it, name the right columns, such as:"
            yield Line(lead, command=f"floor-gate certify {shlex.quote(first.file)} {flags}")


def _next_steps(scan: Scanned, leaking: list[ScannedSplit]) -> Iterator[Line]:
    if repetitive := [split.name for split in scan.splits if repeats_line(split.report)]:
        yield Line(f"Keep each row of {listing(repetitive, 5)} once, and scan again.")
    if leaking:
        yield from way_to_choose(leaking[0].report, _arguments(leaking[0]))
        command = f"floor-gate report {_arguments(leaking[0])}"
        yield Line(f"See all the cues of {leaking[0].name}, and the rows that carry them:", command=command)
    small = [split for split in scan.splits if "source_below_floor" in split.result.reasons]
    if mistyped := [split for split in small if has_stray_labels(split.report.remarks)]:
        yield Line(f"Correct the mistyped labels of {listing((split.name for split in mistyped), 5)}, and scan again.")
    if unproven := [split for split in small if not split.leaks and split not in mistyped]:
        names = listing((split.name for split in unproven), 5)
        yield Line(f"Add rows to {names}: there are too few, or too few of one label, to tell whether they leak.")
    if also_small := [split.name for split in small if split.leaks and split not in mistyped]:
        yield Line(f"Add rows to {listing(also_small, 5)} too: even with no cue, there are too few to be certified.")
    if written := [split for split in scan.splits if split.report.written.certificate]:
        yield Line(f"Wrote {plural(len(written), 'certificate')}, such as {written[0].report.written.certificate}.")
    yield Line("To check every change from now on, run this in the repository:", command="floor-gate init")
