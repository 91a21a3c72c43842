"""--scheduler and --workers."""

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
