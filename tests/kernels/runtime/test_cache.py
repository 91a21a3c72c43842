"""The compile cache, in processes of their own and on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pannier

pytestmark = pytest.mark.compiled

PROBE = """
import numpy as np
from pannier.kernels.runtime.jit import kernel
from pannier.kernels.below.callee import answer

@kernel
def ask():
    return answer()
"""
CALLEE = "from pannier.kernels.runtime.jit import helper\n@helper\ndef answer():\n    return {}\n"


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(
        Path(pannier.__file__).parent, tmp_path / "pannier", ignore=shutil.ignore_patterns("__pycache__")
    )
    (tmp_path / "pannier/kernels/below").mkdir()
    (tmp_path / "pannier/kernels/probe.py").write_text(PROBE)
    (tmp_path / "pannier/kernels/below/callee.py").write_text(CALLEE.format(1))
    return tmp_path


def ask(folder, **settings):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | settings
    code = "from pannier.kernels.probe import ask; print(ask())"
    done = subprocess.run(
        [sys.executable, "-B", "-c", code],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(done.stdout), "compiling" in done.stderr


def test_an_edit_to_a_callee_in_another_folder_is_noticed(copy):
    assert [ask(copy), ask(copy)] == [(1, True), (1, False)]
    (copy / "pannier/kernels/below/callee.py").write_text(CALLEE.format(2))
    assert ask(copy) == (2, True)


def test_without_a_writable_folder_each_process_compiles(copy):
    (blocked := copy / "pannier/kernels/__pycache__").write_text("a file where the folder would be")
    settings = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert [ask(copy, **settings), ask(copy, **settings)] == [(1, True), (1, True)]
