"""Parquet and Arrow, in a file or in memory, with their columns as Python values."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from floor_gate.core.errors import RewriteError
from floor_gate.core.limits import DECOMPRESSED, ITEMS
from floor_gate.core.text import quote
from floor_gate.data.readers.table import Edits, Request, Table, loose

_BATCH_ROWS = 256  # Small, because one dictionary entry can stand for a large text in every row.


def _cells_of(column: Any) -> list[Any]:
    """Return a column's values with its maps as dicts, at any depth. Arrow itself gives lists of pairs."""
    cells: list[Any] = column.to_pylist()
    return [_with_dicts(cell, column.type) for cell in cells] if _holds_map(column.type) else cells


def _holds_map(kind: Any) -> bool:
    return pa.types.is_map(kind) or any(_holds_map(kind.field(at).type) for at in range(kind.num_fields))


def _with_dicts(cell: Any, kind: Any) -> Any:
    if not cell or not kind.num_fields:
        return cell
    if pa.types.is_map(kind):
        pairs = [[_with_dicts(key, kind.key_type), _with_dicts(value, kind.item_type)] for key, value in cell]
        # A list or a record can be no key of a dict.
        return dict(pairs) if all(isinstance(key, Hashable) for key, _ in pairs) else pairs
    if pa.types.is_struct(kind):
        return {field.name: _with_dicts(cell[field.name], field.type) for field in kind}
    return [_with_dicts(member, kind.value_type) for member in cell] if hasattr(kind, "value_type") else cell


def class_names_in(schema: Any) -> dict[str, list[str]]:
    """Return the names of each `ClassLabel` column, which Hugging Face keeps in the schema's metadata."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"].items()
    except (TypeError, KeyError, ValueError, AttributeError, RecursionError):  # Any writer may put anything there.
        return {}
    return {
        loose(column): list(map(str, feature["names"]))
        for column, feature in features
        if isinstance(feature, dict) and isinstance(feature.get("names"), list)
    }


def read_columnar(data: bytes, request: Request) -> Table:
    with _refusing_damage(request):
        return _parquet(data, request) if data.startswith(b"PAR1") else _arrow(data, request)


@contextmanager
def _refusing_damage(request: Request) -> Iterator[None]:
    """Turn Arrow's errors into ours. Writing needs this too, since it meets the columns that reading passed over."""
    try:
        yield
    except MemoryError:
        raise DECOMPRESSED.error(request.file) from None
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        if "crypt" in str(error):  # pyarrow has no error class for it.
            problem = "it is a Parquet file with encrypted columns. Save a copy without encryption."
        else:
            problem = f"cannot read it as Parquet or Arrow ({request.detail(error)}). Save or fetch it again."
        raise request.error(problem) from None


def _parquet(data: bytes, request: Request) -> Table:
    file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    ITEMS.check(file.metadata.num_rows, request.file)
    # Sizes are counted as batches arrive. Asking for a damaged column's own metadata aborts the process.
    wanted = [name for name in file.schema_arrow.names if request.wants(name)]

    @_refusing_damage(request)
    def write(edits: Edits) -> bytes:
        sink = pa.BufferOutputStream()
        table = _edited(file.read(), edits, request)
        pq.write_table(table, sink, compression=_compression(file.metadata))
        return bytes(sink.getvalue())

    batches = file.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False)
    return _table(batches, file.schema_arrow, write, request)


def _compression(metadata: Any) -> str:
    """Return a Parquet file's codec, as `write_table` names it. Call it only after all columns have been read."""
    columns = range(metadata.num_columns if metadata.num_row_groups else 0)
    codecs = (str(metadata.row_group(0).column(at).compression) for at in columns)
    codec = next((codec for codec in codecs if codec != "UNCOMPRESSED"), "NONE")
    return codec if codec in ("NONE", "SNAPPY", "GZIP", "BROTLI", "ZSTD") else "LZ4"  # It has several names.


def _arrow(data: bytes, request: Request) -> Table:
    is_file = data.startswith(b"ARROW1")
    opener, writer = (pa.ipc.open_file, pa.ipc.new_file) if is_file else (pa.ipc.open_stream, pa.ipc.new_stream)
    schema = opener(data).schema
    places = [at for at, name in enumerate(schema.names) if request.wants(name)]
    reader = opener(data, options=pa.ipc.IpcReadOptions(included_fields=places, use_threads=False))

    @_refusing_damage(request)
    def write(edits: Edits) -> bytes:
        kept, sink = _edited(opener(data).read_all(), edits, request), pa.BufferOutputStream()
        with writer(sink, kept.schema) as out:
            out.write_table(kept)
        return bytes(sink.getvalue())

    def batches() -> Iterator[Any]:
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            ITEMS.check(batch.num_rows, request.file)
            batch.validate(full=True)  # Offsets in a damaged file could otherwise crash the process.
            yield from (batch.slice(at, _BATCH_ROWS) for at in range(0, batch.num_rows, _BATCH_ROWS))

    return _table(batches(), schema, write, request)


def _table(batches: Iterator[Any], schema: Any, write: Callable[[Edits], bytes], request: Request) -> Table:
    wanted = [name for name in schema.names if request.wants(name)]
    columns: dict[str, list[Any]] = {name: [] for name in wanted}
    if len(columns) < len(wanted):
        raise request.error("two of its columns have one name. Rename one.")
    rows = size = 0
    for batch in batches:
        rows += batch.num_rows
        ITEMS.check(rows, request.file)
        for name, values in columns.items():
            column = batch.column(name)
            if pa.types.is_dictionary(column.type):
                column = column.dictionary_decode()
            size += _size(column)
            DECOMPRESSED.check(size, request.file)
            values += _cells_of(column)
    lines = range(1, rows + 1)
    return Table(request.file, schema.names, columns, lines, write, "row", class_names=class_names_in(schema))


def _size(column: Any) -> int:
    try:
        return int(column.nbytes)
    except pa.ArrowTypeError:  # Only recent versions of pyarrow can measure a `string_view`.
        return len(str(_cells_of(column)))


def _edited(table: Any, edits: Edits, request: Request) -> Any:
    table.validate(full=True)
    rows = edits.rows(table.num_rows)
    if edits.dropped or edits.added:
        # Slices are joined, since `take` and `filter` lack types such as `string_view`.
        edges = itertools.pairwise([-1, *sorted(edits.dropped), table.num_rows])
        kept = [table.slice(after + 1, until - after - 1) for after, until in edges if until > after + 1]
        copies = [table.slice(row, 1) for row, _ in edits.added]
        table = pa.concat_tables(kept + copies or [table.slice(0, 0)]).combine_chunks()
    for name in {name for _, cells in rows for name in cells}:
        field = table.schema.field(name)
        values = [cells.get(name, old) for (_, cells), old in zip(rows, _cells_of(table.column(name)), strict=True)]
        try:
            column = pa.array(values, field.type)
        except (pa.ArrowException, OverflowError):
            column = None
        if column is None or column.type != field.type:
            raise RewriteError(
                f"{request.file}: the type of column {quote(name)} cannot hold its new values. "
                "Save the file as JSON Lines."
            )
        table = table.set_column(table.schema.get_field_index(name), field, column)
    return table
