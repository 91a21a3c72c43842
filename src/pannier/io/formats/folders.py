"""A folder of Parquet files, as Spark and Hive write a table."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from pannier.ingest.attributes import typed
from pannier.io.atomic import shown
from pannier.model.errors import InputError

_NULL = "__HIVE_DEFAULT_PARTITION__"


def is_bookkeeping(path: str, folder: str) -> bool:
    """Whether Spark would pass over it, as it does `_SUCCESS`, `_temporary/` and `.part.crc`."""
    return any(
        part.startswith((".", "_")) and "=" not in part for part in Path(path).relative_to(folder).parts
    )


def parts_in(folder: str) -> list[str]:
    """The files of the table, in order."""
    if any(os.path.isdir(os.path.join(folder, log)) for log in ("_delta_log", ".hoodie")):
        raise InputError(
            f"{shown(folder)}: This table keeps deleted rows in its files. Export it as plain Parquet."
        )
    parts = [str(path) for path in Path(folder).rglob("*.parquet") if path.is_file()]
    return sorted(part for part in parts if not is_bookkeeping(part, folder))


def fixed_folder(pattern: str) -> str:
    """The folder itself, or the one in which a glob begins to vary."""
    return pattern if os.path.isdir(pattern) else os.path.dirname(re.split(r"[*?\[]", pattern)[0])


def partitions_of(paths: list[str], folder: str) -> dict[str, pl.DataFrame]:
    """By absolute path: the values in the names of the folders between `folder` and a Parquet file."""
    pairs = [
        [part.split("=", 1) for part in Path(path).relative_to(folder).parts[:-1] if "=" in part]
        for path in paths
    ]
    rows = [
        {unquote(name): None if value == _NULL else unquote(value) for name, value in each} for each in pairs
    ]
    if not any(rows) or not all(path.lower().endswith(".parquet") for path in paths):
        return {}
    values = pl.DataFrame(
        [
            typed(column).alias(column.name)
            for column in pl.DataFrame(rows, infer_schema_length=None).cast(pl.String)
        ]
    )
    return {os.path.abspath(path): values[row] for row, path in enumerate(paths)}
