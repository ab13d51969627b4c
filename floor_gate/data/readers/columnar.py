"""Parquet and Arrow."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from floor_gate.base.limits import DECOMPRESSED, ITEMS
from floor_gate.data.readers.table import Request, Table

# Small, because one dictionary entry can stand for a large text in every row.
_BATCH_ROWS = 256


def read_columnar(data: bytes, request: Request) -> Table:
    try:
        return _parquet(data, request) if data.startswith(b"PAR1") else _arrow(data, request)
    except MemoryError:
        raise DECOMPRESSED.error(request.file) from None
    except (pa.ArrowException, OSError, ValueError, OverflowError, KeyError) as error:
        raise request.error(f"cannot read it as Parquet or Arrow ({error}). Save or fetch it again.") from None


def _parquet(data: bytes, request: Request) -> Table:
    file = pq.ParquetFile(pa.BufferReader(data), pre_buffer=False)
    ITEMS.check(file.metadata.num_rows, request.file)
    names = file.schema_arrow.names
    # Sizes are counted as batches arrive. Asking for a damaged column's own metadata aborts the process.
    wanted = [name for name in names if request.wants(name)]

    def without(dropped: Collection[int]) -> bytes:
        sink = pa.BufferOutputStream()
        pq.write_table(_kept(file.read(), dropped), sink)
        return bytes(sink.getvalue())

    batches = file.iter_batches(_BATCH_ROWS, columns=wanted, use_threads=False)
    return Table(request.file, names, *_columns(batches, wanted, request), without, "row")


def _arrow(data: bytes, request: Request) -> Table:
    is_file = data.startswith(b"ARROW1")
    opener, writer = (pa.ipc.open_file, pa.ipc.new_file) if is_file else (pa.ipc.open_stream, pa.ipc.new_stream)
    names = opener(data).schema.names
    places = [at for at, name in enumerate(names) if request.wants(name)]
    reader = opener(data, options=pa.ipc.IpcReadOptions(included_fields=places, use_threads=False))

    def without(dropped: Collection[int]) -> bytes:
        kept, sink = _kept(opener(data).read_all(), dropped), pa.BufferOutputStream()
        with writer(sink, kept.schema) as out:
            out.write_table(kept)
        return bytes(sink.getvalue())

    def batches() -> Iterator[Any]:
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            ITEMS.check(batch.num_rows, request.file)
            batch.validate(full=True)  # Offsets in a damaged file could otherwise crash the process.
            yield from (batch.slice(at, _BATCH_ROWS) for at in range(0, batch.num_rows, _BATCH_ROWS))

    return Table(request.file, names, *_columns(batches(), [names[at] for at in places], request), without, "row")


def _columns(batches: Iterator[Any], wanted: list[str], request: Request) -> tuple[dict[str, list[Any]], range]:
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
            size += column.nbytes
            DECOMPRESSED.check(size, request.file)
            cells = column.to_pylist()
            values += [cell and dict(cell) for cell in cells] if pa.types.is_map(column.type) else cells
    return columns, range(1, rows + 1)


def _kept(table: Any, dropped: Collection[int]) -> Any:
    return table.filter(pa.array([row not in dropped for row in range(table.num_rows)]))
