"""Parquet, Arrow, pandas and Hugging Face's `datasets`."""

import base64
import io
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow.parquet import encryption

from floor_gate import FloorGateError
from floor_gate.data.load import parse
from floor_gate.data.writing.subsets import subset_source
from tests.support import FLOOR_GATE, PAIRS, process, split_of, write
from tests.support.formats import FORMATS
from tests.support.shapes import source_of

ROWS = [{"right": "oak", "wrong": "elm", "label": 0}, {"right": "tin", "wrong": "zinc", "label": 1}]
ROWS.append({"right": "red", "wrong": "teal", "label": 2})
TEXTS = ["oak", "elm", "tin", "zinc", "red", "teal"]


def parquet(table, **options):
    sink = io.BytesIO()
    pq.write_table(table, sink, **options)
    return sink.getvalue()


def arrow_file(table):
    sink = io.BytesIO()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


@pytest.fixture(scope="module")
def dataset():
    import datasets

    features = {"right": datasets.Value("string"), "wrong": datasets.Value("string")}
    features["label"] = datasets.ClassLabel(names=["true", "neutral", "false"])
    return datasets.Dataset.from_list(ROWS, features=datasets.Features(features))


@pytest.mark.parametrize(
    "form",
    [
        lambda dataset: dataset,
        lambda dataset: dataset.with_format(columns=["label"]),
        lambda dataset: dataset.with_format("numpy", columns=["right"]),
        lambda dataset: dataset.with_format("pandas"),
        lambda dataset: dataset.rename_column("right", "r").with_transform(lambda rows: rows | {"right": rows["r"]}),
        lambda dataset: dataset.select([2, 1, 0]).select([2, 1, 0]),
        lambda dataset: dataset.to_iterable_dataset(),
        lambda dataset: dataset.to_iterable_dataset().map(lambda row: {"more": 1}),
    ],
)
def test_every_form_of_a_dataset(dataset, form):
    assert split_of(form(dataset), right="right", wrong="wrong").texts == TEXTS


def test_labels_may_be_given_by_their_class_names(dataset):
    dataset.to_parquet("d.parquet")
    for data in (dataset, "d.parquet", pq.read_table("d.parquet")):
        split = split_of(data, text="right", label="label", label_1="True", ignore="neutral")
        assert (split.texts, split.labels.tolist(), split.classes) == (["oak", "red"], [1, 0], ("false", "true"))
    assert split_of(dataset, right="right", wrong="wrong", where={"label": "neutral"}).texts == ["tin", "zinc"]


def test_a_class_label_as_the_key_counts_from_0(dataset):
    rows = dataset.select([1])
    assert split_of(rows, choices=["right", "wrong"], key="label").labels.tolist() == [1, 0]
    with pytest.raises(FloorGateError, match="from 0 or from 1"):
        split_of(rows.to_list(), choices=["right", "wrong"], key="label")


def test_maps_are_read_at_any_depth_and_in_memory():
    kind = pa.struct({"scores": pa.map_(pa.string(), pa.int8())})
    table = pa.table({"m": pa.array([{"scores": {"oak": 0, "elm": 1}}], kind)})
    for data in (write("d.parquet", parquet(table)), table, table.to_pandas()):
        split = split_of(data, choices="m.scores")
        assert (split.texts, split.labels.tolist()) == (["oak", "elm"], [1, 0])


@pytest.mark.parametrize(
    ("keys", "save"),
    [
        (pa.array([{"text": "oak"}]), parquet),
        (pa.array([["oak"]]), parquet),
        (pa.array([{}], pa.struct([])), arrow_file),
        (pa.DictionaryArray.from_arrays([0], pa.array([["oak"]])), arrow_file),
        (pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((1, 2))), arrow_file),
    ],
)
def test_a_map_whose_keys_are_not_plain_values_is_refused_only_as_the_options(keys, save):
    maps = pa.MapArray.from_arrays([0, 1], keys, [1])
    table = pa.table({"m": pa.StructArray.from_arrays([maps, ["oak"], ["elm"]], ["scores", "right", "wrong"])})
    for data in (write("d", save(table)), table):
        assert split_of(data, right="m.right", wrong="m.wrong").texts == ["oak", "elm"]
        with pytest.raises(FloorGateError, match="scores"):
            split_of(data, choices="m.scores")


def test_lists_of_string_views_are_read():
    options = pa.array([[row["right"], row["wrong"]] for row in ROWS], pa.large_list(pa.string_view()))
    file = write("d.arrow", arrow_file(pa.table({"options": options, "key": ["A", "B", "A"]})))
    assert split_of(file, choices="options", key="key").texts == TEXTS


def test_a_subset_of_string_views_keeps_their_type():
    table = pa.table({name: pa.array([row[name] for row in ROWS], pa.string_view()) for name in ("right", "wrong")})
    subset = subset_source(parse(source_of(arrow_file(table), right="right", wrong="wrong")), {1}, Path("out"))
    kept = pa.ipc.open_file(subset.shards[0].data).read_all()
    assert (kept.schema, kept["right"].to_pylist()) == (table.schema, ["oak", "red"])


@pytest.mark.parametrize("plaintext_footer", [False, True])
def test_an_encrypted_file_is_called_that(plaintext_footer):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, _):
            return base64.b64encode(key)

    settings = encryption.EncryptionConfiguration("f", column_keys={"c": ["right"]}, plaintext_footer=plaintext_footer)
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    path = write("d.parquet", parquet(pa.Table.from_pylist(ROWS), encryption_properties=properties))
    with pytest.raises(FloorGateError, match="without encryption"):
        split_of(path, right="right", wrong="wrong")


def test_a_damaged_footer_does_not_abort_the_process():
    """The footer gives a column of texts the type BOOLEAN. Asking pyarrow for that column's metadata aborts."""
    data = FORMATS["parquet"](ROWS)
    damaged = data.replace(b"\x15\x0c%\x02\x18\x05wrong", b"\x15\x00%\x02\x18\x05wrong")
    assert damaged != data
    done = process(*FLOOR_GATE, "certify", write("d.parquet", damaged), *PAIRS)
    assert (done.code, "d.parquet: cannot read it as Parquet" in done.err) == (2, True)


def test_times_in_nanoseconds_keep_every_digit():
    counts, zoned = [1_234_567_891, 2_000_000_000, None], pa.timestamp("ns", "+01:00")
    others = {
        "at": pa.array(counts, pa.timestamp("ns")),
        "meta": pa.array([{"at": [count]} for count in counts], pa.struct({"at": pa.list_(zoned)})),
        "took": pa.array([[("all", count)] for count in counts], pa.map_(pa.string(), pa.duration("ns"))),
        "time": pa.array(counts, pa.time64("ns")),
    }
    write("d.parquet", parquet(pa.table({"right": TEXTS[::2], "wrong": TEXTS[1::2], **others})))
    expected = [
        ["1970-01-01 00:00:01.234567891", "1970-01-01 00:00:02", "(blank)"],
        ["1970-01-01 01:00:01.234567891+01:00", "1970-01-01 01:00:02+01:00", "(blank)"],
    ]
    assert [split_of("d.parquet", stratum=name).strata[::2] for name in ("at", "meta.at.0")] == expected


def test_a_struct_in_memory_with_two_fields_of_one_name_is_refused():
    doubled = pa.StructArray.from_arrays([pa.array(["a"]), pa.array(["b"])], names=["x", "x"])
    with pytest.raises(FloorGateError, match='column "right" cannot be read'):
        split_of(pa.table({"right": doubled, "wrong": ["c"]}), right="right.x", wrong="wrong")
