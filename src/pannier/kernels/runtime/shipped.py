"""The kernels that were compiled when the package was built: a folder for each level of processor."""

import json
import platform
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding
import numba
from numba.core import codegen

from pannier.kernels.runtime.intrinsics import has_fast_extract

SHIPPED = Path(__file__).parents[1] / "shipped"
MANIFEST, FAILURE = "level.json", "failure.txt"


class Needs(NamedTuple):
    """What a folder's kernels need."""

    software: str
    features: list[str]
    """Of the processor, as LLVM names them."""
    extracts: bool
    """Whether they use `pext`."""


class Selection(NamedTuple):
    """The folder that is in use, if any, and why."""

    folder: Path | None
    reason: str


def software() -> str:
    """The versions that machine code depends on."""
    python = "{}.{}".format(*sys.version_info) + getattr(sys, "abiflags", "")
    system = f"{platform.machine()} {sys.platform}"
    return f"Python {python}, Numba {numba.__version__}, llvmlite {llvmlite.__version__}, {system}"


def host_features() -> list[str]:
    """What this processor can do."""
    return [feature[1:] for feature in codegen.get_host_cpu_features().split(",") if feature.startswith("+")]


def processor() -> str:
    """Its name, and those of its features that matter most."""
    notable = [
        each for each in host_features() if each in ("avx2", "bmi2", "avx512f", "avx512vpopcntdq", "neon")
    ]
    return ", ".join([llvmlite.binding.get_host_cpu_name(), *notable])


@cache
def choose() -> Selection:
    """The most demanding level that this processor meets."""
    levels = {}
    for manifest in sorted(SHIPPED.glob(f"*/{MANIFEST}")):
        with suppress(OSError, ValueError, TypeError):
            levels[manifest.parent] = Needs(**json.loads(manifest.read_bytes()))
    if not levels:
        with suppress(OSError):
            return Selection(
                None, f"they could not be built on installing ({(SHIPPED / FAILURE).read_text('utf-8')})"
            )
        return Selection(None, "this copy has none, as in an editable install")
    if numba.config.CPU_NAME or numba.config.CPU_FEATURES is not None:
        return Selection(None, "NUMBA_CPU_NAME or NUMBA_CPU_FEATURES asks for another processor")
    if not (current := {folder: level for folder, level in levels.items() if level.software == software()}):
        return Selection(None, f"they were built for {next(iter(levels.values())).software}")
    features = set(host_features())
    fitting = [
        (len(level.features), level.extracts, folder)
        for folder, level in current.items()
        if features.issuperset(level.features) and has_fast_extract() >= level.extracts
    ]
    if not fitting:
        return Selection(None, "they were built for a newer processor")
    return Selection(max(fitting)[-1], "the best of those that suit this processor")
