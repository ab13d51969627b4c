"""Finding a repository's data files, by their names and first bytes, and which of them belong together."""

from __future__ import annotations

import csv
import io
import lzma
import os
import posixpath
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.storage import decode, glimpse
from floor_gate.data.harness import LOG_NAME
from floor_gate.data.readers.compression import compression_of, without_compression_suffix
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.patterns import (
    CANDIDATES_ENDING,
    REVIEW_ENDING,
    WANTED_ENDING,
    is_own_output,
    is_worklist,
    looks_like_data,
)
from floor_gate.data.sources.project import relative
from floor_gate.data.sources.selection import name_of
from floor_gate.data.sources.shards import Shard, missing_shards
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.stores import Folder, Store, read_if_present
from floor_gate.data.writing.subsets import beside

_SKIPPED_FOLDER = re.compile(r"\..+|node_modules|venv|site-packages|floor-gate-out|__pycache__|__MACOSX")
SPLIT_OF_WORD = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "dev", "val"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLIT_OF_WORD)})(?![a-z])")
_SHARDED = re.compile(r"data/(\w+(?:\.\w+)*)-\d{5}-of-\d{5}[^/]*")
CARDS = ("README.md", ".huggingface.yaml")
_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?\s*---[ \t]*\r?\n(.*?)\n---", re.DOTALL)
# `datasets` leaves these out of what a glob matches, and hidden files too.
_NEVER_GLOBBED = {"README.md", "config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"}
_FORMAT_OF_EXTENSION = {  # In a tie, the earlier wins.
    **{f".{name}": name for name in ("parquet", "arrow")},
    **dict.fromkeys((".jsonl", ".json", ".ndjson"), "json"),
    **{f".{name}": name for name in ("csv", "tsv", "xlsx", "txt")},
}
_START = 1 << 14  # Bytes.
_FEWEST_LINES = 5
_LARGE = 1 << 15  # Bytes. Markup that is smaller is more likely to be settings.
_NEVER_DATA = frozenset(
    """py pyi pyc ipynb r js mjs ts tsx jsx map c h cc cpp hpp cu rs go java kt rb pl lua sh bash bat ps1 sql css scss
    html htm md rst tex bib sty cff toml ini cfg conf lock log svg png jpg jpeg gif webp bmp tif tiff ico wav mp3 flac
    ogg m4a mp4 avi mov mkv webm pdf doc docx ppt pptx ttf otf woff woff2 so dll exe bin pt pth ckpt safetensors onnx
    whl baseline csv tsv json jsonl ndjson parquet arrow feather xlsx""".split()
)
_ARCHIVES = "zip tar tgz 7z rar".split()
_MARKUP = "xml yaml yml".split()
_OTHER_FORMATS = "xls ods pkl pickle npy npz h5 hdf5 db sqlite avro orc".split()
_NAMED_AS_A_SPLIT = re.compile(r"(?i)(?!requirements)(.*[-_.])?(train|dev|valid(ation)?|test|eval)\.(txt|xml)")
_DATA_START = re.compile(r'PAR1|ARROW1|version https://git-lfs|\s*(\[\s*)?(\{\s*"|\[\s*["\[\d])')


@dataclass(frozen=True)
class Candidate:
    """Files that may make up one split, and the patterns that a config would name them by."""

    name: str
    patterns: list[str]
    paths: list[str]
    from_card: bool = False


def data_files(places: list[Path], *, ignored_too: bool = False) -> list[Path]:
    """Return each file that is named, and the data files in each folder, spelt from the place as it was given.

    With `ignored_too`, a folder in which git knows of no data, such as one of downloads, is searched on the disk.
    """
    found = []
    for place in places:
        if not place.exists():
            raise MissingFileError(f"{place}: no such file or folder. Check the path.")
        if place.is_file():
            found.append(place)
        else:  # What `repair` wrote is meant to replace a split, not to become one.
            below = (place / path for path in _data_below(place, ignored_too))
            found += [file for file in below if not (beside(file, ".dropped.csv").exists() or is_worklist(file))]
    return list(dict.fromkeys(found))


def path_from(root: Path, file: Path) -> str:
    """Return a file's path from the root. The file itself is not resolved, since it may be a link into a cache."""
    return relative(file.absolute().parent.resolve() / file.name, root)


def declared_files(splits: Iterable[Declaration], store: Store) -> set[str]:
    """Return the files of declared splits, with their files of keys or labels."""
    return {file for split in splits for pattern in split.patterns for file in store.match(pattern)}


def find_candidates(store: Store, paths: list[str]) -> list[Candidate]:
    """Group files into splits: first as any Hugging Face dataset card above them says, then by their shards."""
    wanted = set(paths)
    candidates: dict[tuple[str, ...], Candidate] = {}
    for folder in sorted({folder for path in paths for folder in _folders_above(path)}):
        for split in _card_splits(store, folder, paths):
            if wanted.intersection(split.paths):
                candidates.setdefault(tuple(split.paths), split)
    carded = {path for files in candidates for path in files}
    loose = [
        Candidate(_name(pattern), [pattern] if pattern in files or store.match(pattern) == files else files, files)
        for pattern, files in _with_their_shards([path for path in paths if path not in carded])
    ]
    return [*candidates.values(), *loose]


def _with_their_shards(paths: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Group files that are shards of one split, and yield each group with a pattern for it."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        alike[shard.pattern if (shard := Shard.of(path)) else path].append(path)
    # Shards that end in different ways, as when only some are compressed, may complete each other.
    splits: dict[object, tuple[str, list[str]]] = {}
    for pattern, files in alike.items():
        shard = Shard.of(files[0])
        splits.setdefault(shard.series if shard and missing_shards(files) else pattern, (pattern, []))[1].extend(files)
    yield from splits.values()


def _name(pattern: str) -> str:
    """Name a split after its file, or a log of lm-evaluation-harness after its task."""
    log = LOG_NAME.match(posixpath.basename(pattern))
    return log[1] if log else name_of(pattern)


def _data_below(folder: Path, ignored_too: bool) -> list[str]:
    if repository := Repository.around(folder.resolve()):
        inside = relative(folder.resolve(), repository.root)
        prefix = "" if inside == "." else f"{inside}/"
        known = [p.removeprefix(prefix) for p in Snapshot.of_work_tree(repository).entries if p.startswith(prefix)]
        if (data := _data_among(folder, known)) or not ignored_too:
            return data
    return _data_among(folder, _walk(folder))


def _walk(folder: Path) -> Iterator[str]:
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _SKIPPED_FOLDER.fullmatch(name)]
        inside = relative(Path(top), folder)
        yield from (name if inside == "." else f"{inside}/{name}" for name in names)


def _data_among(folder: Path, paths: Iterable[str]) -> list[str]:
    shown = (path for path in paths if not any(map(_SKIPPED_FOLDER.fullmatch, path.split("/")[:-1])))
    endings = REVIEW_ENDING, WANTED_ENDING, CANDIDATES_ENDING  # Their content tells whether they are our own.
    found = (path for path in shown if looks_like_data(path) or path.endswith(endings) or may_be_data(folder, path))
    return sorted(path for path in found if not is_own_output(path, Folder(folder).read))


def _folders_above(path: str) -> Iterator[str]:
    while (folder := posixpath.dirname(path)) != path:
        yield folder
        path = folder


def split_words_in(name: str) -> tuple[str, ...]:
    """Return the words for splits in a name, as they are spelt there."""
    return tuple(_WORD.findall(name.lower()))


def splits_in(name: str) -> list[str]:
    """Return the splits that a file's or folder's name mentions, such as `validation` for `dev.csv`."""
    return list(dict.fromkeys(SPLIT_OF_WORD[word] for word in split_words_in(name)))


def _card_splits(store: Store, folder: str, data_files: list[str]) -> Iterator[Candidate]:
    """Yield the splits of the dataset card in `folder`. A config that lists no files takes them from `data_files`."""
    configs = _configs(store, folder)
    for config in configs:
        home = posixpath.normpath(posixpath.join(folder, str(config.get("data_dir") or "")))
        prefix = "" if len(configs) == 1 else f"{config.get('config_name', 'default')}-"
        if config.get("data_files") is None:
            for split, paths in default_splits(data_files, "" if home == "." else f"{home}/").items():
                yield Candidate(prefix + split, paths, paths, from_card=True)
        for split, declared in _data_files_of(config.get("data_files")):
            patterns = [posixpath.normpath(posixpath.join(home, path)) for path in declared]
            matched = list(dict.fromkeys(path for pattern in patterns for path in store.match(pattern)))
            paths = _as_datasets_takes(matched, patterns)
            yield Candidate(prefix + split, patterns if paths == matched else paths, paths, from_card=True)


def _as_datasets_takes(matched: list[str], patterns: list[str]) -> list[str]:
    """Keep the matches that `datasets` would load: those of the commonest format, outside `__` folders."""
    named_folders = {part for pattern in patterns for part in pattern.split("/")}
    formats = {
        path: _FORMAT_OF_EXTENSION.get(posixpath.splitext(without_compression_suffix(path))[1].lower())
        for path in matched
        if posixpath.basename(path) not in _NEVER_GLOBBED
        if not any(part.startswith("__") and part not in named_folders for part in path.split("/")[:-1])
    }
    counts = Counter(filter(None, formats.values()))
    usual = max(dict.fromkeys(_FORMAT_OF_EXTENSION.values()), key=counts.__getitem__)
    return [path for path in matched if path in patterns or formats.get(path) == usual]


def _configs(store: Store, folder: str) -> list[dict[str, Any]]:
    """Return the `configs` of a folder's card, or of its `.huggingface.yaml`, which `datasets` prefers."""
    import yaml  # Slow to import, and every guess imports this module.

    readme, own = (posixpath.join(folder, name) for name in CARDS)
    card: dict[str, Any] = {}
    try:
        front = _FRONT_MATTER.match(read_if_present(store, readme) or b"")
        for path, data in ((readme, front and front[1]), (own, read_if_present(store, own))):
            fields = yaml.safe_load(decode(data, path).text) if data else None
            card |= fields if isinstance(fields, dict) else {}
    except (FloorGateError, yaml.YAMLError, ValueError, RecursionError):
        return []  # The files are still found by their names.
    return [config for config in _listed(card.get("configs")) if isinstance(config, dict)]


def default_splits(data_files: list[str], home: str) -> dict[str, list[str]]:
    """Divide the files below `home` as `datasets` does where no card lists them.

    It goes by the names of shards, else by those of folders, else by those of files. Failing all, they are `train`.
    """
    paths = [path for path in data_files if path.startswith(home) and looks_like_data(path)]
    found: defaultdict[str, list[str]] = defaultdict(list)
    for path in paths:
        if shard := _SHARDED.fullmatch(path.removeprefix(home)):
            found[shard[1]].append(path)
    for part in (posixpath.dirname, posixpath.basename):
        for path in [] if found else paths:
            for split in splits_in(part(path.removeprefix(home))):
                found[split].append(path)
    return found or ({"train": paths} if paths else {})


def _data_files_of(declared: Any) -> Iterator[tuple[str, list[str]]]:
    """Yield each split with its patterns, from any of the forms that a card's `data_files` may have."""
    entries = _listed(declared)
    if isinstance(declared, dict):
        entries = [{"split": split, "path": path} for split, path in declared.items()]
    if plain := [entry for entry in entries if isinstance(entry, str)]:
        yield "train", plain
    for entry in entries:
        if isinstance(entry, dict):
            yield str(entry.get("split")), [path for path in _listed(entry.get("path")) if isinstance(path, str)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def why_unreadable(path: str) -> str | None:
    """Return why a file that may well be data cannot be read, if it is in a format that no reader takes."""
    if _extension(path) in _ARCHIVES:
        return "it is an archive. If it holds a benchmark, unpack it"
    if _extension(path) in (*_MARKUP, *_OTHER_FORMATS):
        return "it is in a format that cannot be read. If it is a benchmark, save it as CSV, JSON Lines or Parquet"
    return None


def may_be_data(folder: Path, path: str) -> bool:
    """Say whether a file with no data extension is data all the same, going by its name, format or start."""
    extension, name = _extension(path), posixpath.basename(path)
    if extension in _NEVER_DATA or name.startswith((".", "~$")) or not (file := folder / path).is_file():
        return False
    if _NAMED_AS_A_SPLIT.fullmatch(name):
        return True
    if why_unreadable(path):
        return extension not in _MARKUP or (file.stat().st_size > _LARGE and "lock" not in name)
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
    """Say whether one separator divides nearly all of a text's lines into the same number of cells."""
    lines = start.replace("\r\n", "\n").replace("\r", "\n").split("\n")[:-1]
    fewest = 2 if is_cut else _FEWEST_LINES
    for separator in "\t,;|" if len(lines) >= fewest else "":
        rows = (line.split("\t") for line in lines) if separator == "\t" else csv.reader(lines, delimiter=separator)
        widths = [len(cells) for cells in rows if any(cells)]
        usual = max(set(widths), key=widths.count, default=0)
        if usual > 1 and widths.count(usual) >= max(fewest, 0.9 * len(widths) - 1):
            return True
    return False
