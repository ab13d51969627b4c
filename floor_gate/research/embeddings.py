"""The model-based reader: frozen sentence embeddings under a linear probe."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote
from floor_gate.engine.arrays import Array
from floor_gate.splits.sample import FOLDS

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_MODEL_FILES, _TOKENIZER_FILE = ("onnx/model.onnx", "model.onnx"), "tokenizer.json"
_BATCH, _MOST_TOKENS = 64, 256
_RIDGE = 1.0


class Embedder:
    """`model` is a Hugging Face name or a folder, with an ONNX model and its tokenizer."""

    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer
        except ImportError:
            raise _needs_extra() from None
        self.model = model
        files = _in_folder(Path(model)) if Path(model).is_dir() else _from_hub(model)
        self.sha256 = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        try:
            self._session = onnxruntime.InferenceSession(str(files[0]), providers=["CPUExecutionProvider"])
            # Texts are cut and padded here, since tokenizer files differ in what they ask for.
            settings = json.loads(files[1].read_bytes()) | {"padding": None, "truncation": None}
            tokenizer = Tokenizer.from_str(json.dumps(settings))
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # From 1.0 on.
        except Exception as error:  # Both libraries raise plain exceptions from native code.
            raise FloorGateError(f"{model} cannot be loaded ({quote(error, 200)}). Fetch it again.") from None

    def embed(self, texts: Sequence[str], progress: Callable[[str], None]) -> Array:
        """Mean-pooled, of unit length, from the first 256 tokens of each text."""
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
        known = {"input_ids": tokens, "attention_mask": mask.astype(np.int64), "token_type_ids": np.zeros_like(tokens)}
        names = [entry.name for entry in self._session.get_inputs()]
        if not known.keys() >= set(names):
            raise FloorGateError(f"{self.model} is not a sentence encoder. Name one, such as {DEFAULT_MODEL}.")
        states = self._session.run(None, {name: known[name] for name in names})[0]
        pooled: Array = states if states.ndim == 2 else (states * mask[:, :, None]).sum(axis=1)
        return pooled


def ridge_probe(vectors: Array, folds: Array) -> Callable[[Array], Array]:
    """Out-of-fold ridge scores, which are linear in the labels and so cost two products a fold."""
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


def _in_folder(folder: Path) -> tuple[Path, Path]:
    model = next((folder / name for name in _MODEL_FILES if (folder / name).is_file()), None)
    if model is None or not (folder / _TOKENIZER_FILE).is_file():
        raise FloorGateError(f"{folder} needs {_TOKENIZER_FILE}, and {' or '.join(_MODEL_FILES)}. Add them.")
    return model, folder / _TOKENIZER_FILE


def _from_hub(model: str) -> tuple[Path, Path]:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise _needs_extra() from None
    cause = ""
    for cached in (True, False):
        for name in _MODEL_FILES:
            try:
                first, second = (
                    hf_hub_download(model, file, local_files_only=cached) for file in (name, _TOKENIZER_FILE)
                )
            except Exception as error:  # Its errors come from whichever HTTP library it uses.
                cause = type(error).__name__
            else:
                return Path(first), Path(second)
    raise FloorGateError(
        f"Cannot fetch the model {quote(model)} ({cause}). Check the name and the network; offline, pass "
        f"--reader FOLDER with a folder that holds {_TOKENIZER_FILE} and model.onnx."
    )


def _needs_extra() -> FloorGateError:
    return FloorGateError(
        'The model-based reader needs the `reader` extra. Install it with `pip install ".[reader]"` in a clone of '
        "floor-gate, or `pip install onnxruntime tokenizers huggingface-hub`."
    )
