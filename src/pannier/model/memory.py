"""Refuse what will not fit, before the operating system ends the process."""

from contextlib import suppress
from pathlib import Path

from pannier.model.errors import LimitExceeded

_ALWAYS_FITS = 1 << 27
_CONTROL_GROUP = Path("/sys/fs/cgroup")


def available_memory() -> int:
    """Bytes that the machine, and the container if there is one, can still give."""
    import psutil

    available: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no control group, or one whose limit reads "max"
        limit = int((_CONTROL_GROUP / "memory.max").read_text())
        available = min(available, limit - psutil.Process().memory_info().rss)
    return available


def require_memory(size_in_bytes: float, what: str) -> None:
    """Raise `LimitExceeded` unless `what`, the subject of a sentence, has room."""
    if size_in_bytes > _ALWAYS_FITS and size_in_bytes > (available := available_memory()):
        raise LimitExceeded(
            f"{what} needs about {size_in_bytes / 1e9:,.1f} GB of memory, and {available / 1e9:,.1f} GB are free"
        )
