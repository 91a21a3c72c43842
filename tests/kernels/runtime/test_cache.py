"""The compile cache, in processes of their own and on a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pannier
from pannier.kernels.runtime.build import LEVELS

pytestmark = pytest.mark.compiled

PROBE = """
from pannier.kernels.runtime.jit import kernel
from pannier.kernels.below.callee import factor
from pannier.model.arrays import Longs
from pannier.model.constants import OFFSET

@kernel
def ask(values: Longs) -> int:
    return values[0] * factor() + OFFSET
"""
CALLEE = "from pannier.kernels.runtime.jit import helper\n@helper\ndef factor():\n    return {}\n"
RUN = """
import json, sys
import numpy as np
from pannier.kernels.probe import ask
{prelude}
answers = [float(ask(np.full(1, 7, name))) for name in {types!r}]
print(json.dumps([answers, len(ask.stats.cache_misses), "numba.np.arraymath" in sys.modules]))
"""
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"


@pytest.fixture
def copy(tmp_path):
    package = tmp_path / "checkout/pannier"
    shutil.copytree(Path(pannier.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "kernels/below").mkdir()
    (package / "kernels/probe.py").write_text(PROBE)
    (package / "kernels/below/callee.py").write_text(CALLEE.format(1))
    (package / "model/constants.py").write_text("OFFSET = 0")
    return package


def run(package, types=("int64",), prelude="", **settings):
    """The answers, how many signatures were compiled, and what the user was told."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    done = subprocess.run(
        [sys.executable, "-B", "-c", RUN.format(types=types, prelude=prelude)],
        cwd=package.parent,
        env=environment | {"XDG_CACHE_HOME": str(package.parents[1] / "home")} | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    answers, compiled, imported_the_compiler = json.loads(done.stdout)
    assert imported_the_compiler == ("compiling" in done.stderr) == (compiled > 0)
    return answers, compiled, done.stderr


def ask(*arguments, **settings):
    return run(*arguments, **settings)[:2]


def files(package):
    return sorted((package / "kernels/__pycache__").iterdir())


def test_an_edit_is_noticed_and_the_stale_files_go(copy):
    assert ask(copy, ["int64", "float64"]) == ([7, 7], 2)
    files(copy)[0].with_suffix(".killed.nbt").touch()
    (copy / "kernels/below/callee.py").write_text(CALLEE.format(2))
    assert ask(copy) == ([14], 1)
    (copy / "model/constants.py").write_text("OFFSET = 1")
    assert ask(copy) == ([15], 1)
    assert len(files(copy)) == 1


def test_an_edit_to_a_module_that_is_not_imported_compiles_nothing(copy):
    assert ask(copy) == ([7], 1)
    (copy / "kernels/below/other.py").write_text(CALLEE.format(2))
    assert ask(copy) == ([7], 0)


@pytest.mark.parametrize(
    "statement", ["from pannier.kernels.below import deep", "from pannier.kernels.below import (\n deep,\n)"]
)
def test_an_edit_is_noticed_through_other_modules(copy, statement):
    (copy / "kernels/below/callee.py").write_text(f"{statement}\n" + CALLEE.format("deep.FACTOR"))
    for factor in (2, 3):
        (copy / "kernels/below/deep.py").write_text(f"FACTOR = {factor}")
        assert ask(copy) == ([7 * factor], 1)


def test_damaged_files_are_misses_that_heal(copy):
    types = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "float32", "float64"]
    assert ask(copy, types) == ([7] * 9, 9)
    cut, empty, flipped, zeroed, longer, left, right, gone, _ = files(copy)
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    empty.write_bytes(b"")
    content = bytearray(flipped.read_bytes())
    content[len(content) // 4] ^= 1
    flipped.write_bytes(content)
    zeroed.write_bytes(bytes(zeroed.stat().st_size))
    longer.write_bytes(longer.read_bytes() * 2)
    crossed = right.read_bytes(), left.read_bytes()
    left.write_bytes(crossed[0])
    right.write_bytes(crossed[1])
    gone.unlink()
    assert [ask(copy, types), ask(copy, types)] == [([7] * 9, 8), ([7] * 9, 0)]
    assert len(files(copy)) == 9


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_no_room_after_an_upgrade_harms_neither_that_run_nor_the_next(copy):
    assert ask(copy) == ([7], 1)
    (copy / "kernels/below/callee.py").write_text(CALLEE.format(2))
    answers, _, told = run(copy, prelude=NO_ROOM)
    assert answers == [14]
    assert "NUMBA_CACHE_DIR" in told
    assert files(copy) == []
    assert ask(copy) == ([14], 1)


def test_a_process_that_outlives_its_sources_saves_nothing(copy):
    upgrade = f"open('pannier/kernels/below/callee.py', 'w').write({CALLEE.format(2)!r})"
    assert ask(copy, prelude=upgrade) == ([7], 1)
    assert files(copy) == []


def test_each_setting_that_changes_the_code_has_its_own_file(copy):
    settings = {"NUMBA_OPT": "max", "NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}
    assert ask(copy) == ([7], 1)
    for name, value in (settings | {"NUMBA_CPU_FEATURES": ""}).items():
        assert ask(copy, **{name: value}) == ([7], 1), name
    assert ask(copy, prelude="sys.implementation.cache_tag = 'cpython-399'") == ([7], 1)
    assert ask(copy) == ([7], 0)


def test_the_files_move_with_the_package(copy):
    assert ask(copy) == ([7], 1)
    assert os.fsencode(copy) not in files(copy)[0].read_bytes()
    assert ask(copy.parent.rename(copy.parents[1] / "elsewhere") / "pannier") == ([7], 0)


@pytest.mark.skipif(sys.platform != "linux", reason="moves the user's cache by XDG_CACHE_HOME")
def test_the_users_cache_serves_a_package_that_cannot_be_written(copy):
    (blocked := copy / "kernels/__pycache__").write_text("a file where the folder would be")
    assert [ask(copy), ask(copy)] == [([7], 1), ([7], 0)]
    answers, compiled, told = run(copy, XDG_CACHE_HOME=str(blocked))
    assert (answers, compiled) == ([7], 1)
    assert "every run" in told
    assert "once" not in told


SHIP = """
from pannier.kernels.runtime import build, jit, shipped
import pannier.kernels.probe
build.all_kernels = lambda: jit.KERNELS
build._WORKER = "import pannier.kernels.probe; from pannier.kernels.runtime import build, jit; " \\
    "build.all_kernels = lambda: jit.KERNELS; build.work()"
for level in {levels!r}:
    build.build(shipped.SHIPPED / level, level, 2)
"""
DOCTOR = "from pannier.kernels.runtime.shipped import choose; print(choose())"


def python(package, code, **settings):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=package.parent, env=environment | settings, text=True)


def test_shipped_kernels_serve_only_what_they_were_built_for(copy):
    lowest = next(iter(LEVELS))
    python(copy, SHIP.format(levels=["host", lowest]))
    assert run(copy) == ([7], 0, "")
    assert "host')" in python(copy, DOCTOR)

    def change(level, **needs):
        manifest = copy / "kernels/shipped" / level / "level.json"
        manifest.write_text(json.dumps(json.loads(manifest.read_text()) | needs))

    change("host", features=["of the future"])
    assert run(copy) == ([7], 0, "")
    assert f"{lowest}')" in python(copy, DOCTOR)
    assert run(copy, NUMBA_CPU_NAME="generic")[:2] == ([7], 1)
    change(lowest, software="Python 2.7")
    assert "newer processor" in python(copy, DOCTOR)
    change("host", software="Python 2.7")
    assert "built for Python 2.7" in python(copy, DOCTOR)
    assert run(copy)[:2] == ([7], 1)


def test_a_damaged_shipped_kernel_is_compiled_into_the_cache(copy):
    python(copy, SHIP.format(levels=["host"]))
    (path,) = (copy / "kernels/shipped/host").glob("*.nbk")
    path.write_bytes(path.read_bytes()[:-9])
    assert [run(copy)[:2] for _ in range(2)] == [([7], 1), ([7], 0)]
