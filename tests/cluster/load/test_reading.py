"""A cluster reads what one machine reads, and refuses what it refuses."""

import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pannier
from pannier import InputError, Transactions
from pannier.cluster import ClusterTransactions

LONG = {"transaction": "order", "item": "item"}


def assert_same_data(remote, local):
    assert isinstance(remote, ClusterTransactions)
    assert repr(remote.summary()) == repr(local.summary())
    assert remote.items == local.items
    for name in ("places", "counts", "occurrences"):
        np.testing.assert_array_equal(getattr(remote.catalog, name), getattr(local.catalog, name))
    assert_frame_equal(remote.collect().to_long(), local.to_long())
    assert remote.ids_at(np.arange(len(local))).to_list() == local.id_column.to_list()


def write(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.csv").write_text(text.replace(" ", "\n") + "\n")
    return folder / "*.csv"


def assert_same_error(read, client):
    with pytest.raises(InputError) as local:
        read()
    with pytest.raises(InputError) as remote:
        read(client=client)
    assert (remote.type, str(remote.value)) == (local.type, str(local.value))


@pytest.mark.parametrize("way", ["small_tasks", "peer_to_peer"])
def test_transactions_spread_over_files_keep_their_order(request, client, read_receipts, way):
    request.getfixturevalue(way)
    options = {"is_uncertain": True, "repeats": "any", "ignore": "item 7"}
    remote = read_receipts(client=client, **options)
    assert_same_data(remote, read_receipts(**options))
    assert remote.summary().empty_transactions == 9
    assert len(remote.parts) > 4


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (["order,item 1,a 1,b", "order,item", "order,item 2,007 3,7"], LONG),
        (["order,item 1,a 3,b", "order,item 2,a"], LONG),
        (["order,item,p 1,a,1 2,c,0", "item,order,p b,1,0.5 a,3,1"], LONG | {"probability": "p"}),
        (["order,item,p 1,a,1", "order,item,p 2,a,0.5"], LONG | {"probability": "p"}),
        (
            ["day,till,item 1,1,a 1,2,b", "day,till,item 1,2,a"],
            {"transaction": ["day", "till"], "item": "item"},
        ),
        (["order,item 2,a 1,b", "order,item 2,b", "order,item 4,c 2,c 3,a", "order,item 4,c 5,a"], LONG),
        (["a,b,c b", "c,a"], {"layout": "baskets"}),
        (["id,a,b x,1,0 y,1,1", "id,b,c y,1,1 z,0,1"], {"layout": "matrix", "transaction": "id"}),
        (["order,item 1, 2,"], LONG),
    ],
    ids=[
        "apart",
        "interleaved",
        "spread",
        "one certain",
        "two keys",
        "cut",
        "baskets",
        "ids repeat",
        "no items",
    ],
)
def test_text_files(client, tmp_path, texts, options):
    path = write(tmp_path, *texts)
    assert_same_data(pannier.read(path, client=client, **options), pannier.read(path, **options))


def test_records_know_their_columns(client, tmp_path):
    path = write(tmp_path, "cap,ring red,one red,one white,two", "ring,cap two,white one,brown")
    found, expected = (
        pannier.dissociation_rules(
            pannier.read(path, layout="records", client=each), min_count=2, max_join_count=0
        )
        for each in (client, None)
    )
    assert len(expected) == 4
    assert_frame_equal(found, expected)


@pytest.mark.usefixtures("small_tasks")
def test_one_large_parquet_file_is_read_in_runs(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the workers stay where they were
    rows = pl.DataFrame({"order": np.arange(7000) // 7, "item": np.arange(7000) ** 2 % 31})
    rows.write_parquet("good.parquet")
    assert_same_data(
        pannier.read("good.parquet", client=client, **LONG), pannier.read("good.parquet", **LONG)
    )
    rows.with_columns(pl.col("order").replace(900, None)).write_parquet("bad.parquet")
    assert_same_error(lambda **more: pannier.read("bad.parquet", **LONG, **more), client)
    assert_same_error(
        lambda **more: pannier.read("bad.parquet", transaction="order", item="x", **more), client
    )


@pytest.mark.parametrize(
    "texts",
    [
        ["order,item,p 1,a,1", "order,item,p 2,a,1 2,b,7", "order,item,p 3,a,x"],
        ["order,item,p 1,a,1", "order,item,p ,a,1"],
        ["order,item,p 1,a,1", "order,thing,p 1,a,1"],
        ["order,item,p", "order,item,p"],
        [],
    ],
    ids=["probability", "no id", "no column", "no rows", "no file"],
)
def test_bad_input_is_the_local_error(client, tmp_path, texts):
    path = write(tmp_path, *texts)
    assert_same_error(lambda **more: pannier.read(path, probability="p", **LONG, **more), client)


def test_files_must_agree_on_the_kind_of_item(client, tmp_path):
    for name, item in (("a", 1), ("b", "x")):
        pl.DataFrame({"order": [1], "item": [item]}).write_parquet(tmp_path / f"{name}.parquet")
    assert_same_error(lambda **more: pannier.read(tmp_path / "*.parquet", **LONG, **more), client)


def test_a_dask_frame(client, receipts):
    frame = pl.read_parquet(receipts).to_pandas().assign(other=1)
    options = LONG | {"probability": "chance"}
    remote = Transactions.from_long(dd.from_pandas(frame, 3), **options)
    assert_same_data(remote, Transactions.from_long(frame, **options))


def test_a_bad_row_is_numbered_within_the_whole_frame(client):
    frame = pd.DataFrame({"order": [1, 1, 2, 3, 3], "item": list("abcde"), "p": [1, 1, 1, 1, 2.0]})
    with pytest.raises(InputError, match=r"'e' is 2.0, in row 4 \(counting from 0\)"):
        Transactions.from_long(dd.from_pandas(frame, 3), probability="p", **LONG)


def test_what_would_fetch_all_the_rows_refuses(client, tmp_path):
    data = pannier.read(write(tmp_path, "order,item,p 1,a,0.5"), probability="p", client=client, **LONG)
    for fetch in (data.to_long, lambda: data.ids, lambda: pannier.sample_world(data)):
        with pytest.raises(InputError, match=r"lives on a cluster.*collect\(\)"):
            fetch()


def test_bad_arguments(client, receipts):
    with pytest.raises(InputError, match="client must be a Dask"):
        pannier.read(receipts, client="a name")
    with pytest.raises(InputError, match="cannot read standard input"):
        pannier.read("-", client=client)


def run(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr


def test_a_missing_extra_names_its_install_command():
    complaint = run("import sys, pannier; sys.modules['distributed'] = None; pannier.read('a.csv', client=1)")
    assert 'pip install "pannier[cluster]"' in complaint.splitlines()[-1]


def test_a_dask_frame_needs_a_client():
    complaint = run(
        "import dask.dataframe as dd, pannier; frame = dd.from_dict({'t': [1], 'i': [2]}, 1); "
        "pannier.Transactions.from_long(frame, transaction='t', item='i')"
    )
    assert "InputError: A Dask frame needs a cluster" in complaint
