"""What only a real process shows."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

PANNIER = [sys.executable, "-m", "pannier"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def run(line, flags=(), **environment):
    command = [sys.executable, *flags, *PANNIER[1:], *line.split()]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", env=os.environ | environment, timeout=300
    )


def start(line, **environment):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*PANNIER, *line.split()], **pipes, text=True, env=os.environ | environment)


def interrupt(process, folder, expected_files):
    process.send_signal(signal.SIGINT)
    try:
        assert process.wait(30) == 130
    finally:
        process.kill()
    assert process.stderr.read().endswith("pannier: interrupted\n")
    assert set(os.listdir(folder)) == expected_files
    assert Path("old.csv").read_text() == "precious"


@pytest.fixture
def files(folder):
    Path("old.csv").write_text("precious")
    Path("wide.dat").write_text(" ".join(map(str, range(22))) + "\n")
    return set(os.listdir(folder))


@pytest.mark.parametrize("line", ["--help", "disjunctive --help", "generate -h"])
def test_help_imports_nothing_heavy(line):
    finished = run(line, ["-X", "importtime"])
    imported = {line.split("|")[-1].strip() for line in finished.stderr.splitlines()}
    assert (finished.returncode, "click" in imported, "Example" in finished.stdout) == (0, True, True)
    assert not imported & {"numba", "polars", "numpy", "rich"}


@pytest.mark.compiled
@pytest.mark.parametrize(
    "line",
    [
        "rules morzy.csv --min-count 2",
        "itemsets drmud.txt --min-count 1 --min-probability 0.2",
        "disjunctive drmud.txt --min-count 0.1",
        "dissociation morzy.csv --min-count 2 --max-join 0 --no-minimal",
    ],
)
def test_a_second_process_uses_the_compile_cache(cli, line):
    first, second = cli(line), run(line)
    assert (second.returncode, second.stdout) == (0, first.out)
    assert len(first.frame)
    assert "compiling" not in second.stderr


@pytest.mark.compiled
def test_only_the_first_run_says_that_it_compiles(tmp_path_factory):
    cache = str(tmp_path_factory.mktemp("compiled"))
    runs = [run("distribution drmud.txt a", NUMBA_CACHE_DIR=cache) for _ in range(2)]
    assert [(each.returncode, each.stderr.count("compiling")) for each in runs] == [(0, 1), (0, 0)]


def test_a_terminal_that_lacks_a_character_gets_its_code():
    Path("tea.csv").write_text("茶,milk\n茶\n", encoding="utf-8")
    finished = run("info tea.csv", PYTHONIOENCODING="ascii")
    assert (finished.returncode, r"\u8336" in finished.stdout) == (0, True)


@posix_only
@pytest.mark.parametrize("line", ["generate --transactions 20000", "info morzy.csv"])
def test_a_closed_pipe_is_quiet(line):
    with start(line) as process:
        process.stdout.close()
        assert process.wait(60) == 0
        assert "pipe" not in process.stderr.read().lower()


@posix_only
@pytest.mark.compiled
def test_ctrl_c_while_compiling(folder, files, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cold")
    with start("disjunctive morzy.csv --min-count 1 -o old.csv", NUMBA_CACHE_DIR=str(cache)) as process:
        assert any("compiling" in line for line in process.stderr)
        interrupt(process, folder, files)


@posix_only
def test_ctrl_c_while_reading(folder, files):
    with start("itemsets - --top 1 -o old.csv") as process:
        process.stdin.write("a,b\n" * 1_000_000)  # more than a pipe holds, so the reading has begun
        interrupt(process, folder, files)


@posix_only
@pytest.mark.compiled
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_ctrl_c_while_writing(folder, files, suffix):
    with start(f"itemsets wide.dat --min-count 1 -o old.{suffix}") as process:
        while process.poll() is None and not any(each.stat().st_size > 1000 for each in folder.glob(".*")):
            time.sleep(0.005)
        interrupt(process, folder, files)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("line", ["generate morzy", "generate shop", "info morzy.csv", "--version"])
def test_standard_output_on_a_full_disk(line):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with open("/dev/full", "w") as full:
        finished = subprocess.run(
            [*PANNIER, *line.split()], stdout=full, stderr=subprocess.PIPE, text=True, env=environment
        )
    assert (finished.returncode, "Traceback" in finished.stderr) == (2, False)
    assert finished.stderr.count("No space left") == 1


@posix_only
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_a_file_that_cannot_be_written_whole(folder, files, suffix):
    command = [
        "sh",
        "-c",
        'ulimit -f 4; exec "$@"',
        "sh",
        *PANNIER,
        "generate",
        "shop",
        "-o",
        f"old.{suffix}",
    ]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.returncode, "Traceback" in finished.stderr) == (2, False)
    assert f"Cannot write old.{suffix}" in finished.stderr
    assert set(os.listdir(folder)) == files


FORKING = """
import multiprocessing, sys
import polars
if sys.argv[1] == "used":
    polars.LazyFrame({"row": [1, 0]}).sort("row").collect()
def count(path):
    import pannier.model.blocks
    pannier.model.blocks._PATIENCE = 1 if sys.argv[1] == "used" else 60
    return len(pannier.read(path))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply(count, ["shop.csv"]))
"""


@posix_only
@pytest.mark.parametrize(("polars", "expected"), [("used", 'get_context("spawn")'), ("unused", "1500")])
def test_reading_in_a_forked_child_never_hangs(polars, expected):
    finished = subprocess.run(
        [sys.executable, "-c", FORKING, polars], capture_output=True, text=True, timeout=120
    )
    assert expected in finished.stdout + finished.stderr
