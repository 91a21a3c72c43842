"""Refuse what will not fit, before the operating system ends the process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

lazy import psutil

from pannier.model.errors import LimitExceeded

_NOT_WORTH_ASKING = 64 << 20
_UNLIMITED = 1 << 60
_CGROUP, _MEMBERSHIPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# By controller, for versions 2 and 1: the limit, the use, and the part of that which is only cached files.
_ACCOUNTS = {
    "": ("memory.max", "memory.current", "file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache"),
}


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

    process = psutil.Process()
    free = [psutil.virtual_memory().available, *_room_in_cgroups()]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(cap - process.memory_info().vms)
    return max(int(min(free)), 0)


def _room_in_cgroups() -> Iterator[int]:
    """What is left in this process's control group and in each above it, where Slurm and systemd set limits.

    psutil knows nothing of them, and Dask and joblib read only the root.
    """
    memberships = _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else []
    for _, controller, own in (line.split(":", 2) for line in memberships):
        for group in (Path(own), *Path(own).parents) if controller in _ACCOUNTS else ():
            (limit, use, cached), folder = (
                _ACCOUNTS[controller],
                _CGROUP / controller / group.relative_to("/"),
            )
            with suppress(OSError, ValueError, KeyError):  # no such group in this mount, or no limit
                if (most := int((folder / limit).read_text())) > _UNLIMITED:
                    continue
                statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                held = int((folder / use).read_text()) - int(statistics[cached])
                yield most - held
