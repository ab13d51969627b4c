"""Faults that the fuzzer found."""

import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from floor_gate import FloorGateError
from floor_gate.data.load import read_split
from tests.support.formats import FORMATS
from tests.support.rewriting import rewritten_source
from tests.support.shapes import source_of

ROWS = [{"right": "oak", "wrong": "elm", "note": "first"}, {"right": "tin", "wrong": "zinc", "note": "second"}]


def parquet_with_a_bad_page():
    sink = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(ROWS), sink, compression="none")
    return sink.getvalue().replace(b"\x05\0\0\0first", b"\xff\0\0\0first", 1)


def arrow_with_a_bad_offset():
    return FORMATS["arrow"](ROWS).replace(b"\x05\0\0\0\x0b\0\0\0", b"\x05\0\0\x7f\x0b\0\0\0")


def workbook_with_a_bad_checksum():
    data = FORMATS["xlsx"](ROWS)
    checksum = zipfile.ZipFile(io.BytesIO(data)).getinfo("docProps/app.xml").CRC
    return data.replace(checksum.to_bytes(4, "little"), bytes(4))


@pytest.mark.parametrize("damaged", [parquet_with_a_bad_page, arrow_with_a_bad_offset, workbook_with_a_bad_checksum])
def test_damage_in_a_part_that_is_not_read_is_refused_when_a_copy_is_written(damaged):
    source = source_of(damaged(), right="right", wrong="wrong")
    split = read_split(source)
    assert split.texts == ["oak", "elm", "tin", "zinc"]
    with pytest.raises(FloorGateError, match="^f: cannot read it as"):
        rewritten_source(source, split, {0: "ash"}, {})
