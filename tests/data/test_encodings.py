"""Bytes become text as a mark or `encoding` says, or as UTF-8. Nothing is guessed."""

import json

import pytest

from floor_gate import FloorGateError
from floor_gate.core.storage import decode
from tests.support import CONFIG, PAIRS, mirrored, split_of, write
from tests.support.formats import delimited

TEXT = "right,wrong\na,b\nwęgiel,gęś\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_mark_is_read_and_written_back(encoding):
    decoded = decode(TEXT.encode(encoding), "f")
    assert (decoded.text, decoded.encode(TEXT)) == (TEXT, TEXT.encode(encoding))


def test_a_mark_of_either_byte_order_outranks_the_declared_encoding():
    assert decode(f"\ufeff{TEXT}".encode("utf-16-be"), "f", "cp1250").text == TEXT


@pytest.mark.parametrize(
    ("text", "encoding", "line"),
    [
        (TEXT, "cp1250", 3),
        ("right,wrong\r\ncafé,b\r\n", "cp1252", 2),
        ("right,wrong\rcafé,b\r", "mac_roman", 2),
        ("right,wrong\na,b\n", "utf-16-le", 1),
        ("right,wrong\na,b\n", "utf-16-be", 1),
        ("right,wrong\na,b\n", "utf-32-le", 1),
        ("中\nright,wrong\na,b\n", "utf-16-le", 1),
    ],
)
def test_anything_else_is_refused_until_its_encoding_is_named(text, encoding, line):
    path = write("d.csv", text.encode(encoding))
    with pytest.raises(FloorGateError, match=f"d.csv, line {line}: .*Save it as UTF-8.*`encoding`"):
        split_of(path, right="right", wrong="wrong")
    cells = text.partition("wrong")[2].replace(",", " ").split()
    assert split_of(path, right="right", wrong="wrong", encoding=encoding).texts == cells


@pytest.mark.parametrize(
    ("data", "encoding", "said"),
    [(b"\xef\xbb\xbfa\n\xff", None, "line 2.*damaged"), (b"a\n\n\x81", "cp1252", "line 3.*Correct `encoding`")],
)
def test_the_fix_fits_the_cause(data, encoding, said):
    with pytest.raises(FloorGateError, match=said):
        decode(data, "f", encoding)


def test_candidates_are_not_guessed_at(cli):
    more = write("more.csv", "row,wrong\n0,gęś\n".encode("cp1250"))
    done = cli("fix", write("d.jsonl", mirrored(20)), *PAIRS, "--candidates", more, "--out", "fixed.jsonl")
    assert (done.code, "more.csv, line 2" in done.err) == (2, True)


@pytest.mark.parametrize("name", ["old.csv", "old.txt"])
@pytest.mark.parametrize("encoding", ["cp1250", "utf-16-le"])
def test_scan_lists_it_and_does_not_pass(cli, name, encoding):
    write("clean.jsonl", mirrored(20))
    write(name, (TEXT + "c,d\n" * 5).encode(encoding))
    done = cli("scan", "--format", "json")
    [skipped] = json.loads(done.out)["skipped"]
    assert (done.code, len(done.splits), skipped["file"], "`encoding`" in skipped["reason"]) == (2, 1, name, True)


def test_a_card_in_another_encoding_still_names_the_splits(cli):
    write("README.md", "---\nconfigs:\n- data_files: {hard: d.jsonl}\n---\nCafé\n".encode("cp1252"))
    write("d.jsonl", mirrored(20))
    assert cli("scan", "--format", "json").split["name"] == "hard"


def test_a_guess_reads_the_answers_in_the_named_encoding(cli):
    rows = [{"id": f"é{at:03}x", "option_a": r["right"], "option_b": r["wrong"]} for at, r in enumerate(mirrored(20))]
    answers = [{"id": row["id"], "answer": "AB"[at % 2]} for at, row in enumerate(rows)]
    for name, table in (("test.csv", rows), ("test_answers.csv", answers)):
        write(name, delimited(table).decode().encode("cp1252"))
    assert "--key-file test_answers.csv" in cli("certify", "test.csv", "--encoding", "cp1252").err


@pytest.mark.parametrize("way", ["save", "name"])
def test_either_fix_can_be_committed(repo, cli, way):
    config = CONFIG.replace("data/test.jsonl", "d.csv")
    text = delimited(mirrored(420)).decode() + "café,thé\nthé,café\n"
    base = repo.commit({"floor-gate.toml": config, "d.csv": text.encode("cp1252")})
    repo.stage({"d.csv": text} if way == "save" else {"floor-gate.toml": config + 'encoding = "cp1252"\n'})
    for flag in (("--staged",), ("--base", base)):
        done = cli("check", *flag)
        assert done.code == 0, done.text
