"""Published figures, from the command line."""

import shlex

import polars as pl
import pytest

pytestmark = pytest.mark.compiled

BIRDS = (
    "uncertain/birdnet_jprf_2023.csv.gz --transaction filepath --item common_name --probability confidence"
)


@pytest.fixture
def on_real_data(cli, real_data):
    return lambda command, line: cli(f"{command} {shlex.quote(str(real_data))}/{line}").frame


@pytest.mark.parametrize(
    ("command", "line", "rows"),
    [
        ("itemsets", f"{BIRDS} --min-support 0.5%", 9),
        ("itemsets", f"{BIRDS} --min-support 0.5% --min-probability 0.9", 9),
        ("itemsets", "uncertain/chexnet_preds.csv.gz --min-support 0.002", 56),
        ("itemsets", "uncertain/chexnet_preds.csv.gz --min-support 0.002 --min-probability 0.9", 53),
        ("disjunctive", "baskets/groceries.csv --min-support 1%", 440),
        ("rules", "baskets/groceries.csv --min-support 0.001 --max-consequent-size 1", 5668),
    ],
)
def test_how_many_rows(on_real_data, command, line, rows):
    assert len(on_real_data(command, line)) == rows


def test_kras_and_egfr(on_real_data):
    rules = on_real_data("dissociation", "exclusive/tcga_luad_onehot.csv --min-support 10% --max-join 0")
    rule = rules.filter(pl.col("antecedent") == "KRAS", pl.col("consequent") == "EGFR")
    assert rule["p_value"].item() == pytest.approx(1.8043e-10, rel=1e-4, abs=0)
    pairs = on_real_data("exclusive", "exclusive/tcga_luad_onehot.csv --min-support 5%")
    assert pairs.row(0)[:2] == ("EGFR", "KRAS")
