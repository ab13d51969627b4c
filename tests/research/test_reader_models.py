"""The reader on small ONNX models, exported in the ways that real ones are."""

import hashlib
import importlib.util
import sys
from pathlib import Path

import numpy as np
import pytest

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import silent
from floor_gate.models.reader import DEFAULT_MODEL, DEFAULT_REVISION, Embedder
from tests.support import missing, write

WORDS = ["?", "red", "green", "blue"]
TOKENS, PLACES = np.random.default_rng(0).normal(size=(2, 4, 8)).astype(np.float32)


@pytest.fixture(autouse=True)
def _extra():
    if not all(map(importlib.util.find_spec, ("onnx", "onnxruntime"))):
        missing("the reader extra")


def export(folder, *, integer="INT64", tokens=TOKENS, weights=None, second="position_ids", output="states"):
    """Each token's state is its word's vector plus its place's."""
    import onnx
    from onnx import helper, numpy_helper
    from tokenizers import Tokenizer, models, pre_tokenizers

    nodes = [
        helper.make_node("Gather", ["tokens", "input_ids"], ["by_word"]),
        helper.make_node("Gather", ["places", second], ["by_place"]),
        helper.make_node("Add", ["by_word", "by_place"], [output]),
    ]
    kind = getattr(onnx.TensorProto, integer)
    inputs = [helper.make_tensor_value_info(name, kind, ["texts", "tokens"]) for name in ("input_ids", second)]
    states = helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, ["texts", "tokens", tokens.shape[1]])
    tables = [
        numpy_helper.from_array(tokens, "tokens"),
        numpy_helper.from_array(PLACES[:, : tokens.shape[1]], "places"),
    ]
    graph = helper.make_graph(nodes, "encoder", inputs, [states], tables)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    Path(folder).mkdir()
    onnx.save(model, f"{folder}/model.onnx", save_as_external_data=bool(weights), location=weights, size_threshold=0)
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate(WORDS)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(f"{folder}/tokenizer.json")
    return folder


@pytest.mark.parametrize("weights", [None, "weights.bin"])
@pytest.mark.parametrize("integer", ["INT32", "INT64"])
def test_inputs_of_either_width_and_positions(integer, weights):
    vectors = Embedder(export("m", integer=integer, weights=weights)).embed(["blue red green", "red"], silent)
    sums = np.array([(TOKENS[ids] + PLACES[: len(ids)]).sum(axis=0) for ids in ([3, 1, 2], [1])])
    assert vectors == pytest.approx(sums / np.linalg.norm(sums, axis=1, keepdims=True), abs=1e-6)


def test_only_a_model_from_the_hub_needs_the_hubs_client(monkeypatch):
    folder = export("m")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    assert Embedder(folder).embed(["red"], silent).shape == (1, 8)
    with pytest.raises(FloorGateError, match="needs the `reader` extra"):
        Embedder(DEFAULT_MODEL)


def test_the_hash_covers_external_weights():
    first, second = export("a", weights="w"), export("b", weights="w", tokens=TOKENS + 1)
    assert Path("a/model.onnx").read_bytes() == Path("b/model.onnx").read_bytes()
    assert Embedder(first).sha256 != Embedder(second).sha256


def test_a_model_of_one_file_keeps_the_hash_that_it_had():
    sha256 = Embedder(export("m")).sha256
    assert (
        sha256 == hashlib.sha256(Path("m/model.onnx").read_bytes() + Path("m/tokenizer.json").read_bytes()).hexdigest()
    )


def test_weights_that_are_missing_or_elsewhere_are_named():
    graph = Path(export("m", weights="zz_w"), "model.onnx")
    Path("m/zz_w").rename("w")
    with pytest.raises(FloorGateError, match='"zz_w", which is missing'):
        Embedder("m")
    graph.write_bytes(graph.read_bytes().replace(b"zz_w", b"../w"))
    with pytest.raises(FloorGateError, match="outside its folder"):
        Embedder("m")
    graph.write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(FloorGateError, match="cannot be loaded"):
        Embedder("m")


def test_a_model_that_cannot_embed_the_texts_is_an_error_not_a_crash():
    with pytest.raises(FloorGateError, match="not a sentence encoder"):
        Embedder(export("other", second="pixel_values")).embed(["red"], silent)
    with pytest.raises(FloorGateError, match="cannot be run"):
        Embedder(export("short")).embed(["red " * 9], silent)


@pytest.mark.parametrize("how", [{"output": "logits"}, {"tokens": TOKENS[:, :2]}, {"tokens": TOKENS * np.nan}])
def test_a_model_that_gives_no_embeddings_is_refused(how):
    with pytest.raises(FloorGateError, match="gives no embeddings"):
        Embedder(export("m", **how)).embed(["red blue"], silent)


@pytest.mark.parametrize(
    ("model", "served", "taken"),
    [
        (DEFAULT_MODEL, ["main", DEFAULT_REVISION], DEFAULT_REVISION),
        (DEFAULT_MODEL, ["main"], "main"),
        ("some/encoder", ["main", DEFAULT_REVISION], "main"),
    ],
)
def test_the_default_model_is_pinned_where_its_revision_is_served(monkeypatch, model, served, taken):
    for at, revision in enumerate(served):
        export(revision, tokens=TOKENS + at)

    def download(_model, name, revision, **_):
        return Path(revision, Path(name).name).resolve(strict=True)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert Embedder(model).sha256 == Embedder(taken).sha256


def test_external_weights_are_found_in_the_cache_of_hugging_face(monkeypatch):
    """There each file is a link to a blob in another folder."""
    from huggingface_hub import constants, file_download

    expected = Embedder(export("m", weights="model.onnx_data"))
    vectors, commit = expected.embed(["red blue"], silent), "0" * 40
    cached = Path("cache/models--some--encoder")
    write(cached / "refs/main", commit)
    (cached / "snapshots" / commit / "onnx").mkdir(parents=True)
    for name in ("onnx/model.onnx", "onnx/model.onnx_data", "tokenizer.json"):
        data = Path("m", Path(name).name).read_bytes()
        blob = write(cached / "blobs" / hashlib.sha256(data).hexdigest(), data)
        (cached / "snapshots" / commit / name).symlink_to(blob.absolute())
    for module in (constants, file_download):  # Older versions copy the setting on import.
        monkeypatch.setattr(module, "HF_HUB_CACHE", str(Path("cache").absolute()), raising=False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    found = Embedder("some/encoder")
    assert found.sha256 == expected.sha256
    assert found.embed(["red blue"], silent) == pytest.approx(vectors)
