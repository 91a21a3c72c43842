"""How much pannier takes in, and whether it fits in memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pannier.model.errors import InputError, LimitExceeded

MAX_ENTRIES = 2**31 - 1
MAX_TRANSACTION_SIZE = 10_000_000
MAX_LINE_BYTES = 256 << 20
MAX_FILE_BYTES = 4_000_000_000
"""Of text in one file, after decompression. Positions in it fit 32 bits."""

_NOT_WORTH_ASKING = 64 << 20
_CGROUP = Path("/sys/fs/cgroup")


class InputTooLarge(LimitExceeded, InputError):
    """Input past a stated limit, or beyond the memory that is free."""


def require_at_most(size: int, limit: int, what: str) -> None:
    """Refuse a `size` past its limit. `what` reads like "bytes in one line"."""
    if size > limit:
        raise InputTooLarge(f"There are more than {limit:,} {what}, which is the most that pannier reads")


def require_memory(needed: int, what: str) -> None:
    """Refuse now what the system would kill the process for later."""
    if needed > _NOT_WORTH_ASKING and needed > (free := free_memory()):
        raise InputTooLarge(
            f"Not enough memory: {what} needs at least {needed / 1e9:.1f} GB, "
            f"and {free / 1e9:.1f} GB is free. Use a part of the data, or a larger machine."
        )


@contextmanager
def reporting_memory(what: str) -> Iterator[None]:
    """Explain an allocation that failed in spite of the estimates."""
    try:
        yield
    except MemoryError:
        raise InputTooLarge(f"Not enough memory for {what}") from None


def free_memory() -> int:
    """The bytes that this process can still take: the machine, its container and its ulimit all count."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    free = [psutil.virtual_memory().available]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            free.append(int((_CGROUP / name).read_text()) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(cap - used.vms)
    return max(int(min(free)), 0)
