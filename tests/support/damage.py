"""Ways to spoil bytes and values, for the fuzzer."""

import io
import re
import zipfile

from floor_gate.data.readers.compression import compression_of

SPLICES = [
    *(bytes([mark]) for mark in b"\"'[]{},;:\t\n\r\\\0.=#\xff"),
    b"\\ud800",
    b"null",
    b"1e999",
    b"-1",
    b"9" * 5000,
    b"\xe2\x80\xa8",
    b"\xc2\xb2",
]
VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    float("nan"),
    "",
    " ",
    "²",
    "[",
    "[1, [2]]",
    "{'a': 1}",
    "\ud800",
    [],
    [[]],
    [None],
    {},
    {"text": [1]},
    {"a": None},
    [{"text": {}}],
    "../x",
    0,
    2,
    2.0,
    0.5,
    "A",
    "0",
    "=1+1",
    "a\0b",
    "*",
    ["a", "b"],
    [["a", 1]],
]
_WORD = re.compile(rb"[\w.]+")


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at, length = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 4, 40, 4000])
        other = rng.randrange(len(data) + 1)
        data[at : at + length] = rng.choice(
            [rng.choice(SPLICES), rng.randbytes(min(length, 4)), data[other : other + 30], b""]
        )
    return bytes(data)


def reworded(data, rng):
    """One word or number replaced, which leaves most syntax whole."""
    words = list(_WORD.finditer(data))
    word = rng.choice(words)
    new = rng.choice([rng.choice(words)[0], rng.choice([b"", b"0", b"-1", b"1.5", b"nan", b"9" * 12, b"ZZZ9", b"e"])])
    return data[: word.start()] + new + data[word.end() :]


def flipped(data, rng):
    """Every offset stays true, so a binary format is read further."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(data))
        data[at] = rng.choice([0, 1, 0x7F, 0xFF, data[at] ^ 1 << rng.randrange(8), rng.randrange(256)])
    return bytes(data)


def spoilt(data, rng):
    """Mostly inside a compressed file or a workbook, since their checksums stop any other damage at the door."""
    if (compression := compression_of(data)) and rng.random() < 0.6:
        return compression.compress(spoilt(compression.decompress(data, "f"), rng))
    if data.startswith(b"PK\x03\x04") and rng.random() < 0.85:
        return _with_spoilt_member(data, rng.choice(["sheet1", "sheet1", "sheet1", "xl/", ""]), rng)
    return rng.choice([damaged, reworded, flipped])(data, rng)


def _with_spoilt_member(archive, name, rng):
    """One of those whose path holds `name`."""
    sink = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(sink, "w") as new:
        chosen = rng.choice([path for path in old.namelist() if name in path])
        for path in old.namelist():
            new.writestr(zipfile.ZipInfo(path), spoilt(old.read(path), rng) if path == chosen else old.read(path))
    return sink.getvalue()


def altered(value, rng):
    """The value with one part of it, at any depth, replaced, removed or repeated."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (chance := rng.random()) < 0.04:
        del copy[key]
    elif chance < 0.08:
        copy[key] = rng.choice(list(value.values()) if isinstance(value, dict) else value)
    else:
        copy[key] = altered(value[key], rng)
    return copy
