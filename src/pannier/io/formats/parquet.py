"""A Parquet file as a table."""

import io
import threading
from collections.abc import Sequence

import polars as pl

from pannier.ingest.table import Table
from pannier.io.source import parsing
from pannier.model.limits import require_memory

PARQUET_MARK = b"PAR1"
_BYTES_PER_VALUE = 8


def parquet_table(
    source: str | bytes, run: slice | None = None, partition: pl.DataFrame | None = None
) -> Table:
    """Only the columns that are asked for are read, and of the rows only `run` if it is given."""
    before = 0 if run is None else run.start
    with parsing("Parquet"):
        scan = pl.scan_parquet(
            source if isinstance(source, str) else io.BytesIO(source), glob=False, hive_partitioning=False
        )
        scan = scan if run is None else scan.slice(before, run.stop - before)
        if partition is not None:
            scan = scan.with_columns(
                pl.lit(column[0], column.dtype).alias(column.name) for column in partition
            )
        names, height = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    loaded: dict[int, pl.Series] = {}
    lock = threading.Lock()  # the blocks of a matrix are fetched on several threads

    def collected(positions: Sequence[int], rows: int) -> list[pl.Series]:
        with parsing("Parquet"):
            return scan.select(pl.nth(list(positions))).head(rows).collect().get_columns()

    def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
        if not loaded and rows.start == 0 and rows.stop < min(height, 1000):
            return collected(positions, rows.stop)
        with lock:
            if missing := [position for position in positions if position not in loaded]:
                require_memory(height * len(missing) * _BYTES_PER_VALUE, "reading the file")
                loaded.update(zip(missing, collected(missing, height), strict=True))
        return [loaded[position].slice(rows.start, rows.stop - rows.start) for position in positions]

    return Table(names, height, fetch, lambda row: f"row {before + row + 1}")
