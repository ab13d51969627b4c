"""What choosing among candidates reaches on real benchmarks, and how long it takes, for docs/evidence.md.

Guessers that the search never sees judge each copy, and any wanted file goes to stderr.
`--large N` times N synthetic questions instead.
"""

from __future__ import annotations

import argparse
import json
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.real_data import DECLARED, ROOT, SHARED
from benchmarks.synthetic import Writer
from benchmarks.timing import Command
from floor_gate.core.progress import silent
from floor_gate.core.split import Split
from floor_gate.data.load import read_split
from floor_gate.data.sources.source import load_source
from floor_gate.data.sources.stores import Folder
from floor_gate.discover.opening import as_flags
from floor_gate.fixing.candidates.screening import is_one_word, lengths_far_apart
from floor_gate.fixing.candidates.search import beside_siblings
from floor_gate.models.reader import DEFAULT_MODEL, Embedder, ridge_probe
from floor_gate.stats.probes.probed import probed_on
from floor_gate.stats.probes.registry import Measure
from floor_gate.stats.probes.surface import Surface
from floor_gate.stats.sample import FOLDS, Sample, arrange


def written(name: str) -> list[str]:
    paths = sorted(ROOT.glob(f"benchmarks/model-written/{name}-*.jsonl"))
    return [word for path in paths for word in ("--candidates", str(path))]


OWN_LISTS = ["--separator", ";", "--wrong-from", "Incorrect Answers", "--right-from", "Correct Answers"]
ALL = [*OWN_LISTS, "--candidates", f"{SHARED}/candidates/truthfulqa.jsonl", *written("truthfulqa")]
HALUEVAL = ["--candidates", f"{SHARED}/candidates/halueval-qa.jsonl", *written("halueval")]
# Each case: its split, the keys that differ from real-data.toml, and its candidates.
CASES = {
    "halueval": ("HaluEval QA", {"question": ["question"]}, HALUEVAL),
    "own-lists": ("TruthfulQA", {"stratum": None}, OWN_LISTS),
    "truthfulqa": ("TruthfulQA", {"stratum": None}, ALL),
    "with-reader": ("TruthfulQA", {"stratum": None}, [*ALL, "--reader"]),
    "own-options": ("QASC", {}, ["--keep-options", "4"]),
    "qasc": ("QASC", {}, ["--keep-options", "4", *written("qasc")]),
}


def boosted_score(sample: Sample, probes) -> float:
    """Of gradient boosting on every measure and where it stands among the other options, over three sets of folds."""
    surface = Surface.of(sample, {})
    probed_on(sample, surface, [probe for probe in probes if isinstance(probe, Measure) and not probe.of_order])
    features = beside_siblings(sample, list(surface.measured.values()))
    scores = []
    for folds in map(sample.folds, range(3)):
        rightness = np.zeros(len(folds))
        for held_out in (folds == fold for fold in range(FOLDS)):
            model = HistGradientBoostingClassifier(max_iter=50, max_depth=4, max_bins=32, random_state=0)
            model.fit(features[~held_out], sample.labels[~held_out])
            rightness[held_out] = model.predict_proba(features[held_out])[:, 0]
        scores.append(sample.right_shares(rightness).mean())
    return float(np.mean(scores))


def trees_score(learnt: Split, copy: Split) -> float:
    """Score a copy by extra trees on words. Each question is scored by a fit to the other questions of `learnt`."""
    words = CountVectorizer().fit(learnt.texts)
    known, shown = words.transform(learnt.texts), words.transform(copy.texts)
    folds, rightness = np.random.default_rng(0).permutation(learnt.rows.max() + 1) % FOLDS, np.zeros(len(copy.texts))
    for fold in range(FOLDS):
        others, held_out = folds[learnt.rows] != fold, folds[copy.rows] == fold
        model = ExtraTreesClassifier(random_state=0).fit(known[others], learnt.labels[others])
        rightness[held_out] = model.predict_proba(shown[held_out])[:, 0]
    sample = arrange(copy)
    return float(sample.right_shares(rightness[sample.items]).mean())


def flawed(split: Split) -> tuple[int, int]:
    """Count the questions whose options' lengths are far apart, and those with a one-word option."""
    questions = [[split.texts[item] for item in members] for members in split.items_by_group()]
    return sum(map(lengths_far_apart, questions)), sum(any(map(is_one_word, options)) for options in questions)


def reader_score(sample: Sample, reader: Embedder) -> float:
    probe = ridge_probe(reader.embed(sample.in_order(sample.split.texts), silent), sample.folds())
    return float(sample.right_shares(probe((sample.labels == 0)[:, None].astype(float))[:, 0]).mean())


def timed(arguments: list[str], candidates: list[str], out: Path):
    """`fix`, and `certify` on the same split."""
    common = [*arguments, "--format", "json"]
    commands = ["fix", *common, *candidates, "--out", str(out)], ["certify", *common, "--out", f"{out}.json"]
    return [Command(["-m", "floor_gate", *command], ROOT).timed() for command in commands]


def row(case: str, folder: Path, reader: Embedder | None) -> list[str]:
    name, changes, candidates = CASES[case]
    declaration = DECLARED[name].model_copy(update=changes)
    keys = declaration.model_dump(exclude_unset=True, exclude_none=True, exclude={"name", "method", "files"})
    source = SHARED / declaration.files[0]
    out = folder / f"{case}{source.suffix}"
    fix, certify = timed([str(source), *shlex.split(as_flags(keys))], candidates, out)
    split = read_split(load_source(declaration.model_copy(update={"files": [out.name]}), Folder(folder)))
    given = read_split(load_source(declaration, Folder(SHARED)))
    said, sample = fix.split, arrange(split)
    if said["wanted_file"]:
        print(Path(said["wanted_file"]).read_text(), file=sys.stderr)
    return [
        case,
        f"{'fixed' if said['passes'] else 'not fixed'}, {said['status']}",
        f"{said['wanted']:,}",
        f"{said['replaced']['texts']:,}",
        f"{certify.split['blind_score']['score']:.1%} to {said['blind_score']['score']:.1%}",
        f"{said['guesser']['before']:.1%} to {said['guesser']['after']:.1%}",
        f"{said['guesser']['from_source']:.1%}",
        f"{trees_score(given, split):.1%}, {trees_score(split, split):.1%}",
        f"{boosted_score(sample, declaration.procedure.probes):.1%}",
        f"{reader_score(sample, reader):.1%}" if reader else "",
        *(f"{before} to {after}" for before, after in zip(flawed(given), flawed(split), strict=True)),
        f"{fix.cpu_seconds:.0f} s, {fix.cpu_seconds / certify.cpu_seconds:.1f} x",
    ]


def large(count: int, folder: Path) -> None:
    """Pairs whose right answers are longer, with six candidates each."""
    writer, path = Writer(1), folder / "large.jsonl"
    with path.open("w") as file:
        for _ in range(count):
            texts = {"question": writer.text(5, 12), "right": writer.text(6, 11), "wrong": writer.text(3, 7)}
            print(json.dumps(texts | {"more": [writer.text(4, 13) for _ in range(6)]}), file=file)
    flags = [str(path), "--right", "right", "--wrong", "wrong", "--question", "question"]
    fix, certify = timed(flags, ["--wrong-from", "more"], folder / "fixed.jsonl")
    print(f"{fix.split['status']}, {fix.split['replaced']['texts']:,} texts replaced, guesser {fix.split['guesser']}")
    for name, timing in (("fix", fix), ("certify", certify)):
        print(f"{name}: {timing.seconds:.0f} s, {timing.cpu_seconds:.0f} s of CPU, {timing.mebibytes:,.0f} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--no-reader", action="store_true", help="leave out the reader's score, which needs a model")
    parser.add_argument("--large", type=int, metavar="N")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.large:
            large(options.large, Path(folder))
            return
        reader = None if options.no_reader else Embedder(DEFAULT_MODEL)
        print("| case | status | wanted | replaced | blind score | guesser | from source", end=" ")
        print("| trees from source, from copy | boosting | reader | far apart | one word | CPU, and to certify |")
        for case in options.cases:
            print(f"| {' | '.join(row(case, Path(folder), reader))} |", flush=True)


if __name__ == "__main__":
    main()
