"""Refuse what will not fit, before the operating system ends the process."""

from contextlib import suppress
from pathlib import Path

from pannier.model.errors import LimitExceeded

_NOT_WORTH_ASKING = 64 << 20
_CGROUP = Path("/sys/fs/cgroup")


def require_memory(
    needed: float, what: str, advice: str = "Raise the threshold", error: type[LimitExceeded] = LimitExceeded
) -> None:
    """Raise `error` unless `what`, the subject of a sentence, has room for so many bytes."""
    if needed > _NOT_WORTH_ASKING and needed > (free := free_memory()):
        raise error(
            f"Not enough memory: {what} needs at least {needed / 1e9:,.1f} GB, "
            f"and {free / 1e9:,.1f} GB is free. {advice}, or use a larger machine."
        )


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
