"""Reading a Parquet file as a table."""

import math
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.parquet
from pyarrow import types

from robust_icl_tui.errors import InputError
from robust_icl_tui.files.decoding import check_size, decode, parsing
from robust_icl_tui.files.formats.cell_values import as_text
from robust_icl_tui.files.formats.grid import Header, build_table, check_shape
from robust_icl_tui.files.formats.json_rows import as_cell
from robust_icl_tui.files.table import Row, Table

_BATCH = 256


def read_parquet(path: Path, content: bytes, encoding: str | None) -> Table:
    with parsing(f"{path} is damaged or is not a Parquet file. Export it again."):
        file = pyarrow.parquet.ParquetFile(
            pyarrow.BufferReader(content), coerce_int96_timestamp_unit="us"
        )
        check_shape(path, file.metadata.num_rows, file.metadata.num_columns)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        check_size(path, sum(group.total_byte_size for group in groups), "unpacks to")
        batches, size = [], 0
        for batch in file.iter_batches(_BATCH, use_threads=False):
            size += _unpacked_size(batch)  # the sizes on record count a repeated text only once
            check_size(path, size, "unpacks to over")
            batches.append(batch)
        rows = [
            [_cell(path, value, encoding) for value in row]
            for batch in batches
            for row in zip(*map(_values, batch.columns), strict=True)
        ]
    schema = file.schema_arrow
    numbers = tuple(field.name for field in schema if types.is_integer(field.type))
    table = build_table(path, Header(0, schema.names, (0, 0)), enumerate(rows, 1))
    return Table(path, table.columns, [Row(row.line, row.cells, numbers) for row in table.rows])


def _unpacked_size(batch: pyarrow.RecordBatch) -> int:
    return sum(
        (column.dictionary_decode() if types.is_dictionary(column.type) else column).nbytes
        for column in batch.columns
    )


def _values(column: Any) -> Any:
    if types.is_float32(column.type):  # or 0.1 would be 0.10000000149
        column = column.cast(pyarrow.string()).cast(pyarrow.float64())
    plain = _in_microseconds(column.type)
    return (column if plain == column.type else column.cast(plain, safe=False)).to_pylist()


def _in_microseconds(kind: Any) -> Any:
    """pandas writes nanoseconds, which Python's own times cannot hold."""
    if types.is_timestamp(kind):
        return pyarrow.timestamp("us", kind.tz)
    if types.is_time64(kind) or types.is_duration(kind):
        return pyarrow.time64("us") if types.is_time64(kind) else pyarrow.duration("us")
    if types.is_list(kind):
        return pyarrow.list_(kind.value_field.with_type(_in_microseconds(kind.value_type)))
    if types.is_struct(kind):
        return pyarrow.struct([field.with_type(_in_microseconds(field.type)) for field in kind])
    return kind


def _cell(path: Path, value: object, encoding: str | None) -> str:
    match value:
        case bytes():
            try:
                return decode(path, value, encoding or "utf-8")[0]
            except InputError:
                return ""  # an image or a hash, in a column that nobody reads
        case float() if not math.isfinite(value):
            return ""
        case list() | dict():
            return as_cell(value)
    return as_text(value)
