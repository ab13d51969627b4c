"""How many further questions change when a reviewer rejects some lines of the sheet, for docs/evidence.md.

Each case of `choosing` is fixed once. Then its first lines, which are the riskiest, or some drawn at random are
rejected, and the sheet goes back with the same candidates.
"""

from __future__ import annotations

import argparse
import contextlib
import random
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.choosing import CASES
from benchmarks.real_data import DECLARED, ROOT, SHARED
from benchmarks.timing import Command
from floor_gate.discover.opening import as_flags
from floor_gate.fixing.review_sheet import NEW, REJECT, REMOVED, REPLACED, read_sheet, sheet_file


def rows(case: str, folder: Path, counts: Sequence[int]) -> Iterator[list[str]]:
    name, changes, candidates = CASES[case]
    declaration = DECLARED[name].model_copy(update=changes)
    keys = declaration.model_dump(exclude_unset=True, exclude_none=True, exclude={"name", "method", "files"})
    source = SHARED / declaration.files[0]

    def fixed(stem: str, *flags: str):
        arguments = [str(source), *shlex.split(as_flags(keys)), *candidates, *flags, "--out", stem + source.suffix]
        said = Command(["-m", "floor_gate", "fix", *arguments, "--format", "json"], ROOT).timed().split
        return said["passes"], [line for _, line in read_sheet(folder / said["review_sheet"])]

    passed, lines = fixed("first")
    choices = [at for at, line in enumerate(lines) if line.why.startswith((REPLACED, REMOVED))]
    for count in counts:
        for way, rejected in (("riskiest", choices[:count]), ("random", random.Random(0).sample(choices, count))):
            sheet = folder / "reviewed.csv"
            verdicts = [line.model_copy(update={"verdict": REJECT * (at in rejected)}) for at, line in enumerate(lines)]
            sheet.write_bytes(sheet_file(verdicts))
            passes, later = fixed(f"{way}-{count}", "--review", sheet.name)
            new, own = {line.row for line in later if NEW in line.risk}, {lines[at].row for at in rejected}
            yield [case, f"{count} {way}", f"{passed} to {passes}", str(len(new & own)), str(len(new - own))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--rejections", type=int, nargs="+", default=[10], metavar="N")
    options = parser.parse_args()
    print("| case | rejected | passes | their questions changed anew | further questions |")
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # For floor-gate.origin too.
            for row in rows(case, Path(folder), options.rejections):
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
