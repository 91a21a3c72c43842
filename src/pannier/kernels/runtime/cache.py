"""Compiled kernels on disk: one file for each kernel, signature, processor and state of the sources.

Numba's own cache has an index that processes overwrite without a lock, checks nothing that it loads, and
misses an edit to a callee in another file. Here a file's name says what it holds, and it starts with a
checksum of its name and its content. A file that is cut, damaged or under another's name is a miss, and the
compile that follows replaces it.
"""

import hashlib
import os
import pickle
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import llvmlite.binding
import numba
from numba.core import caching, serialize
from numba.core.compiler import CompileResult

from pannier.kernels.runtime.intrinsics import has_fast_extract
from pannier.kernels.runtime.shipped import choose

_KERNELS = Path(__file__).parents[1]
_SETTINGS = (
    "BOUNDSCHECK", "DEBUG_JIT", "DEBUGINFO_DEFAULT", "EXTEND_VARIABLE_LIFETIMES", "LOOP_VECTORIZE", "OPT",
    "SLP_VECTORIZE", "USING_SVML",
)  # fmt: skip
"""Those of Numba's settings that change the machine code, besides the processor's name and features."""
_CHECKSUM_BYTES = hashlib.sha256().digest_size

_ONCE = "compiling what this needs, which is then kept. `pannier doctor` says why"
_EVERY_RUN = "compiling, as every run must until NUMBA_CACHE_DIR names a folder that can be written"
_building = SimpleNamespace(folder=None, is_quiet=False)


def compile_quietly(folder: Path | None) -> None:
    """From now on say nothing of compiling, and if a folder is given, ship the kernels in it."""
    _building.folder, _building.is_quiet = folder, True


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The files of one kernel. Numba calls these methods for each new signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__qualname__

    def load_overload(self, signature: Any, context: Any) -> Any:
        for path in self.paths(signature, context):
            with suppress(Exception):  # unpickling can raise anything
                return CompileResult._rebuild(context, *pickle.loads(checked_content(path)))
        _announce(_ONCE if writable_folder() else _EVERY_RUN)
        # This imports all of Numba's compiler, which takes longer than most searches. A hit does without.
        context.refresh()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Code that holds an address suits this process alone. After an upgrade under a running process,
        # its modules may be a mix of both versions.
        if compiled.library.has_dynamic_globals or _read_sources() != _SOURCES:
            return
        # The annotation is a listing for debugging, with the path of the source.
        (library, kind, (code, _)), *rest = compiled._replace(type_annotation="")._reduce()
        content = serialize.dumps(((library, kind, (code, _stub(compiled.fndesc))), *rest))
        for path in self.paths(signature, compiled.target_context):
            if path.parent != choose().folder:
                with suppress(OSError):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    _remove_other_versions(path)
                    _write_whole(path, _checksum(path.name, content) + content)
                    return
        _announce(_EVERY_RUN)

    def paths(self, signature: Any, context: Any) -> list[Path]:
        """Where a kernel may be, the best first. A shipped one's folder says which processor it is for."""
        shipped, processor = (
            _building.folder or choose().folder,
            (context.codegen().magic_tuple(), has_fast_extract()),
        )
        cached = (
            [] if _building.folder else [each / self._file_name(signature, processor) for each in _folders()]
        )
        return [shipped / self._file_name(signature, None), *cached] if shipped else cached

    def _file_name(self, signature: Any, processor: object) -> str:
        python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
        settings = [getattr(numba.config, name) for name in _SETTINGS]
        key = repr((signature, python, processor, settings)).encode()
        kernel = f"{self._module.removeprefix('pannier.kernels.')}.{self._name}"
        return f"{kernel}-{_version(self._module)}-{_digest(key)}.nbk"


def _stub(function: Any) -> bytes:
    """In place of a kernel's bitcode, which is twice its machine code. Loading needs only the names in it."""
    names = function.llvm_func_name, function.llvm_cpython_wrapper_name
    source = "".join(f'define void @"{name}"() {{ ret void }}\n' for name in names)
    return bytes(llvmlite.binding.parse_assembly(source).as_bitcode())


def checked_content(path: Path) -> bytes:
    """What a file holds. One that is not whole raises `OSError`."""
    stored = path.read_bytes()
    if stored[:_CHECKSUM_BYTES] != _checksum(path.name, content := stored[_CHECKSUM_BYTES:]):
        raise OSError(f"{path} is damaged")
    return content


def _read_sources() -> dict[str, bytes]:
    """The modules that a kernel can import, by name."""
    paths = [*_KERNELS.rglob("*.py"), *_KERNELS.with_name("model").glob("*.py")]
    names = (".".join(path.relative_to(_KERNELS.parents[1]).with_suffix("").parts) for path in paths)
    return {name: path.read_bytes() for name, path in zip(names, paths, strict=True)}


@cache
def _imports(module: str) -> set[str]:
    found = re.findall(r"^from (pannier\S+) import (\([^)]*|.*)", _SOURCES[module].decode(), re.MULTILINE)
    inner = {f"{outer}.{name}" for outer, names in found for name in re.findall(r"\w+", names)}
    return _SOURCES.keys() & (inner | {outer for outer, _ in found})


@cache
def _version(module: str) -> str:
    """A digest of the compiler's version, a module's source, and all that it imports, directly or not."""
    reached = [module]
    for each in reached:
        reached += sorted(_imports(each) - set(reached))
    compiler = f"{numba.__version__} {llvmlite.__version__}".encode()
    return _digest(compiler + b"".join(_SOURCES[each] for each in reached))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


_SOURCES = _read_sources()


@cache
def _folders() -> list[Path]:
    """Numba's places, in its order: NUMBA_CACHE_DIR if set, or else the package and the user's cache."""
    usual = [caching.InTreeCacheLocator, caching.UserWideCacheLocator]
    locators = [caching.UserProvidedCacheLocator] if numba.config.CACHE_DIR else usual
    return [Path(locator(_digest, str(_KERNELS / "__init__.py")).get_cache_path()) for locator in locators]


def writable_folder() -> Path | None:
    """Where newly compiled kernels are kept."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def _remove_other_versions(current: Path) -> None:
    kernel, version, _ = current.name.split("-")
    for path in current.parent.glob(f"{kernel}-*"):
        if not path.name.startswith(f"{kernel}-{version}"):
            with suppress(OSError):
                path.unlink()


def _write_whole(path: Path, content: bytes) -> None:
    temporary = path.with_suffix(f".{os.urandom(6).hex()}.nbt")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@cache
def _announce(message: str) -> None:
    with suppress(OSError):
        if not _building.is_quiet:
            print(f"pannier: {message}", file=sys.stderr)
