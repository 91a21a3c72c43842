"""Result files that earlier releases wrote. The Parquet file of each name has the right values."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pannier
from pannier.model.results import kind_of


def test_every_released_file_opens_whole(real_data):
    paths = sorted(real_data.with_name("released").glob("*/*"))
    if not paths:
        pytest.skip("no folder `released` stands beside PANNIER_DATA")
    for path in paths:
        expected, read = pl.read_parquet(path.with_suffix(".parquet")), pannier.read_result(path)
        assert_frame_equal(read, expected, rel_tol=1e-14, abs_tol=0)
        assert kind_of(read) is kind_of(expected)
