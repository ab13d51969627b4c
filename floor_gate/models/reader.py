"""The model-based reader: frozen sentence embeddings under a linear probe."""

from __future__ import annotations

import hashlib
import json
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress
from floor_gate.core.text import quote
from floor_gate.stats.sample import FOLDS

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FEWEST_DIMENSIONS = 4  # Fewer numbers for a text are a classifier's scores, whatever they are called.
_INTEGER_TYPES = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}
_BATCH, _MOST_TOKENS = 64, 256
_RIDGE = 1.0
_GRAPH_FILES, _TOKENIZER_FILE = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"


class Embedder:
    """Turns texts into vectors. `model` is a Hugging Face name or a folder, with an ONNX model and its tokenizer."""

    def __init__(self, model: str) -> None:
        try:
            import onnx  # noqa: F401
            import onnxruntime
            from tokenizers import Tokenizer

            if not Path(model).is_dir():
                import huggingface_hub  # noqa: F401
        except ImportError:
            raise FloorGateError(
                'The model-based reader needs the `reader` extra. Install it with `pip install ".[reader]"` in a clone '
                "of floor-gate, or `pip install onnx onnxruntime tokenizers huggingface-hub`."
            ) from None
        self.model = model
        graph, vocabulary, *weights = _in_folder(Path(model)) if Path(model).is_dir() else _from_hub(model)
        self.sha256 = _sha256([graph, vocabulary, *weights])
        try:
            self._session = onnxruntime.InferenceSession(str(graph), providers=["CPUExecutionProvider"])
            # Texts are cut and padded here, since tokenizer files differ in what they ask for.
            settings = json.loads(vocabulary.read_bytes()) | {"padding": None, "truncation": None}
            tokenizer = Tokenizer.from_str(json.dumps(settings))
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # From 1.0 on.
        except Exception as error:  # Both libraries raise plain exceptions from native code.
            raise FloorGateError(f"{model} cannot be loaded ({quote(error, 200)}). Fetch it again.") from None

    def embed(self, texts: Sequence[str], progress: Progress) -> Array:
        """Return a vector of unit length for each text: the mean over its first 256 tokens."""
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        batches = []
        for start in range(0, len(order), _BATCH):
            progress(f"embedding text {start:,} of {len(texts):,}")
            batches.append(self._embed_batch([texts[at] for at in order[start : start + _BATCH]]))
        vectors = np.vstack(batches)[np.argsort(order)].astype(np.float64)
        unit: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return unit

    def _embed_batch(self, texts: list[str]) -> Array:
        rows = [list(self._tokenizer.encode(text).ids) for text in texts]
        rows = [ids if len(ids) <= _MOST_TOKENS else [*ids[: _MOST_TOKENS - 1], ids[-1]] for ids in rows]
        mask = np.arange(max(map(len, rows))) < np.array([[len(ids)] for ids in rows])
        tokens = np.zeros(mask.shape, dtype=np.int64)
        tokens[mask] = [token for ids in rows for token in ids]
        known = {
            "input_ids": tokens,
            "attention_mask": mask,
            "token_type_ids": np.zeros_like(tokens),
            "position_ids": np.broadcast_to(np.arange(mask.shape[1]), mask.shape),
        }
        inputs = self._session.get_inputs()
        if not all(entry.name in known and entry.type in _INTEGER_TYPES for entry in inputs):
            raise FloorGateError(f"{self.model} is not a sentence encoder. Name one, such as {DEFAULT_MODEL}.")
        feed = {entry.name: np.ascontiguousarray(known[entry.name], _INTEGER_TYPES[entry.type]) for entry in inputs}
        try:
            states = self._session.run(None, feed)[0]
        except Exception as error:  # Plain exceptions from native code again.
            raise FloorGateError(
                f"{self.model} cannot be run ({quote(error, 200)}). It must take any number of texts, of up to "
                f"{_MOST_TOKENS} tokens from its own tokenizer. Export it so, or name another."
            ) from None
        if not _are_embeddings(self._session.get_outputs()[0].name, states, mask):
            raise FloorGateError(f"{self.model} gives no embeddings. Name a sentence encoder, such as {DEFAULT_MODEL}.")
        pooled: Array = states if states.ndim == 2 else (states * mask[:, :, None]).sum(axis=1)
        return pooled


def _are_embeddings(name: str, states: Any, mask: Array) -> bool:
    """Say whether a model's output is a vector for each text or token, and not its scores for classes or words."""
    if "logits" in name or not isinstance(states, np.ndarray) or states.dtype.kind != "f":
        return False
    is_shaped = states.shape[:-1] in (mask.shape, mask.shape[:1]) and states.shape[-1] >= _FEWEST_DIMENSIONS
    return is_shaped and bool(np.isfinite(states).all() and (states.any() or not mask.any()))


def ridge_probe(vectors: Array, folds: Array) -> Callable[[Array], Array]:
    """Return a function from labels to out-of-fold ridge scores. They are linear, so they cost two products a fold."""
    fits = []
    for fold in range(FOLDS):
        training = folds != fold
        if training.any():
            centred = vectors - vectors[training].mean(axis=0)
            gram = centred[training].T @ centred[training] + _RIDGE * np.eye(vectors.shape[1])
            fits.append((training, np.linalg.solve(gram, centred[~training].T).T))

    def scores(labels: Array) -> Array:
        result = np.zeros(labels.shape)
        for training, solved in fits:
            result[~training] = solved @ (vectors.T @ ((labels - labels[training].mean(axis=0)) * training[:, None]))
        return result

    return scores


def _sha256(paths: Sequence[Path]) -> str:
    """Hash the files, end to end. They can be gigabytes, so they are read in pieces."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _in_folder(folder: Path) -> list[Path]:
    graph = next((folder / name for name in _GRAPH_FILES if (folder / name).is_file()), None)
    if graph is None or not (folder / _TOKENIZER_FILE).is_file():
        raise FloorGateError(f"{folder} needs {_TOKENIZER_FILE}, and {' or '.join(_GRAPH_FILES)}. Add them.")
    weights = [graph.parent / name for name in _weight_names(graph)]
    for path in weights:
        if not path.is_file():
            raise FloorGateError(f"{graph} keeps weights in {quote(path.name)}, which is missing. Put it at {path}.")
    return [graph, folder / _TOKENIZER_FILE, *weights]


def _from_hub(model: str) -> list[Path]:
    """Fetch a model's files. The default model is pinned, so that results repeat, but a mirror may have only `main`."""
    if model == DEFAULT_MODEL:
        with suppress(FloorGateError):
            return _at_revision(model, DEFAULT_REVISION)
    return _at_revision(model, "main")


def _at_revision(model: str, revision: str) -> list[Path]:
    name, graph = _fetch(model, revision, *_GRAPH_FILES)
    weights = [posixpath.join(posixpath.dirname(name), file) for file in _weight_names(graph)]
    return [graph, *(_fetch(model, revision, file)[1] for file in (_TOKENIZER_FILE, *weights))]


def _fetch(model: str, revision: str, *names: str) -> tuple[str, Path]:
    """Return the first of these files that is in the cache, or else the first that can be downloaded."""
    from huggingface_hub import hf_hub_download

    cause = ""
    for cached in (True, False):
        for name in names:
            try:
                return name, Path(hf_hub_download(model, name, revision=revision, local_files_only=cached))
            except Exception as error:  # Its errors come from whichever HTTP library it uses.
                cause = type(error).__name__
    raise FloorGateError(
        f"Cannot fetch {names[0]} of the model {quote(model)} ({cause}). Check the name and the network; offline, pass "
        f"--reader FOLDER with a folder that holds {_TOKENIZER_FILE} and model.onnx."
    )


def _weight_names(graph: Path) -> list[str]:
    """List the files that a graph names for its weights, relative to its own folder."""
    import onnx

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
    """Yield the file of each external tensor. One may sit in an attribute or a subgraph, so every part is visited."""
    for field, value in message.ListFields():
        if field.name == "external_data":
            yield from (entry.value for entry in value if entry.key == "location")
        elif field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _locations(part)
