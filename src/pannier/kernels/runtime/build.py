"""Compile every kernel ahead of its use: into the package when it is built, or into the cache."""

import gc
import json
import os
import platform
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from pannier.kernels.runtime import cache
from pannier.kernels.runtime.intrinsics import has_fast_extract
from pannier.kernels.runtime.shipped import MANIFEST, Needs, choose, host_features, software
from pannier.kernels.runtime.signatures import all_kernels, signatures

_V2 = "cx16,popcnt,sahf,sse3,sse4.1,sse4.2,ssse3"
_V3 = f"{_V2},avx,avx2,bmi,bmi2,f16c,fma,lzcnt,movbe,xsave"
_V4 = f"{_V3},avx512bw,avx512cd,avx512dq,avx512f,avx512vl"
_X86 = {
    "x86-64-v2": ("x86-64-v2", _V2, False),
    "x86-64-v3": ("x86-64-v3", _V3, False),  # before Zen 3, AMD's pext is slow
    "x86-64-v3-pext": ("x86-64-v3", _V3, True),
    "x86-64-v4": ("x86-64-v4", _V4, True),
    "x86-64-v4-popcount": ("x86-64-v4", f"{_V4},avx512vpopcntdq", True),
}
LEVELS = _X86 if platform.machine().lower() in ("x86_64", "amd64") else {"generic": ("generic", "", False)}
"""By name: LLVM's processor, the features that it implies, and whether to use `pext`."""
HOST = "host"
_MOST_PROCESSES = 6  # each takes half a gigabyte, and more would mostly compile the same helpers
_WORKER = "from pannier.kernels.runtime.build import work; work()"


def build(folder: Path, level: str, cores: int) -> None:
    """Fill a folder with the kernels of one of the `LEVELS`, or of this processor."""
    settings, needs = {}, Needs(software(), host_features(), has_fast_extract())
    if level != HOST:
        if level not in LEVELS:
            raise ValueError(f"PANNIER_LEVELS names {level!r}, which is none of {', '.join([HOST, *LEVELS])}")
        name, features, extracts = LEVELS[level]
        needs = Needs(software(), features.split(",") if features else [], extracts)
        asked = [f"+{each}" for each in needs.features if extracts or each != "bmi2"]
        settings = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": ",".join(asked)}
    folder.mkdir(parents=True)
    compile_all(cores, lambda done: None, folder, settings)
    if not (built := len(list(folder.glob("*.nbk")))) or built != count_signatures():
        raise RuntimeError(f"only {built} of {count_signatures()} kernels were saved")

    (folder / MANIFEST).write_text(json.dumps(needs._asdict()))


def count_signatures() -> int:
    """How many compiled kernels make a full set."""
    return sum(len(signatures(kernel)) for kernel in all_kernels().values())


def count_at_hand() -> tuple[int, int]:
    """How many would be loaded from the shipped folder, and how many from the cache."""
    homes = []
    for kernel in all_kernels().values():
        for signature in signatures(kernel):
            for path in kernel._cache.paths(signature, kernel.targetctx):
                with suppress(OSError):
                    cache.checked_content(path)
                    homes.append(path.parent == choose().folder)
                    break
    return homes.count(True), homes.count(False)


def compile_all(
    cores: int, report: Callable[[int], None], folder: Path | None = None, settings: Mapping[str, str] = {}
) -> None:
    """On several processes. Without a folder, the kernels that are not at hand go to the cache."""
    groups = _groups()
    unclaimed, done = groups.copy(), list[str]()

    def tasks() -> Iterator[tuple[str, int]]:
        """A group of its own for as long as there is one, and then from the end of the longest."""
        with suppress(IndexError):
            while own := unclaimed.pop():
                with suppress(IndexError):
                    while True:
                        yield own.pop(0)
        with suppress(IndexError):
            while True:
                yield max(groups, key=len).pop()

    environment = {**os.environ, **settings, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}

    def serve(_: int) -> None:
        command = [sys.executable, "-P", "-c", _WORKER, *([str(folder)] if folder else [])]
        with subprocess.Popen(command, stdin=-1, stdout=-1, env=environment, text=True, bufsize=1) as worker:
            assert worker.stdin
            assert worker.stdout
            for name, number in tasks():
                print(name, number, file=worker.stdin)
                if not worker.stdout.readline():
                    raise RuntimeError(f"compiling {name} ended with status {worker.wait()}")
                done.append(name)
                report(len(done))

    with ThreadPoolExecutor(cores := min(cores, _MOST_PROCESSES)) as pool:
        try:
            list(pool.map(serve, range(cores)))
        finally:  # after an error or Ctrl-C, nothing more is started
            for group in groups:
                group.clear()


def _groups() -> list[list[tuple[str, int]]]:
    """A process compiles a helper once for each kind of data, so kernels that share helpers stay together."""
    groups: dict[tuple[bool, bool], list[tuple[str, int]]] = {}
    for name, kernel in all_kernels().items():
        for number, is_certain in enumerate(signatures(kernel).values()):
            is_statistics = any(part in name for part in (".chance.", ".stats.", ".probability."))
            groups.setdefault((is_statistics, is_certain and not is_statistics), []).append((name, number))
    return sorted(groups.values(), key=len)


def work() -> None:
    """Compile each kernel that a line of standard input names, and answer with a line."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # the compiler makes millions of objects, and keeps most
    kernels = all_kernels()
    cache.compile_quietly(Path(sys.argv[1]) if sys.argv[1:] else None)
    for line in sys.stdin:
        name, number = line.split()
        kernels[name].compile(list(signatures(kernels[name]))[int(number)])
        print(flush=True)
    os._exit(0)  # taking the compiler apart takes seconds
