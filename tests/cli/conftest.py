import io
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pytest

from pannier.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def frame(self):
        assert self.status == 0, self.err
        return pl.read_csv(io.StringIO(self.out), infer_schema_length=None)


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, repository):
    """The working folder, with the generated shop.csv and two of the papers' examples."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(repository / "examples" / "shop.csv", tmp_path)
    Path("morzy.csv").write_text("A,B,D\nB,C\nA,D,E\nB,D,E\nA,B,C\n")
    Path("drmud.txt").write_text("a (0.1) b (0.2) c (0.5) d (0.9)\na (0.8) b (0.4) d (0.3) g (0.1)\n")
    return tmp_path


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command line in this process. With `columns`, standard output is a terminal of that width."""

    def run(line, *, columns=None, stdin=None):
        with monkeypatch.context() as patch:
            if columns:
                patch.setattr(sys.stdout, "isatty", lambda: True, raising=False)
                patch.setenv("COLUMNS", str(columns))
                patch.setenv("TTY_COMPATIBLE", "0")  # no styles, so that any escape is an item's
            if stdin is not None:
                patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
            with pytest.raises(SystemExit) as stop:
                main(shlex.split(line))
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
