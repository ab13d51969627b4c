"""Reading, decoding and writing whole files, so that a crash or a full disk loses nothing."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from floor_gate.core.errors import FloorGateError, MissingFileError
from floor_gate.core.limits import FILE_SIZE, Limit
from floor_gate.core.text import quote


def read_bytes(path: Path, limit: Limit = FILE_SIZE, name: str | None = None) -> bytes:
    name = name or str(path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FloorGateError(f"{name} is not a regular file. Name a file, or a glob such as 'data/*.csv'.")
        limit.check(status.st_size, name)
        return path.read_bytes()
    except FileNotFoundError:
        raise MissingFileError(f"{name}: no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        raise FloorGateError(f"{name}: cannot read it ({_cause(error)}). Check its path and permissions.") from None


def replace_file(path: Path, data: bytes, *, only: Callable[[bytes], bool] | None = None) -> None:
    """Write atomically. With `only`, a file that is already there must be empty or of that kind."""
    if only and os.path.lexists(path) and (old := read_bytes(path)) and not only(old):
        raise _refusal(path)
    _replace({path.resolve() if only is None else path: data})


def replace_files(files: Mapping[Path, bytes]) -> None:
    """Write all of the files, or leave them all as they were."""
    _replace({path.resolve(): data for path, data in files.items()})


def create_files(files: Mapping[Path, bytes], *, private: Path | None = None) -> None:
    """Write all of the files or none, never over one whose content differs."""
    new = {path: data for path, data in files.items() if not os.path.lexists(path)}
    for path, data in files.items():
        if path not in new and (not path.is_file() or read_bytes(path) != data):
            raise _refusal(path)
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as undo:
        staged = {p: stack.enter_context(_staged(p, data, 0o600 if p == private else 0o666)) for p, data in new.items()}
        for path, source in staged.items():
            _link(source, path)
            undo.callback(path.unlink)
        undo.pop_all()


def refuse_existing(paths: Iterable[Path]) -> None:
    """Raise if an output is in the way, so that the user learns of it before the long test."""
    for path in filter(os.path.lexists, paths):
        raise FloorGateError(f"{path} already exists, and floor-gate does not overwrite it. Choose another --out.")


def file_stem(name: str) -> str:
    """A split's name as a file name that is safe everywhere and that no other name maps to."""
    safe = re.sub(r"[^\w.-]|^[.-]", "_", name)[:60]
    return safe if safe == name else f"{safe}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


def _replace(files: Mapping[Path, bytes]) -> None:
    """Move the files into place once all are on the disk, with a copy of what a later failure must put back."""
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as undo:

        def staged(path: Path, data: bytes) -> Path:
            file = stack.enter_context(_staged(path, data, 0o666))
            if path.exists():
                file.chmod(stat.S_IMODE(path.stat().st_mode))
            return file

        old = {path: staged(path, read_bytes(path)) for path in list(files)[:-1] if path.exists()}
        new = {path: staged(path, data) for path, data in files.items()}
        for path, file in new.items():
            existed = path.exists()
            try:
                os.replace(file, path)
            except OSError as error:
                raise _unwritable(path, error) from None
            if path in old:
                undo.callback(os.replace, old[path], path)
            elif not existed:
                undo.callback(path.unlink)
        undo.pop_all()


def _link(source: Path, path: Path) -> None:
    try:
        os.link(source, path)  # Unlike a rename, this fails if another run got there first.
    except OSError:
        if os.path.lexists(path):
            raise _refusal(path) from None
        os.rename(source, path)  # Some file systems have no hard links.


@contextlib.contextmanager
def _staged(path: Path, data: bytes, mode: int) -> Iterator[Path]:
    staged = path.parent / f".{path.name[:40]}.{os.urandom(6).hex()}.tmp"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield staged
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            staged.unlink()


def _unwritable(path: Path, error: OSError) -> FloorGateError:
    return FloorGateError(
        f"{path}: cannot write it ({_cause(error)}). Free some space, or choose a folder that you can write to."
    )


def _refusal(path: Path) -> FloorGateError:
    return FloorGateError(f"{path} already exists, and floor-gate does not overwrite it. Choose another path.")


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


# The codecs that read a byte-order mark, and write one back.
_MARKED = ("utf-8-sig", "utf-16", "utf-32")
_NUL_IN_FIRST_LINE = re.compile(rb"[^\n\0]*+\n?\0")
_FIX = "Save it as UTF-8. Only a split's own data may be in another encoding, which `encoding` (--encoding) must name"


class DecodingError(FloorGateError):
    """A file is not text in the encoding that it is read in."""

    def __init__(self, problem: str, file: str, line: int) -> None:
        super().__init__(f"{file}, line {line}: {problem}", file=file, line=line)


class Decoded(NamedTuple):
    text: str
    encoding: str

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding)


def decode(data: bytes, file: str, encoding: str | None = None) -> Decoded:
    """Decode a file as its byte-order mark says, or else in the declared encoding, or else as UTF-8.

    Nothing is guessed, since a wrong guess changes the texts in silence.
    """
    marked = found if (found := json.detect_encoding(data)) in _MARKED else None
    chosen = marked or encoding or "utf-8"
    if not (marked or encoding) and _NUL_IN_FIRST_LINE.match(data):  # Such bytes can be valid UTF-8 too.
        raise DecodingError(f"it has NUL bytes, as UTF-16 has. {_FIX}, such as utf-16-le.", file, 1)
    try:
        return Decoded(data.decode(chosen), chosen)
    except UnicodeDecodeError as error:
        line = len(re.findall("\r\n?|\n", error.object[: error.start].decode(chosen, "replace"))) + 1
    except (LookupError, ValueError):  # A name with a NUL in it gives the second.
        raise FloorGateError(f"{file}: {quote(chosen)} is not a text encoding. Try utf-8 or cp1252.") from None
    if marked:
        fix = "Its byte-order mark says that it is, so the file is damaged. Correct the line, and save it as UTF-8."
    elif encoding:
        fix = "Correct `encoding` (--encoding), or save the file as UTF-8 and leave that out."
    else:
        fix = f"{_FIX}, such as cp1252."
    raise DecodingError(f"this is not valid {chosen.removesuffix('-sig')} text. {fix}", file, line)


def glimpse(start: bytes) -> str:
    """Turn a file's first bytes into text that shows what kind of file it is. Never read data this way."""
    return start.decode(json.detect_encoding(start), "replace")
