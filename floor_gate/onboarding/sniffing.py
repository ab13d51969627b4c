"""Telling data from other files by its first bytes, where its name does not tell."""

from __future__ import annotations

import csv
import io
import lzma
import posixpath
import re
import zlib
from pathlib import Path

from floor_gate.base.compression import compression_of, without_compression_suffix
from floor_gate.base.decoding import glimpse

_START = 1 << 14  # Bytes.
_FEWEST_LINES = 5
_LARGE = 1 << 15  # Bytes. Markup that is smaller is more likely to be settings.
_NEVER_DATA = frozenset(
    """py pyi pyc ipynb r js mjs ts tsx jsx map c h cc cpp hpp cu rs go java kt rb pl lua sh bash bat ps1 sql css scss
    html htm md rst tex bib sty cff toml ini cfg conf lock log svg png jpg jpeg gif webp bmp tif tiff ico wav mp3 flac
    ogg m4a mp4 avi mov mkv webm pdf doc docx ppt pptx ttf otf woff woff2 so dll exe bin pt pth ckpt safetensors onnx
    whl baseline csv tsv json jsonl ndjson parquet arrow feather xlsx""".split()
)
_UNREADABLE = {
    **dict.fromkeys(("zip", "tar", "tgz", "7z", "rar"), "an archive. If it holds a benchmark, unpack it"),
    **dict.fromkeys(
        (
            "xls",
            "ods",
            "pkl",
            "pickle",
            "npy",
            "npz",
            "h5",
            "hdf5",
            "db",
            "sqlite",
            "avro",
            "orc",
            "xml",
            "yaml",
            "yml",
        ),
        "in a format that cannot be read. If it is a benchmark, save it as CSV, JSON Lines or Parquet",
    ),
}
_NAMED_AS_A_SPLIT = re.compile(r"(?i)(?!requirements)(.*[-_.])?(train|dev|valid(ation)?|test|eval)\.(txt|xml)")
_DATA_START = re.compile(r'PAR1|ARROW1|version https://git-lfs|\s*(\[\s*)?(\{\s*"|\[\s*["\[\d])')


def why_unreadable(path: str) -> str | None:
    """For a file that may well be data, in a format that no reader takes."""
    return f"it is {_UNREADABLE[_extension(path)]}" if _extension(path) in _UNREADABLE else None


def may_be_data(folder: Path, path: str) -> bool:
    """For a file with no data extension: whether its name, its format or its start shows that it is data."""
    extension, name = _extension(path), posixpath.basename(path)
    if extension in _NEVER_DATA or name.startswith((".", "~$")) or not (file := folder / path).is_file():
        return False
    if _NAMED_AS_A_SPLIT.fullmatch(name):
        return True
    if extension in _UNREADABLE:
        return extension not in ("xml", "yaml", "yml") or (file.stat().st_size > _LARGE and "lock" not in name)
    try:
        with file.open("rb") as stream:
            start = stream.read(_START)
        if compression := compression_of(start):
            start = compression.open(io.BytesIO(start)).read(_START // 4)
    except (OSError, EOFError, zlib.error, lzma.LZMAError):
        return True  # Reading it whole will say what is wrong, if anything is.
    text = glimpse(start)
    return bool(_DATA_START.match(text)) or ("\0" not in text and _is_table(text, is_cut=len(start) >= _START // 4))


def _extension(path: str) -> str:
    return posixpath.splitext(without_compression_suffix(path))[1][1:].lower()


def _is_table(start: str, *, is_cut: bool) -> bool:
    """Whether one separator divides nearly all of its lines into the same number of cells."""
    lines = start.replace("\r\n", "\n").replace("\r", "\n").split("\n")[:-1]
    fewest = 2 if is_cut else _FEWEST_LINES
    for separator in "\t,;|" if len(lines) >= fewest else "":
        rows = (line.split("\t") for line in lines) if separator == "\t" else csv.reader(lines, delimiter=separator)
        widths = [len(cells) for cells in rows if any(cells)]
        usual = max(set(widths), key=widths.count, default=0)
        if usual > 1 and widths.count(usual) >= max(fewest, 0.9 * len(widths) - 1):
            return True
    return False
