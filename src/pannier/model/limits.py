"""How much pannier takes in, and whether it fits in memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from pannier.model import memory
from pannier.model.blocks import require_live_threads
from pannier.model.errors import InputError, LimitExceeded

MAX_ENTRIES = 2**31 - 1
MAX_TRANSACTIONS = 2**31 - 1
MAX_TRANSACTION_SIZE = 10_000_000
MAX_LINE_BYTES = 256 << 20
MAX_FILE_BYTES = 4_000_000_000
"""Of text in one file, after decompression. Positions in it fit 32 bits."""


class InputTooLarge(LimitExceeded, InputError):
    """Input past a stated limit, or beyond the memory that is free."""


def require_at_most(size: int, limit: int, what: str) -> None:
    """Refuse a `size` past its limit. `what` reads like "bytes in one line"."""
    if size > limit:
        raise InputTooLarge(f"There are more than {limit:,} {what}, which is the most that pannier reads")


def require_memory(needed: int, what: str) -> None:
    """Refuse now what the system would kill the process for later."""
    memory.require_memory(needed, what, "Use a part of the data", InputTooLarge)


@contextmanager
def reporting_memory(what: str) -> Iterator[None]:
    """Around all taking in of data. Explains an allocation that failed in spite of the estimates."""
    require_live_threads()
    try:
        yield
    except MemoryError:
        raise InputTooLarge(f"Not enough memory for {what}") from None
