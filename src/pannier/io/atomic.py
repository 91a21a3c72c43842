"""Write a file whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pannier.model.errors import InputError
from pannier.model.text import printable

PathLike = str | os.PathLike[str]


def as_path(path: object) -> Path:
    """A user's path, with `~` expanded."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"Expected the path of a file, not {printable(repr(path)[:80])}")
    return Path(os.path.expanduser(path))


def shown(path: PathLike) -> str:
    """A path for a message."""
    return printable(os.fspath(path))


def check_writable(path: PathLike) -> Path:
    """The file that writing to `path` would replace, if it can be written."""
    target = Path(os.path.realpath(as_path(path)))
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {shown(path)}: the folder {shown(Path(path).parent)} does not exist")
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(
            f"Cannot write {shown(path)}: it is {'a folder' if target.is_dir() else 'not a file'}"
        )
    if not os.access(target.parent, os.W_OK) or (os.path.exists(target) and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {shown(path)}: permission denied")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` if the block ends well.

    After an error or an interrupt there is no partial file, and an older file is intact.
    """
    target = check_writable(path)
    temporary = target.with_name(f".pannier-{os.urandom(6).hex()}{Path(path).suffix}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        os.replace(temporary, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {shown(path)}: {printable(error.strerror or str(error))}") from error
    finally:
        try:
            _discard(temporary)
        except KeyboardInterrupt:  # Polars raises one of its own for Ctrl-C, and then Python's arrives
            _discard(temporary)
            raise


def _discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
