"""The command that describes this installation."""

import os
import platform
lazy from importlib import metadata

import click

import pannier
from pannier.cli.command import command
from pannier.cli.options import option
from pannier.model.errors import PannierError
lazy from pannier.execution.job import Job
lazy from pannier.kernels.runtime.build import compile_all, count_at_hand, count_signatures
lazy from pannier.kernels.runtime.cache import writable_folder
lazy from pannier.kernels.runtime.shipped import choose, processor
lazy from pannier.model.blocks import usable_cores
lazy from pannier.model.memory import free_memory
lazy from pannier.model.text import printable

_LIBRARIES = ("numba", "llvmlite", "numpy", "polars")


@command([], {"Options": [option("compile"), option("progress")]}, "pannier doctor --compile")
def doctor(compile: bool, progress: bool | None) -> None:
    """Which compiled kernels are in use, and why.

    Also the versions, cores and memory that pannier sees.
    """
    if compile:
        _compile(progress)
    folder, reason = choose()
    (shipped, cached), total = count_at_hand(), count_signatures()
    facts = {
        "pannier": f"{pannier.__version__}, in {os.path.dirname(pannier.__file__)}",
        "Python": f"{platform.python_version()}, on {platform.system()} {platform.machine()}",
        "libraries": ", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES),
        "processor": processor(),
        "cores": usable_cores(),
        "free memory": f"{free_memory() / 1e9:,.1f} GB",
        "shipped kernels": f"level {folder.name}: {reason}" if folder else f"not in use: {reason}",
        "cache": writable_folder() or "no folder can be written. Name one in NUMBA_CACHE_DIR",
        "kernels": f"{shipped} shipped, {cached} in the cache, {total - shipped - cached} not compiled yet",
    }
    if not total:
        facts["kernels"] = "none: NUMBA_DISABLE_JIT runs them as plain Python, which is very slow"
    for name, fact in facts.items():
        click.echo(printable(f"{name:<17}{fact}"))


def _compile(progress: bool | None) -> None:
    if sum(count_at_hand()) == (total := count_signatures()):
        return
    if writable_folder() is None:
        raise PannierError("No folder can hold the compiled kernels. Name one in NUMBA_CACHE_DIR.")
    with Job(progress=progress) as job:
        try:
            compile_all(usable_cores(), lambda done: job.progress.show("Compiling", done, total))
        except RuntimeError as error:
            raise PannierError(f"The kernels could not all be compiled: {error}") from None
