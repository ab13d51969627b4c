"""Damaged inputs, which must work or raise FloorGateError. Each target works in the current folder.

Usage: python -m tests.support.fuzzing SECONDS [FIRST SEED] [TARGET...]
"""

import contextlib
import datetime
import decimal
import faulthandler
import io
import json
import random
import sys
import tempfile
import time
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

import floor_gate
from floor_gate import FloorGateError
from floor_gate.certificates.claim import read_claim, read_own
from floor_gate.certificates.document import parse_document
from floor_gate.certificates.signing import PrivateKey, envelope, signed
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import parse_config
from floor_gate.core.text import encodable
from floor_gate.data.harness import harness_scores
from floor_gate.data.load import parse, read_split
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Request
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.data.writing.subsets import subset_source
from floor_gate.discover.columns.guess import guess_columns
from floor_gate.fixing.worklist.file import read_edits
from floor_gate.fixing.worklist.lines import line_id
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.fingerprints import Fingerprints, match_lines
from floor_gate.render.verification import badge
from tests.support import ROOT, cue_free, write
from tests.support.damage import VALUES, altered, spoilt
from tests.support.formats import FORMATS, delimited, json_lines
from tests.support.rewriting import fix_split, rewritten_source
from tests.support.shapes import SHAPES, questions, source_of

FROZEN = ROOT / "tests/frozen"
KEYS = {
    "pairs": {"right": "right", "wrong": "wrong"},
    "labelled": {"text": "text", "label": "label", "group": "topic"},
    "choices": {"choices": "options", "key": "answer"},
}
ROWS = {layout: [row | {"topic": f"t{at}"} for at, row in enumerate(cue_free(layout, 6))] for layout in KEYS}
CONFIGS = [ROOT / "examples/floor-gate.toml", FROZEN / "floor-gate.toml", FROZEN / "v2.toml"]
KEY = PrivateKey.from_private_bytes(bytes(32))
HANG_SECONDS = 30


class Files(dict):
    """A store in memory."""

    root = Path()

    has = dict.__contains__

    def match(self, pattern):
        return [pattern] * (pattern in self)

    def read(self, path):
        return self[path]

    def read_all(self, paths):
        return [self[path] for path in paths]


def _spoilt_file(rows, rng, suffixes=FORMATS):
    """Its name and its bytes. A value is altered, or else the bytes are damaged."""
    suffix = rng.choice(list(suffixes))
    if rng.random() < 0.5:
        return f"f.{suffix}", spoilt(FORMATS[suffix](rows), rng)
    rows = altered(rows, rng)
    try:
        return f"f.{suffix}", FORMATS[suffix](rows)
    except Exception:  # Only JSON can hold every value.
        return "f.json", json.dumps(rows).encode()


def _spoilt_json(document, rng):
    if rng.random() < 0.3:
        return spoilt(json.dumps(document, indent=1).encode(), rng)
    return json.dumps(altered(document, rng)).encode()


def _use(name, data, keys, rng, sides=()):
    """What `scan` does with a file, or what `check` does and then `repair` or `fix`."""
    if rng.random() < 0.1:
        return guess_columns([name], Files({name: data} | {side.path: side.data for side in sides}))
    testing = rng.choice([{}, {"question": False}, {"skip_incomplete": True}])
    declaration = Declaration(name="f", files=name, private=rng.random() < 0.2, **(testing | keys))
    source = Source(declaration, Path(), [DataFile(name, data)], list(sides))
    split = read_split(source)
    assert split.digest
    if rng.random() < 0.4:
        return subset_source(parse(source), {int(rng.choice(split.rows))}, Path("out"))
    sizes = Counter(split.rows.tolist()) if split.positions is not None else {}
    orders = {number: rng.sample(range(size), size) for number, size in sizes.items()}
    text = encodable(str(rng.choice(VALUES))) if rng.random() < 0.5 else "new"
    return rewritten_source(source, split, {rng.randrange(len(split.texts)): text}, orders)


def _plain_file(rng, suffixes):
    layout = rng.choice(list(KEYS))
    keys = KEYS[layout] | {"stratum": "topic", "question": "topic"}
    return _use(*_spoilt_file(ROWS[layout], rng, suffixes), keys, rng)


def data_file(rng):
    return _plain_file(rng, FORMATS)


def compressed_file(rng):
    return _plain_file(rng, ["jsonl.gz", "csv.bz2", "jsonl.xz", "jsonl.zst"])


def shaped_file(rng):
    row, keys = SHAPES[rng.choice(list(SHAPES))]
    rows = [row(question) for question in questions(rng)]
    return _use(*_spoilt_file(rows, rng, ["json", "jsonl", "csv", "parquet", "arrow"]), keys, rng)


@cache
def _typed_table():
    """A column of each kind that Arrow lays out in its own way, with Hugging Face's metadata."""
    texts = ["oak", "elm", "tin", "zinc"]
    columns = {
        "text": pa.array(texts),
        "large": pa.array(texts[::-1], pa.large_string()),
        "coded": pa.array(texts).dictionary_encode(),
        "bytes": pa.array([text.encode() for text in texts]),
        "label": pa.array([0, 1, 1, 0]),
        "flag": pa.array([True, False] * 2),
        "share": pa.array([0.0, 1.0] * 2, pa.float32()),
        "price": pa.array(map(decimal.Decimal, "1234")),
        "day": pa.array([datetime.date(2020, 1, day) for day in range(1, 5)]),
        "time": pa.array(range(4), pa.timestamp("ms", "UTC")),
        "list": pa.array([[text, "ash"] for text in texts]),
        "two": pa.array([[text, "ash"] for text in texts], pa.list_(pa.string(), 2)),
        "record": pa.array([{"text": [text, "ash"], "label": ["A", "B"]} for text in texts]),
        "map": pa.array([{text: 1, "ash": 0} for text in texts], pa.map_(pa.string(), pa.int8())),
    }
    features = {"info": {"features": {"label": {"names": ["no", "yes"], "_type": "ClassLabel"}}}}
    return pa.table(columns, metadata={"huggingface": json.dumps(features)})


def columnar_file(rng):
    table, sink = _typed_table(), io.BytesIO()
    one, other = rng.sample(table.column_names, 2)
    keys = rng.choice(
        [
            {"right": one, "wrong": other},
            {"text": one, "label": "label", "stratum": other},
            {"text": "text", "label": one, "question": other},
            {"choices": rng.choice(["list", "two", "record"]), "key": "label", "question": one},
            {"choices": "map"},
        ]
    )
    table = table.select([name for name in table.column_names if name in keys.values()])
    if rng.random() < 0.5:
        pq.write_table(table, sink, compression=rng.choice(["none", "snappy", "zstd"]), row_group_size=3)
    else:
        options = pa.ipc.IpcWriteOptions(compression=rng.choice([None, None, "lz4"]))
        with rng.choice([pa.ipc.new_file, pa.ipc.new_stream])(sink, table.schema, options=options) as writer:
            writer.write_table(table, 3)
    return _use("f", spoilt(sink.getvalue(), rng), keys, rng)


@cache
def _workbook():
    """Two sheets, with a title, merged cells, a formula, an error, a date and a number."""
    book, sink = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Trees"])
    book.active.merge_cells("A1:B1")
    book.active.append(["right", "wrong", "note"])
    for row in [["oak", "elm", "=1+1"], [1.5, True, "#REF!"], [datetime.date(2020, 1, 1), "a_x000D_b"], ["x", "y"]]:
        book.active.append(row)
    book.create_sheet("notes").append(["Nothing here"])
    book.save(sink)
    return sink.getvalue()


def workbook(rng):
    return _use("f.xlsx", spoilt(_workbook(), rng), KEYS["pairs"] | rng.choice([{}, {"rows": "Sheet"}]), rng)


def nested_file(rng):
    """Rows in rows in a document, as SQuAD has them; or lists that run side by side, as RACE has."""
    asked = [{"question": q.text, "options": q.options, "answer": q.letter} for q in questions(rng)]
    keys = KEYS["choices"] | {"question": ["article", "question"]}
    if rng.random() < 0.5:
        parts = [{"article": "Of trees.", "qas": asked[:2]}, {"article": "Of tin.", "qas": asked[2:]}]
        data = _spoilt_json({"data": [{"title": "t", "paragraphs": parts}]}, rng)
        return _use("f.json", data, keys | {"rows": "data.*.paragraphs.*.qas"}, rng)
    rows = [
        {"article": "Of trees."} | {name: [q[name] for q in two] for name in two[0]} for two in (asked[:2], asked[2:])
    ]
    return _use(*_spoilt_file(rows, rng, ["json", "jsonl", "csv", "parquet"]), keys | {"rows": "*.question"}, rng)


def side_file(rng):
    layout, key = rng.choice([("labelled", "label"), ("choices", "answer")])
    kind = "label" if layout == "labelled" else "key"
    keys = KEYS[layout] | {f"{kind}_file": "f-labels.lst"}
    if rng.random() < 0.5:
        _, side = _spoilt_file([{key: row[key], "id": at} for at, row in enumerate(ROWS[layout])], rng)
    else:
        del keys[kind]
        side = spoilt("".join(f"{row[key]}\n" for row in ROWS[layout]).encode(), rng)
    rows = [{name: cell for name, cell in row.items() if name != key} for row in ROWS[layout]]
    return _use("f.jsonl", json_lines(rows), keys, rng, [DataFile("f-labels.lst", side)])


def harness_log(rng):
    """With each way in which lm-evaluation-harness asks a question, in its newer and its older form."""
    requests = rng.choice(
        [
            lambda q: [(q.text, f" {text}") for text in q.options],
            lambda q: [(q.marked("{}. {}", "\n") + "\nAnswer:", f" {letter}") for letter in "ABC"],
            lambda q: [(q.marked("{}. {}", "\n") + "\nAnswer:", {"until": ["."]})],
            lambda q: [(text, " it is.") for text in q.options],
            lambda q: [(q.text, f" {word}") for word in ("no", "yes", "maybe")],
            lambda q: [(prompt, f" {text}") for prompt in (q.text, "") for text in q.options],
        ]
    )
    named, rows = rng.random() < 0.6, []
    target = rng.choice([lambda q: str(q.right), lambda q: q.options[q.right], lambda q: q.letter])
    for number, q in enumerate(questions(rng, 3)):
        asked = list(map(list, requests(q)))
        arguments = {f"gen_args_{at}": {"arg_0": one, "arg_1": other} for at, (one, other) in enumerate(asked)}
        row = {"doc_id": number, "doc": {"answer": q.right + 1}, "target": target(q), "filter": "none"}
        row |= {"arguments": arguments if named else asked, "acc": float(q.right == 0)}
        row |= {"filtered_resps": [[str(-1.0 - at), "False"] for at in range(len(asked))]}
        rows.append(row | ({"acc_mutual_info": 0.0} if len(asked) == 6 else {}))
    name, data = _spoilt_file(rows, rng, ["jsonl"])
    return guess_columns([name], Files({name: data})), harness_scores(read_table(data, Request(name)))


def worklist(rng):
    """As `fix --edits` takes it. Only some go on to the tests, which cost far more than the reading."""
    layout = rng.choice(list(KEYS))
    source = source_of(FORMATS[rng.choice(["csv", "jsonl", "parquet"])](ROWS[layout]), **KEYS[layout])
    split = read_split(source)
    lines = [{"id": line_id(split, item), "split": "f", "text": f"'={split.texts[item]}"} for item in range(3)]
    name, data = _spoilt_file(lines, rng, ["csv", "csv", "jsonl", "jsonl", "json", "xlsx"])
    edits = read_edits(write(name, data), split)
    if rng.random() < 0.05:
        return fix_split(source, split, None, edits)
    return rewritten_source(source, split, edits, {})


def baseline(rng):
    """It is read, and asked which rows it holds after one has been edited."""
    old, new = (
        Fingerprints(read_split(source_of(json_lines(rows), **KEYS["pairs"])))
        for rows in (ROWS["pairs"], [ROWS["pairs"][0] | {"right": "edited"}, *ROWS["pairs"][2:]])
    )
    data = spoilt(Baseline({"f": old.lines(), 'caf\u00e9 "2"': old.lines()[:2]}).serialised(), rng)
    parsed = Baseline.parse(data, "floor-gate.baseline")
    assert Baseline.parse(parsed.serialised(), "again").serialised() == parsed.serialised()
    return match_lines(new, parsed.lines_of("f", set(new.digests())))


def config(rng):
    return parse_config(spoilt(rng.choice(CONFIGS).read_bytes(), rng), "floor-gate.toml")


def certificate(rng):
    """Each frozen one, as `badge` and `export` use it."""
    path = rng.choice(sorted(FROZEN.glob("*.certificate.json")))
    document = parse_document(_spoilt_json(json.loads(path.read_bytes()), rng), "c")
    read_claim(document, "c")
    return badge(read_own(document, "c").result), envelope(document)


@cache
def _small_certificate(layout):
    """Of version 2, with every key that it added, and quick to replay."""
    keys = {
        "pairs": {"probes": {"doubled": "ss|rr"}, "tolerance": 0.52, "where": {"topic": ["t0", "t1", "t2", "t3"]}},
        "labelled": {"intended": {"words": ["not"], "probes": ["negation"]}, "stratum": "topic"},
        "choices": {"key_map": {"first": "A"}, "skip_incomplete": True, "question": ["topic", "answer"]},
    }
    floor_gate.certify("d.csv", out="made.json", **KEYS[layout], **keys[layout])
    return signed(json.loads(Path("made.json").read_bytes()), KEY)


def verification(rng):
    """A changed certificate is verified only if it says what it said, or was signed again, or no key is trusted."""
    layout = rng.choice(list(KEYS))
    write("d.csv", delimited(ROWS[layout]))
    original = _small_certificate(layout)
    document = json.loads(json.dumps(original))
    predicate = document["statement"]["predicate"]
    part = rng.choice(["reading", "reading", "signatures", "subject", "anything"])
    if part == "reading":
        names = sorted(Declaration.model_fields)
        predicate["reading"] = rng.choice(
            [altered(predicate["reading"], rng), predicate["reading"] | {rng.choice(names): rng.choice(VALUES)}]
        )
    elif part != "anything":
        holder = document if part == "signatures" else document["statement"]
        holder[part] = altered(holder[part], rng)
    path = write("c.json", _spoilt_json(document, rng) if part == "anything" else json.dumps(document))
    trusted = rng.choice([[], [KEY.public_key()]])
    verified = verify_certificate(
        path, VerifyOptions(trusted, rng.choice([Path(), Path("d.csv"), None]), any_status=True)
    )
    assert not (verified and trusted) or parse_document(path.read_bytes(), "c")["statement"] == original["statement"]


TARGETS = [
    data_file,
    compressed_file,
    shaped_file,
    columnar_file,
    workbook,
    nested_file,
    side_file,
    harness_log,
    worklist,
    baseline,
    config,
    certificate,
    verification,
]


def survives(target, seed):
    """True if the input was read, and False if it was refused."""
    with contextlib.suppress(FloorGateError):
        target(random.Random(seed))
        return True
    return False


def fuzz(seconds, first_seed, targets):
    """Each target gets an equal share of the time. Returns the number of tracebacks."""
    spent, outcomes = dict.fromkeys(targets, 0.0), {target: Counter() for target in targets}
    while sum(spent.values()) < seconds:
        target = min(spent, key=spent.get)
        seed, start = first_seed + outcomes[target].total(), time.monotonic()
        # A hang or an abort ends the process, so the input is named first.
        print(f"{target.__name__} {seed}".ljust(40), end="\r", file=sys.stderr)
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            outcomes[target]["read" if survives(target, seed) else "refused"] += 1
        except Exception as error:
            outcomes[target]["tracebacks"] += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            print(f"{target.__name__} {seed}: {Path(place.filename).name}:{place.lineno} {error!r:.200}", flush=True)
        spent[target] += time.monotonic() - start
    faulthandler.cancel_dump_traceback_later()
    for target, counts in outcomes.items():
        print(f"{target.__name__}: {counts['read']:,} read, {counts['refused']:,} refused")
    total = sum(outcomes.values(), Counter())
    print(f"{total.total():,} inputs, {total['tracebacks']} tracebacks, no hang")
    return total["tracebacks"]


if __name__ == "__main__":
    faulthandler.enable()
    chosen = [target for target in TARGETS if target.__name__ in sys.argv[3:]] or TARGETS
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        sys.exit(bool(fuzz(float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1_000_000, chosen)))
