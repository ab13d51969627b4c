"""Files as people really save them."""

import bz2
import gzip
import io
import lzma
import re
import sys
import weakref
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from floor_gate import FloorGateError
from floor_gate.data.readers.formats import read_table
from floor_gate.data.readers.table import Edits, Request
from tests.support import FLAGS, FLOOR_GATE, PAIRS, cue_free, process, read, split_of, write
from tests.support.formats import FORMATS, delimited, json_lines

TEXTS = ["None", "007", "NA", "1.10", "null", "Café, crème", 'A 12" record', "two\nlines", "a\u2028b", " padded "]
ROWS = [{"right": right, "wrong": wrong} for right, wrong in zip(TEXTS[::2], TEXTS[1::2], strict=True)]
PLAIN = "right,wrong\nCafé,b\nc,d\n"


def texts(name, content, **keys):
    return split_of(write(name, content), **({"right": "right", "wrong": "wrong"} | keys)).texts


@pytest.mark.parametrize("suffix", FORMATS)
def test_text_stays_text_in_every_format_whatever_its_name(suffix):
    assert texts("data.bin", FORMATS[suffix](ROWS)) == TEXTS


@pytest.mark.slow
@pytest.mark.parametrize("layout", FLAGS)
def test_every_format_and_sharding_gives_one_digest_and_result(cli, layout):
    rows = [row | {"topic": f"t{at % 2}"} for at, row in enumerate(cue_free(layout, 60, share=0.4))]
    sources = [write(f"all.{suffix}", writer(rows)) for suffix, writer in FORMATS.items()]
    write("part-1.csv", delimited(rows[:25]))
    write("part-2.jsonl", rows[25:])
    keys = {"stratum": "topic"} | {
        flag[2:]: name for flag, name in zip(FLAGS[layout][::2], FLAGS[layout][1::2], strict=True)
    }
    assert len({split_of(source, **keys).digest for source in [*sources, "part-*"]}) == 1
    flags = (*FLAGS[layout], "--stratum", "topic", "--format", "json")
    whole, sharded = (cli("certify", source, *flags).split for source in (sources[-1], "part-*"))
    assert whole | {"name": 0, "findings": 0} == sharded | {"name": 0, "findings": 0}


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("dropped", [{0}, {1, 3}, {4}])
def test_a_subset_keeps_the_format_and_every_column(suffix, dropped):
    rows = [row | {"id": f"r{at}"} for at, row in enumerate(ROWS * 2)]
    data = FORMATS[suffix](rows)
    subset = read_table(data, Request("f", ("right", "wrong"))).write(Edits(dropped))
    assert subset[:2] == data[:2]
    kept = [row for at, row in enumerate(rows) if at not in dropped]
    assert read_table(subset, Request("f")).columns == {name: [row[name] for row in kept] for name in rows[0]}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-32"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(",", ";"),
        PLAIN.replace(",", "|"),
        PLAIN.replace(",", ", "),
        'right, wrong\nCafé,"b"\nc, d\n',
        "sep=;\n" + PLAIN.replace(",", ";"),
        "My benchmark\n\n" + PLAIN,
        f"```csv\n{PLAIN}```\n",
        "My benchmark,\nexported on,Monday\n" + PLAIN,
        PLAIN.replace("\nc", "\n\n,\nc") + "\n\n",
        PLAIN.replace("right,wrong", " RIGHT ,Wrong "),
        PLAIN.replace("\nc", "\nright,wrong\nc"),
        PLAIN.replace("\n", ",\n"),
        '"right"\t"wrong"\n"Café"\t"b"\n"c"\t"d"\n',
        '\ufeff{"right": "Café", "wrong": "b"}\r\n\r\n{\n "wrong": "d",\n "right": "c"\n}',
        '[["right", "wrong"], ["Café", "b"], ["c", "d"]]',
        '{"right": {"0": "Café", "1": "c"}, "wrong": {"0": "b", "1": "d"}}',
    ],
)
def test_ways_of_saving(content):
    assert texts("data.csv", content) == ["Café", "b", "c", "d"]


@pytest.mark.parametrize(
    "cells", [['"Quite so', "b", "c", 'a 12" disc'], ['"open', "b", 'shut"', "d"], ['"Hamlet"', "b", "c", "d"]]
)
def test_quotes_in_an_unquoted_tsv_are_text(cells):
    assert texts("data.tsv", "right\twrong\n{}\t{}\n{}\t{}\n".format(*cells)) == cells


def test_a_comment_above_json_and_a_nul_in_a_text():
    with pytest.raises(FloorGateError, match="line 1: not valid JSON"):
        texts("data.jsonl", '// exported\n{"right": "a", "wrong": "b"}')
    assert texts("data.csv", PLAIN + "padded\0,f\n")[4] == "padded\0"


def test_a_json_number_is_the_text_that_was_written():
    assert texts("data.json", '[{"right": 1.10, "wrong": 1e3}]') == ["1.10", "1e3"]


def test_headerless_and_declared_encoding():
    assert texts("data.csv", "Привет,мир\n".encode("cp1251"), right=1, wrong=2, header=False, encoding="cp1251") == [
        "Привет",
        "мир",
    ]


@pytest.mark.parametrize(
    ("suffix", "place"),
    [
        ("csv", "d.csv:7"),
        ("json", "d.json:18"),
        ("jsonl", "d.jsonl:5"),
        ("xlsx", "d.xlsx row 6"),
        ("parquet", "d.parquet row 5"),
    ],
)
def test_each_item_keeps_its_place(suffix, place):
    assert str(split_of(write(f"d.{suffix}", FORMATS[suffix](ROWS)), right="right", wrong="wrong").place(9)) == place


def test_only_the_wanted_columns_are_kept():
    for writer in FORMATS.values():
        assert list(
            read_table(writer([row | {"x": "y"} for row in ROWS]), Request("f", ("right", "wrong"))).columns
        ) == ["right", "wrong"]


def test_a_workbook_is_searched_for_its_sheet_and_two_are_asked_about():
    book = openpyxl.Workbook()
    book.active.append(["Notes", "about this"])
    for title in ("test", "dev"):
        for row in [["Title"], [], ["right", "wrong"], [title, 7]]:
            (book[title] if title in book else book.create_sheet(title)).append(row)
        book.save(f"{title}.xlsx")
    assert split_of("test.xlsx", right="right", wrong="wrong").texts == ["test", "7"]
    assert split_of("dev.xlsx", right="right", wrong="wrong", rows="dev").texts == ["dev", "7"]
    with pytest.raises(FloorGateError, match='`rows`.*"test", "dev"'):
        split_of("dev.xlsx", right="right", wrong="wrong")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("right,wrong\n", "empty"),
        ("[]", "empty"),
        ("rihgt,wrong\na,b\n", 'no column "right". Did you mean "rihgt"'),
        ("right,wrong\na,b\nc,d,e\n", "line 3: this row has 3 cells"),
        ('right,wrong\na,b\n"c,d\ne,f\n', "line 3: a quoted cell"),
        ("right,wrong\na,\n", 'column "wrong" is missing.*line 2'),
        ("right,wrong,right\na,b,c\n", "two columns"),
        ('{"right": "a", "wrong": "b"}\n{"right": "c",\n{"right": "e", "wrong": "f"}\n', "line 2: not valid JSON"),
        ('{"right": "a", "wrong": "b"}\n3\n', "line 2: this row is not"),
        ('{"right": "a", "wrong": "b", "right": "c"}', "occurs twice"),
        ('[{"right": "a", "wrong": "b"}]\n[{"right": "c", "wrong": "d"}]', "more follows"),
        ('{"a": [{"right": "a", "wrong": "b"}], "b": [{"right": "a", "wrong": "b"}]}', "several lists"),
        ("right,wrong\nПривет,мир\n".encode("cp1251"), "line 2.*encoding"),
        (PLAIN.encode() + b"e,\xff\n", "line 4.*not valid utf-8"),
        (FORMATS["parquet"](ROWS)[:-20], "Parquet"),
        (FORMATS["jsonl.gz"](ROWS)[:-9], "gzip"),
        (FORMATS["csv.bz2"](ROWS)[:-9], "bzip2"),
        (FORMATS["jsonl.xz"](ROWS)[:-9], "xz"),
        (FORMATS["jsonl.zst"](ROWS)[:-9], "zstd"),
        (gzip.compress(FORMATS["jsonl.xz"](ROWS), mtime=0), "compressed twice"),
        (f"```csv\n{PLAIN}```\nI hope this helps.\n", "line 5.*code fence"),
        (FORMATS["xlsx"]([{"right": "a", "wrong": "=A2"}]), "formula that was saved without its value.*row 2"),
        ("correct,wrong\na,b\n", "renamed.*floor-gate.toml"),
        (FORMATS["xlsx"](ROWS)[:-30], "xlsx"),
        (f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 3\n", "git lfs pull"),
        ("[" * 100_000, "nesting depth"),
        ('{"right": "a", "wrong": "b", "x": ' + "[" * 70 + "]" * 70 + "}", "nesting depth"),
        (json_lines([{"right": "a" * 1_000_001, "wrong": "b"}]), "cell size"),
    ],
    ids=lambda value: ascii(value)[:30] if isinstance(value, str) else "bytes",
)
def test_bad_files_name_their_fault_and_get_no_certificate(cli, tmp_path, content, cause):
    done = cli("certify", write("bad.data", content), *PAIRS)
    assert done.code == 2
    assert re.search(f"bad.data.*{cause}", done.err), done.err
    assert not (tmp_path / "certificate.json").exists()


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_huge_cell_is_an_error_only_where_it_is_used(suffix):
    content = FORMATS[suffix]([{"right": "a", "wrong": "b", "image": "x" * 1_000_001}])
    assert texts("data", content) == ["a", "b"]
    with pytest.raises(FloorGateError, match="cell size"):
        texts("data", content, wrong="image")


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ('{"right": "a", "wrong": "b", "scores": {"secret": 1, "secret": 0}}', {}),
        ('{"secret": [{"right": "a", "wrong": "b"}], "b": [{"right": "a", "wrong": "b"}]}', {}),
        ('{"secret": {"right": "a", "wrong": "b"}}', {"rows": "data"}),
        ("secret,a\nb,c\n", {}),
        ("right,wrong\na,secret\n", {"right": None, "wrong": None, "text": "right", "label": "wrong"}),
        ("a,b,k\nx,y,secret\n", {"right": None, "wrong": None, "choices": ["a", "b"], "key": "k"}),
    ],
)
def test_no_error_quotes_a_private_split(content, keys):
    for private in (False, True):
        with pytest.raises(FloorGateError) as refusal:
            texts("data", content, private=private, **keys)
        assert ("secret" in str(refusal.value)) != private


def test_the_shared_cases(shared, cli):
    digests = {}
    for name, flags, outcome in re.findall(r"\| `(.+?)` \| `(.+?)` \| (.+) \|", read(shared / "cases/README.md")):
        done = cli("certify", shared / "cases" / name, *flags.split(), "--format", "json")
        named = re.findall("`(.+?)`", outcome)
        assert done.code == (2 if outcome.startswith("exit 2") else 1), name
        digests[name] = done.split.get("items_sha256")
        if done.code == 2:
            assert named[0] in done.split["error"].replace(str(shared / "cases" / name), "")
        elif named:
            assert digests[name] == digests[named[0]], name
    assert len(digests) == len(list((shared / "cases").glob("*.*[lnv]")))


def gzip_bomb():
    return gzip.compress(b"0" * (1 << 26), 1) * 64


def zip_bomb():
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * (130 << 20))
    return sink.getvalue()


def dictionary_bomb():
    column, sink = pa.DictionaryArray.from_arrays(pa.array([0] * 100_000), ["x" * 500_000]), io.BytesIO()
    pq.write_table(pa.table({"right": column, "wrong": column}), sink, store_schema=False)
    return sink.getvalue()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's address-space limit")
@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (gzip_bomb, "decompressed size"),
        (lambda: bz2.compress(b"0" * (1 << 24)) * 256, "decompressed size"),
        (lambda: lzma.compress(b"0" * (1 << 24), preset=0) * 256, "decompressed size"),
        (lambda: bytes(pa.compress(b"0" * (1 << 24), "zstd")) * 256, "decompressed size"),
        (lambda: gzip.compress(b'right,wrong\n"' + b"a" * 70_000_000, 1), "cell size"),
        (zip_bomb, "decompressed workbook size"),
        (dictionary_bomb, "decompressed size"),
        (lambda: gzip.compress(b"\n" * 50_000_000, 1), "line limit"),
        (lambda: b"right,wrong\n" + b"a,b\n" * 2_000_001, "item limit"),
        (lambda: b"right,wrong\n" + b"a,b\n" * 1_000_001, "item limit"),
        (lambda: gzip.compress(b"right,wrong\n" + (b"a" * 900_000 + b",b\n") * 150, 1), "probed text"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(make, limit):
    capped = ("sh", "-c", 'ulimit -v 2097152 && exec "$@"', "sh", *FLOOR_GATE)
    done = process(*capped, "certify", write("bomb", make()), *PAIRS, timeout=120)
    assert done.code == 2
    assert limit in done.err


@pytest.mark.parametrize("encoding", ["utf-9", "utf\0-8", "rot13", "hex"])
def test_a_name_that_is_no_text_encoding_is_refused(encoding):
    with pytest.raises(FloorGateError, match="is not a text encoding"):
        texts("data.csv", PLAIN.encode(), encoding=encoding)


def test_a_csv_table_is_freed_without_a_collection():
    """The command line seldom collects cycles, so `scan` would otherwise hold every file that it has read."""
    table = weakref.ref(read_table(PLAIN.encode(), Request("f")))
    assert table() is None


def test_rows_nested_in_several_sheets_keep_their_places():
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("More")):
        sheet.append(["id", "qs"])
        sheet.append([1, str(ROWS[:2])])
    book.save("d.xlsx")
    split = split_of("d.xlsx", right="right", wrong="wrong", rows="@sheets.*.qs")
    assert list(map(str, split.places)) == [f'd.xlsx sheet "{name}", row 2' for name in ("Sheet", "More") for _ in "12"]
