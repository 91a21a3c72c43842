import math

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from naive import statistics
from scipy.stats import fisher_exact

from pannier.mining.steps.result_columns import log_fisher


def log_p(join, count_a, count_b, transactions):
    return log_fisher([join], [count_a], [count_b], transactions)[0]


@st.composite
def tables(draw, sizes):
    """Joins within 30 standard deviations of chance, on margins of any magnitude."""
    transactions = draw(sizes)
    margins = st.floats(0, 1).map(lambda power: int(transactions**power))
    a, b = (draw(margins | margins.map(lambda lack: transactions - lack)) for _ in range(2))
    mean = a * b / transactions
    spread = 0.3 + math.sqrt(mean * (1 - a / transactions) * (1 - b / transactions))
    join = round(mean + spread * draw(st.floats(-30, 8)))
    return min(max(join, a + b - transactions, 0), a, b), a, b, transactions


@given(tables(st.integers(1, 600)))
def test_small_tables_equal_exact_arithmetic(table):
    assert log_p(*table) == pytest.approx(statistics.log_fraction(statistics.fisher_less(*table)), abs=1e-11)


@given(tables(st.sampled_from([32_767, 32_768, 32_769, 100_000, 1_000_000])))
def test_equals_scipy(table):
    join, a, b, transactions = table
    cells = [[join, a - join], [b - join, transactions - a - b + join]]
    expected = fisher_exact(cells, alternative="less").pvalue
    assert math.exp(log_p(*table)) == pytest.approx(expected, rel=1e-9, abs=1e-300)


@given(tables(st.sampled_from([50_000, 10**7, 10**8])))
@example((249_900_000, 500_000_000, 500_000_000, 10**9))
@example((3, 16_000, 16_000, 10**9))
@example((17, 10**7, 10**7, 10**12))
def test_keeps_its_digits_on_any_number_of_transactions(table):
    assert log_p(*table) == pytest.approx(statistics.log_fisher_less_of_many(*table), abs=5e-10)


@given(tables(st.sampled_from([100, 10**7])))
def test_the_order_of_the_sides_changes_nothing(table):
    join, a, b, transactions = table
    assert log_p(join, a, b, transactions) == log_p(join, b, a, transactions)


@pytest.mark.parametrize("half", [5_000, 50_000])
def test_does_not_underflow(half):
    assert log_p(0, half, half, 2 * half) == pytest.approx(-math.log(math.comb(2 * half, half)), rel=1e-13)


def test_kras_and_egfr():
    assert math.exp(log_p(0, 154, 57, 502)) == pytest.approx(1.8043e-10, rel=1e-4)


def test_every_row_of_a_long_array_is_tested():
    rows = np.ones(20_000)
    assert np.exp(log_fisher(0 * rows, rows, rows, 4)) == pytest.approx(0.75 * rows)
