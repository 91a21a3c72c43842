"""From a path to bytes, and from bytes to UTF-8 text."""

import codecs
import glob
import io
import os
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import polars as pl
from zlib_ng import gzip_ng, zlib_ng
lazy import chardet

from pannier.io.atomic import PathLike, as_path, shown
from pannier.io.formats.folders import fixed_folder, is_bookkeeping, parts_in
from pannier.model.errors import InputError, PannierError
from pannier.model.limits import (
    MAX_FILE_BYTES,
    MAX_LINE_BYTES,
    reporting_memory,
    require_at_most,
    require_memory,
)
from pannier.model.text import cause_of, listed, printable, quoted, read_options

STDIN = "-"
ZIP_MARK = b"PK\x03\x04"
_NO_DATA = r"(?i)/$|^__MACOSX/|(?:^|/)(?:\.|(?:readme|licen[cs]e)(?:\.txt|\.md)?$)"
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1251", "gb18030", "cp932")
_PLAIN_ENCODINGS = ("ascii", "utf-8", "utf-8-sig")
_CHUNK = 64 << 20
_MEMORY_PER_BYTE = 4


def paths_of(pattern: PathLike) -> list[str]:
    """The files that a path or a glob names, in order. A file that exists is never taken for a glob."""
    path = os.fspath(as_path(pattern))
    if re.match(r"[A-Za-z][A-Za-z0-9+]+:/", path) and not os.path.exists(path):
        raise InputError(f"{shown(pattern)}: Only local paths are read. Download the file first.")
    if os.path.isdir(path):
        return parts_in(path) or [path]
    if pattern == STDIN or os.path.exists(path) or not any(magic in path for magic in "*?["):
        return [path]
    if found := sorted(filter(os.path.isfile, glob.glob(path, recursive=True))):
        is_table = any(each.endswith(".parquet") for each in found)
        return [
            each for each in found if not (is_table and is_bookkeeping(each, fixed_folder(path)))
        ] or found
    raise InputError(f"No file matches {shown(pattern)}")


def name_of(path: str) -> str:
    """What messages call a source."""
    return "standard input" if path == STDIN else shown(path)


def suffix_of(path: PathLike) -> str:
    """The suffix in lower case, looking past `.gz`."""
    return os.path.splitext(os.fspath(path).lower().removesuffix(".gz"))[1]


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the name of the file before any complaint about it."""
    try:
        with reporting_memory("this file"):
            yield
    except InputError as error:
        raise type(error)(f"{name}: {error.wording}") from None
    except FileNotFoundError:
        raise InputError(f"{name}: There is no such file") from None
    except IsADirectoryError:
        raise InputError(
            f"{name}: This is a folder with no Parquet files. Name a file, or several as in folder/*.csv"
        ) from None
    except OSError as error:
        raise InputError(f"{name}: {printable(error.strerror or str(error))}") from None


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Whatever a library raises on a damaged file is bad input. Rust panics are not `Exception`s."""
    try:
        yield
    except PannierError, MemoryError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:
        cause = cause_of(error)
        raise InputError(f"This is not a readable {kind} file ({cause})") from error


def load(path: str) -> bytes:
    """The content of a file or of standard input, decompressed."""
    if path == STDIN:
        content = _read_all(getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode()))
    else:
        _require_room(size := os.path.getsize(path))
        with open(path, "rb") as file:
            content = _read_all(file, size)
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return _read_all(gzip_ng.GzipNGFile(fileobj=io.BytesIO(content)))
    except (EOFError, OSError, zlib_ng.error) as error:
        raise InputError(f"The gzip file is damaged or cut short ({printable(str(error))})") from None


def unzipped(content: bytes) -> tuple[bytes, str | None]:
    """The one data file of a zip archive, with its name. Anything else, a workbook too, stays as it is."""
    if not content.startswith(ZIP_MARK):
        return content, None
    with parsing(".xlsx or .zip"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
            return content, None
        names = [name for name in archive.namelist() if not re.search(_NO_DATA, name)]
        if len(names) != 1:
            raise InputError(f"This zip archive holds {listed(names, 5) or 'no data'}. Unzip it first.")
        _require_room(archive.getinfo(names[0]).file_size)
        return _read_all(archive.open(names[0])), names[0]


def _read_all(stream: IO[bytes] | io.BufferedIOBase, expected: int = 0) -> bytes:
    """A stream of unknown size is refused as soon as it passes a limit."""
    chunks: list[bytes] = []
    unbroken = 0
    while chunk := stream.read(max(expected, _CHUNK)):
        chunks.append(chunk)
        _require_room(sum(map(len, chunks)))
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
        require_at_most(unbroken, MAX_LINE_BYTES, "bytes in one line")
    return b"".join(chunks)


def _require_room(size: int) -> None:
    require_at_most(size, MAX_FILE_BYTES, "bytes in one file, after decompression")
    require_memory(size * _MEMORY_PER_BYTE, "reading the file")


def to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str | None]:
    """The text as UTF-8 with no byte-order mark, and the encoding it had if that was another."""

    if encoding is None:
        encoding = chardet.detect(
            content,
            max_bytes=max(len(content), 1),
            include_encodings=_ENCODINGS,
            no_match_encoding=None,
            compat_names=False,
        )["encoding"]
        if encoding is None:
            raise InputError(
                "This is a binary file, not text, Parquet or .xlsx. If it is text after all, "
                f"name its encoding, as in {read_options(encoding='utf-16-le')}."
            )
    try:
        encoding = codecs.lookup(encoding).name
        text = content.decode(encoding)
        if encoding not in _PLAIN_ENCODINGS:
            return text.removeprefix("\ufeff").encode(), encoding
    except LookupError, TypeError:
        raise InputError(f"{quoted(encoding)} is not the name of a text encoding") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line} is not valid {encoding}. "
            f"Name the encoding, as in {read_options(encoding='cp1250')}."
        ) from None
    return content.removeprefix(codecs.BOM_UTF8), None


def as_seen(names: pl.Series) -> pl.Series:
    """One spelling for names that look the same: accents composed, and no-break spaces plain."""
    return (
        names.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)
        if names.dtype == pl.String
        else names
    )


def plain_lines(text: bytes) -> bytes:
    """Text whose every line ends in a line feed, without the NULs and marks that tools leave behind."""
    if b"\r" in text:
        text = text.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in text:
        text = text.replace(b"\0", b"")
    if b"\xef" in text:  # files joined end to end keep their byte-order marks
        text = text.replace(codecs.BOM_UTF8, b"")
    if text.startswith(b"```"):  # copied from a page with its code fence
        text = b"\n" + text.partition(b"\n")[2].rstrip().removesuffix(b"```")
    text = text.removesuffix(b"\x1a")
    return text if text.endswith(b"\n") else text + b"\n"
