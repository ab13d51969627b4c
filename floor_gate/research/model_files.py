"""The files of the reader's model, from a folder or from Hugging Face, and their hash."""

from __future__ import annotations

import hashlib
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote

_GRAPH_FILES, _TOKENIZER_FILE = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
_CHUNK = 1 << 20


@dataclass(frozen=True)
class ModelFiles:
    graph: Path
    tokenizer: Path
    weights: list[Path]  # Those that the graph keeps outside itself, in the order of their names.

    def sha256(self) -> str:
        """Of the files, end to end. They can be gigabytes, so they are read in pieces."""
        digest = hashlib.sha256()
        for path in (self.graph, self.tokenizer, *self.weights):
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK):
                    digest.update(chunk)
        return digest.hexdigest()


def find_model(model: str) -> ModelFiles:
    return _in_folder(Path(model)) if Path(model).is_dir() else _from_hub(model)


def needs_extra() -> FloorGateError:
    return FloorGateError(
        'The model-based reader needs the `reader` extra. Install it with `pip install ".[reader]"` in a clone of '
        "floor-gate, or `pip install onnx onnxruntime tokenizers huggingface-hub`."
    )


def _in_folder(folder: Path) -> ModelFiles:
    graph = next((folder / name for name in _GRAPH_FILES if (folder / name).is_file()), None)
    if graph is None or not (folder / _TOKENIZER_FILE).is_file():
        raise FloorGateError(f"{folder} needs {_TOKENIZER_FILE}, and {' or '.join(_GRAPH_FILES)}. Add them.")
    weights = [graph.parent / name for name in _weight_names(graph)]
    for path in weights:
        if not path.is_file():
            raise FloorGateError(f"{graph} keeps weights in {quote(path.name)}, which is missing. Put it at {path}.")
    return ModelFiles(graph, folder / _TOKENIZER_FILE, weights)


def _from_hub(model: str) -> ModelFiles:
    name, graph = _fetch(model, *_GRAPH_FILES)
    weights = [_fetch(model, posixpath.join(posixpath.dirname(name), file))[1] for file in _weight_names(graph)]
    return ModelFiles(graph, _fetch(model, _TOKENIZER_FILE)[1], weights)


def _fetch(model: str, *names: str) -> tuple[str, Path]:
    """The first of these files that is in the cache, or else the first that can be downloaded."""
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise needs_extra() from None
    cause = ""
    for cached in (True, False):
        for name in names:
            try:
                return name, Path(hf_hub_download(model, name, local_files_only=cached))
            except Exception as error:  # Its errors come from whichever HTTP library it uses.
                cause = type(error).__name__
    raise FloorGateError(
        f"Cannot fetch {names[0]} of the model {quote(model)} ({cause}). Check the name and the network; offline, pass "
        f"--reader FOLDER with a folder that holds {_TOKENIZER_FILE} and model.onnx."
    )


def _weight_names(graph: Path) -> list[str]:
    """The files that a graph names for its weights, relative to its own folder."""
    try:
        import onnx
    except ImportError:
        raise needs_extra() from None
    try:
        loaded = onnx.load(graph, format="protobuf", load_external_data=False)
    except Exception as error:  # protobuf's own, or the system's.
        raise FloorGateError(f"{graph} cannot be loaded ({quote(error, 200)}). Fetch it again.") from None
    names = sorted({posixpath.normpath(name) for name in _locations(loaded)})
    for name in names:
        if Path(name).anchor or ".." in Path(name).parts:
            raise FloorGateError(f"{graph} keeps weights outside its folder, in {quote(name)}. Export it again.")
    return names


def _locations(message: Any) -> Iterator[str]:
    """A tensor may sit in an initialiser, an attribute, a subgraph or a function, so every part is visited."""
    for field, value in message.ListFields():
        if field.name == "external_data":
            yield from (entry.value for entry in value if entry.key == "location")
        elif field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _locations(part)
