"""Write results to files, and read them back."""

import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO

import polars as pl

from pannier.ingest.table import one_or_several
from pannier.io.atomic import PathLike, as_path, check_writable, replacing, shown
from pannier.io.results.text import read_delimited, read_json_lines, write_delimited, write_json_lines
from pannier.io.results.workbook import read_workbook, write_workbook
from pannier.io.source import STDIN, load, name_of, naming, parsing, paths_of, suffix_of
from pannier.model.errors import InputError
from pannier.model.text import require_frame

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".xlsx")


def check_output(
    path: PathLike, inputs: PathLike | Iterable[PathLike] = (), suffixes: Iterable[str] = SUFFIXES
) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is one of the `inputs`."""
    target = check_writable(path)
    if any(_names_file(source, target) for source in one_or_several(inputs)):
        raise InputError(f"Cannot write {shown(path)}: it is the input file, which would be lost")
    _require_suffix(as_path(path).suffix.lower(), path, suffixes)


def _names_file(source: PathLike, target: Path) -> bool:
    try:
        found = [os.fstat(0) if each == STDIN else os.stat(each) for each in paths_of(source)]
        return any(os.path.samestat(target.stat(), status) for status in found)
    except OSError, InputError:  # a missing input is reported when it is read
        return False


def _require_suffix(suffix: str, path: PathLike, suffixes: Iterable[str] = SUFFIXES) -> None:
    if suffix not in (suffixes := list(suffixes)):
        raise InputError(
            f"The format of {shown(path)} is not known: its name must end in one of {', '.join(suffixes)}"
        )


def write(result: pl.DataFrame, path: PathLike) -> None:
    """Write a result as `.csv`, `.tsv`, `.jsonl`, `.parquet` or `.xlsx`, whole or not at all.

    >>> import pathlib, tempfile
    >>> result = pl.DataFrame({"itemset": [["milk", "tea"]], "count": [2], "support": [0.5]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(result, path := pathlib.Path(folder, "itemsets.csv"))
    ...     print(path.read_text(), end="")
    itemset,count,support
    milk AND tea,2,0.5
    """
    require_frame(result)
    check_output(path)
    if not result.width:
        raise InputError("The frame has no columns to write")
    suffix = as_path(path).suffix.lower()
    with replacing(path) as temporary:
        if suffix == ".xlsx":
            write_workbook(result, temporary)
            return
        with temporary.open("wb") as stream:
            if suffix == ".parquet":
                _write_parquet(result, stream)
            elif suffix == ".jsonl":
                write_json_lines(result, stream)
            else:
                write_delimited(result, stream, "," if suffix == ".csv" else "\t", for_excel=True)


def _write_parquet(result: pl.DataFrame, stream: IO[bytes]) -> None:
    try:
        result.write_parquet(stream)
    except pl.exceptions.ComputeError as error:  # also how Polars reports a full disk
        raise OSError(str(error).partition("\n")[0]) from error


def write_csv(result: pl.DataFrame, stream: IO[bytes]) -> None:
    """Write a result to a pipe: the CSV of `write`, without a byte-order mark."""
    require_frame(result)
    write_delimited(result, stream, ",", for_excel=False)


def read_result(path: PathLike) -> pl.DataFrame:
    """Read back what `write` wrote. "-" is CSV on standard input.

    >>> import pathlib, tempfile
    >>> result = pl.DataFrame({"itemset": [["a OR b", "=1+1"]], "count": [2], "support": [0.5]})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(result, path := pathlib.Path(folder, "itemsets.xlsx"))
    ...     read_result(path).equals(result)
    True
    """
    source = os.fspath(as_path(path))
    suffix = ".csv" if source == STDIN else suffix_of(source)
    _require_suffix(suffix, path)
    with naming(name_of(source)):
        content = load(source)
        if not content or content.isspace():
            raise InputError("The file is empty")
        with parsing(f"{suffix} result"):
            if suffix == ".parquet":
                return pl.read_parquet(io.BytesIO(content))
            if suffix == ".xlsx":
                return read_workbook(content)
            return read_json_lines(content) if suffix == ".jsonl" else read_delimited(content)
