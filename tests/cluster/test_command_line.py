"""--scheduler and --workers."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from pannier.cli import main


@pytest.fixture
def itemsets(capsys, receipts):
    def run(*options):
        with pytest.raises(SystemExit) as stop:
            main(
                [
                    "itemsets",
                    str(receipts),
                    "--transaction=order",
                    "--item=item",
                    "--min-count=60",
                    "--no-probability",
                    *options,
                ]
            )
        return stop.value.code, *capsys.readouterr()

    return run


def test_a_cluster_prints_what_one_machine_prints(itemsets, client):
    status, expected, _ = itemsets()
    assert status == 0
    assert itemsets("--scheduler", client.scheduler.address)[:2] == (0, expected)
    assert itemsets("--workers", "1")[:2] == (0, expected)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [(["--workers=0"], "workers"), (["--workers=1", "--scheduler=tcp://127.0.0.1:0"], "not both")],
)
def test_bad_options(itemsets, options, complaint):
    status, out, err = itemsets(*options)
    assert (status, out) == (2, "")
    assert complaint in err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_while_the_workers_start(tmp_path):
    (tmp_path / "data.csv").write_text("a,b\na\n")
    command = [sys.executable, "-m", "pannier", "info", "data.csv", "--workers", "1"]
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, process_group=0
    ) as process:
        while len(psutil.Process(process.pid).children()) < 2:  # the resource tracker, and then a worker
            time.sleep(0.01)
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert (process.stderr.read(), process.wait(60)) == ("pannier: interrupted\n", 130)
