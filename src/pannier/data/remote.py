"""The ways in for data that stays on a cluster. `pannier.cluster` fills them in when it is imported."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Literal

Origin = Literal["files", "frame"]
READERS: dict[Origin, Callable[..., Any]] = {}


def remote_reader(origin: Origin) -> Callable[..., Any]:
    """The cluster's reader. Someone who brings a client of their own need not have imported it."""
    import_module("pannier.cluster")
    return READERS[origin]
