"""Attributes, filters and names give on a cluster what they give on one machine."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pannier
from pannier import PannierWarning, Transactions

GROUPS = {f"item {number}": f"shelf {number % 4}" for number in range(1, 20)}
OPTIONS = [
    {"where": "chance > 0.5", "keep": '"order" % 3 AS day'},
    {"where": "chance > 0.9", "keep_empty": True, "total": 500},
    {"item_table": pl.DataFrame({"item": GROUPS.keys(), "shelf": GROUPS.values()}), "roll_up": "shelf"},
    {"transaction_table": pl.DataFrame({"order": range(420)}).with_columns(day=pl.col("order") % 3)},
    {"label": "order"},
]


def assert_same(remote, local):
    assert type(remote) is pannier.cluster.ClusterTransactions
    assert_frame_equal(remote.collect().to_long(), local.to_long())
    assert remote.summary().entries == local.summary().entries
    assert remote.summary().empty_transactions == local.summary().empty_transactions
    assert_frame_equal(*(pannier.frequent_itemsets(data, min_count=30) for data in (remote, local)))


@pytest.mark.usefixtures("small_tasks")
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "+".join(options))
def test_reading(client, read_receipts, options):
    assert_same(read_receipts(True, client=client, **options), read_receipts(True, **options))


@pytest.mark.parametrize("is_uncertain", [False, True])
def test_operations(client, read_receipts, is_uncertain):
    def changed(data):
        data = data.with_attributes(pl.DataFrame({"id": range(401), "day": range(401)}), on="id")
        return data.filter("day > 100").without("bag").roll_up(GROUPS).rename({"shelf 1": "shelf 2"})

    remote, local = changed(read_receipts(is_uncertain, client=client)), changed(read_receipts(is_uncertain))
    assert_same(remote, local)
    assert_frame_equal(*(pannier.supporting({"itemset": ["shelf 0"]}, data) for data in (remote, local)))
    assert len(remote.filter("day < 0")) == 0


def test_records_are_cut_across_files(client, tmp_path):
    for part in range(2):
        people = pl.DataFrame({"age": range(30 * part, 30 * part + 30), "n": 3, "site": part})
        people.write_csv(tmp_path / f"{part}.csv")
    options = {"layout": "records", "frequency": "n", "total": 200}
    remote, local = (pannier.read(tmp_path / "*.csv", client=each, **options) for each in (client, None))
    assert remote.items[0] == "age=0..14"
    assert_same(remote, local)
    assert_same(remote.filter([True, False] * 100), local.filter([True, False] * 100))


def test_a_dask_frame_keeps_columns_and_doubts(client):
    import dask.dataframe

    frame = pl.DataFrame({"order": [1, 2, 1, 3], "item": list("abcx"), "till": [7, 8, 9, 8]}).to_pandas()
    with pytest.warns(PannierWarning, match="several values of 'till'"):
        data = Transactions.from_long(
            dask.dataframe.from_pandas(frame, 2), transaction="order", item="item", keep="till", ignore="x"
        )
    assert (data.items, data.attributes.rows()) == (["a", "b", "c"], [(7,), (8,), (8,)])
