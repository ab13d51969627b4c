"""A writer for each file format, from rows that are dicts."""

import bz2
import csv
import gzip
import io
import json
import lzma

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def _spelt(rows):
    return [
        [json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell for cell in row.values()]
        for row in rows
    ]


def delimited(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([list(rows[0]), *_spelt(rows)])
    return text.getvalue().encode()


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def parquet(rows):
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), sink)
    return sink.getvalue()


def arrow(rows, opener=pa.ipc.new_file):
    table, sink = pa.Table.from_pylist(rows), io.BytesIO()
    with opener(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def xlsx(rows):
    book, sink = openpyxl.Workbook(), io.BytesIO()
    for row in [list(rows[0]), *_spelt(rows)]:
        book.active.append(row)
    book.save(sink)
    return sink.getvalue()


FORMATS = {
    "csv": delimited,
    "tsv": lambda rows: delimited(rows, "\t"),
    "json": lambda rows: json.dumps(rows, indent=1).encode(),
    "nested.json": lambda rows: json.dumps({"version": 1, "data": {"rows": rows}}).encode(),
    "keyed.json": lambda rows: json.dumps({f"id{at}": row for at, row in enumerate(rows)}).encode(),
    "columns.json": lambda rows: json.dumps({name: [row[name] for row in rows] for name in rows[0]}).encode(),
    "jsonl": json_lines,
    "jsonl.gz": lambda rows: gzip.compress(json_lines(rows)),
    "csv.bz2": lambda rows: bz2.compress(delimited(rows)),
    "jsonl.xz": lambda rows: lzma.compress(json_lines(rows), preset=0),
    "jsonl.zst": lambda rows: bytes(pa.compress(json_lines(rows), "zstd")),
    "parquet": parquet,
    "arrow": arrow,
    "stream.arrow": lambda rows: arrow(rows, pa.ipc.new_stream),
    "xlsx": xlsx,
}
