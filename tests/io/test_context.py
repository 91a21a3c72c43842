"""The options of `read` that choose rows, keep attributes and name items."""

import datetime
from pathlib import Path

import polars as pl
import pytest

import pannier
from pannier import InputError, LimitExceeded, PannierWarning

ORDERS = """order,sku,name,Unit Price,day,country,zip
1,A,tea,2.5,2024-01-31,France,01234
1,B,bun,10,2024-01-31,France,01234
2,A,Tea,-2.5,2024-04-01,Spain,28001
3,A,tea,NA,2024-12-01,France,75001
3,C,bun,9,2024-12-01,,75001
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("orders.csv").write_text(ORDERS)


def baskets(data):
    grouped = data.to_long().group_by("transaction", maintain_order=True).agg(pl.col("item").drop_nulls())
    return {id: "".join(items) for id, items in grouped.rows()}


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ('"unit price" > 9', {"1": "B"}),
        ("\"Unit Price\" > 0 AND country = 'France'", {"1": "AB"}),
        ("day >= '2024-04-01'", {"2": "A", "3": "AC"}),
        ("EXTRACT(month FROM day) = 4", {"2": "A"}),
        ("country IS NULL", {"3": "C"}),
        ("zip = '01234' -- a remark", {"1": "AB"}),
        ("\"order\" IN ('2', '9')", {"2": "A"}),
        ("name <> 'select' AND \"order\" LIKE '3%'", {"3": "AC"}),
    ],
)
def test_where(where, expected):
    assert baskets(pannier.read("orders.csv", where=where)) == expected
    everything = dict.fromkeys("123", "")
    assert baskets(pannier.read("orders.csv", where=where, keep_empty=True)) == everything | expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "prize > 1"}, "not a column.* The columns are 'order'"),
        ({"where": "country > 1"}, "cannot compare.* The columns are"),
        ({"where": "day >"}, "cannot compute.* The columns are"),
        ({"where": "zip"}, "true or false"),
        ({"where": "1 = 1"}, "uses no column"),
        ({"where": "country = 'Peru'"}, "no row meets"),
        ({"where": "sku IN (SELECT sku FROM read_csv('orders.csv'))"}, "cannot hold a query"),
        ({"where": "sku IN (/* ' */ SELECT sku FROM READ_CSV('orders.csv'))"}, "cannot hold a query"),
        ({"keep": "(SELECT 1) AS one"}, "cannot hold a query"),
        ({"keep": "county"}, "Did you mean 'country'"),
        ({"keep": "LOWER(name)"}, "needs a name"),
        ({"total": 2}, "there are 3 transactions"),
        ({"frequency": "Unit Price"}, "holds 2.5 in line 2"),
        ({"label": "title"}, "not a column"),
        ({"item_table": "orders.csv"}, "Name a column"),
        ({"transaction_table": {"order": [1, 2]}}, "no row for 1 transaction, such as '3'"),
        ({"bins": 3}, "records"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        pannier.read("orders.csv", **options)


def test_keep_gives_types():
    data = pannier.read("orders.csv", keep=["DAY", "country", "zip", "EXTRACT(quarter FROM day) AS quarter"])
    assert data.attributes.columns == ["day", "country", "zip", "quarter"]
    assert data.attributes.row(0) == (datetime.date(2024, 1, 31), "France", "01234", 1)
    assert pannier.read("orders.csv").attributes.shape == (3, 0)
    with pytest.warns(PannierWarning, match="several values of 'Unit Price'"):
        assert pannier.read("orders.csv", keep="Unit Price").attributes["Unit Price"].to_list() == [
            2.5,
            -2.5,
            9,
        ]


@pytest.mark.parametrize("day", ["31.01.2024", "31/01/2024 9:30", "1/31/2024", "2024-01-31T09:30:00"])
def test_dates_as_people_write_them(day):
    Path("dated.csv").write_text(f"order,item,day\n1,A,{day}\n2,B,{day.replace('2024', '2023')}\n")
    assert pannier.read("dated.csv", where="day > '2023-12-31'").items == ["A"]


def test_dates_that_can_be_read_in_two_ways():
    Path("dated.csv").write_text("order,item,day\n1,A,02/03/2024\n2,B,01/04/2024\n")
    with pytest.raises(InputError, match="STRPTIME"):
        pannier.read("dated.csv", where="day > '2024-03-31'")
    assert pannier.read("dated.csv", where="STRPTIME(day, '%d/%m/%Y') > DATE '2024-03-31'").items == ["B"]


def test_names_and_groups():
    assert pannier.read("orders.csv", label="name").items == ["bun (B)", "bun (C)", "tea"]
    assert pannier.read("orders.csv", roll_up="name", ignore="tea").items == ["bun"]
    Path("items.tsv").write_text("code\tshelf\nA\tdrinks\nB\tfood\nZ\tfood\n")
    assert pannier.read("orders.csv", item_table="items.tsv", roll_up="shelf").items == [
        "C",
        "drinks",
        "food",
    ]
    both = pannier.read("orders.csv", item_table="items.tsv", roll_up="shelf", label="name")
    assert both.items == ["bun", "drinks", "food"]


def test_transactions_that_the_file_leaves_out():
    Path("all.csv").write_text("id;till\n4;7\n3;8\n2;9\n1;\n")
    data = pannier.read("orders.csv", transaction_table="all.csv", keep=["till", "zip"], total=6)
    assert data.ids == ["1", "2", "3", "4", None, None]
    assert data.attributes["till"].to_list() == [None, 9, 8, 7, None, None]
    assert pannier.frequent_itemsets(data, top=1).rows() == [(["A"], 3, 0.5)]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("tea,bun,n,shop\n1,1,40,x\n1,0,10,y\n0,1,5,x\n0,1,0,x\n1,1,7,z\n", {}),
        ("id,tea,bun,n,shop\na,2,1,40,x\nb,3,0,10,y\nc,0,1,5,x\nd,1,1,7,z\n", {"layout": "counts"}),
        ("order,item,n,shop\n1,tea,40,x\n2,tea,10,y\n1,bun,40,x\n3,bun,5,x\n4,bun,7,z\n", {}),
        (
            'n,shop,items\n40,x,"tea,bun"\n10,y,tea\n5,x,bun\n7,z,bun\n',
            {"layout": "baskets", "item": "items"},
        ),
        ("n,shop,item1,item2\n40,x,tea,bun\n10,y,tea\n5,x,bun\n7,z,bun\n", {}),
    ],
)
def test_every_table_takes_a_context(text, options):
    Path("table.csv").write_text(text)
    data = pannier.read("table.csv", frequency="n", where="shop <> 'z'", keep="shop", **options)
    assert (len(data), data.items, data.catalog.counts.tolist()) == (55, ["bun", "tea"], [45, 50])
    assert data.attributes["shop"].value_counts(sort=True).rows() == [("x", 45), ("y", 10)]
    assert (
        len(pannier.read("table.csv", frequency="n", where="shop <> 'z'", keep_empty=True, **options)) == 62
    )


def test_a_kept_column_of_records_is_no_item():
    Path("records.csv").write_text("cap,type,site\nred,p,1\ntan,e,1\nred,e,2\n")
    data = pannier.read("records.csv", layout="records", keep="type", where="site = 1")
    assert (data.items, data.attributes.rows()) == (["cap=red", "cap=tan", "site=1"], [("p",), ("e",)])


def test_a_condition_may_be_about_an_item_of_a_matrix():
    Path("genes.csv").write_text("sample,TP53,KRAS,age\na,1,0,61\nb,1,1,45\nc,0,1,70\n")
    assert baskets(pannier.read("genes.csv", where="TP53 = 1 AND age > 50")) == {"a": "TP53"}


def test_plain_baskets_have_no_columns():
    Path("baskets.csv").write_text("tea,bun\ntea\n")
    with pytest.raises(InputError, match="where needs columns"):
        pannier.read("baskets.csv", where="tea = 1")


def test_a_glob_in_parquet():
    for order, part in pl.read_csv("orders.csv", try_parse_dates=True).group_by("sku"):
        part.write_parquet(f"{order[0]}.parquet")
    data = pannier.read("*.parquet", keep="country", where="day > '2024-02-01'", label="name")
    assert (baskets(data), data.attributes.rows()) == ({2: "Tea", 3: "Teabun"}, [("Spain",), ("France",)])
    assert data.summary().filtered == 2


def test_too_many_transactions_are_refused_at_once():
    Path("huge.csv").write_text("tea,bun,n\n1,1,1e15\n1,0,3\n")
    for options in ({"frequency": "n"}, {"ignore": "n", "total": 10**15}):
        with pytest.raises(LimitExceeded, match="transactions in one data set"):
            pannier.read("huge.csv", **options)


def test_french_invoices_under_their_names(real_data):
    where = "Quantity > 0 AND Country = 'France'"
    path = real_data / "baskets" / "online_retail.csv.gz"
    data = pannier.read(path, item="StockCode", label="Description", where=where)
    assert (len(data), "POSTAGE" in data.items) == (392, True)


DATED = """order,item,age,stage,day,icd
1,a,40,II,25/04/2024,250.1
2,b,20,II,03/04/2024,250.10
3,c,50,I,01/12/2025,3
"""


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("age > 30 AND stage = 'II'", ["1"]),
        ("STRPTIME(day, '%d/%m/%Y') < '2024-04-20'", ["2"]),
        ("day < '2024-04-20'", ["2"]),
        ("day = '25/04/2024'", ["1"]),
        ("day LIKE '%/2025'", ["3"]),
        ("icd = '250.10'", ["2"]),
    ],
)
def test_a_column_is_text_where_the_condition_treats_it_so(where, ids):
    Path("dated.csv").write_text(DATED)
    assert pannier.read("dated.csv", where=where).ids == ids


@pytest.mark.parametrize(
    "condition",
    ["day < '2024-01-01'", "day = '2024-04-03'", "'2024-01-01' <= day", "EXTRACT(month FROM day) = 4"],
)
def test_dates_in_an_unclear_order_are_never_compared_as_text(condition):
    Path("dated.csv").write_text(DATED.replace("25/04", "05/04"))
    with pytest.raises(InputError, match="day or the month first"):
        pannier.read("dated.csv", where=condition)
    with pytest.raises(InputError, match="day or the month first"):
        pannier.read("dated.csv", keep="day").filter(condition)


def test_files_must_agree_on_what_an_attribute_is():
    Path("a1.csv").write_text("order,item,day\n1,a,03/04/2024\n")
    Path("a2.csv").write_text("order,item,day\n2,a,03/04/2024\n3,b,25/04/2024\n")
    with pytest.raises(InputError, match="dates in only some of the files"):
        pannier.read("a?.csv", keep="day")
    days = pannier.read("a?.csv", keep="STRPTIME(day, '%d/%m/%Y') AS day").attributes["day"]
    assert days.dt.day().to_list() == [3, 3, 25]


def test_what_where_drops_does_not_come_back_from_the_table():
    options = {"where": "country = 'France'", "transaction_table": {"order": [1, 2, 3]}}
    assert pannier.read("orders.csv", **options).ids == ["1", "3"]
    assert pannier.read("orders.csv", **options, keep_empty=True).ids == ["1", "2", "3"]
    with pytest.warns(PannierWarning, match="keep_empty"):
        data = pannier.read("orders.csv", **options | {"transaction_table": {"order": [1, 2, 3, 4]}})
    assert data.ids == ["1", "3", "4"]


def test_names_and_frequencies_that_would_be_lost():
    with pytest.raises(InputError, match="two different columns the name 'x'"):
        pannier.read("orders.csv", keep=["zip AS x", "country AS x"])
    Path("counted.csv").write_text("order;item;n\n1;a;1.000\n2;b;7\n")
    with pytest.raises(InputError, match="line 2 may be thousands"):
        pannier.read("counted.csv", frequency="n")
    names = {"item": [1], "item_attribute": [2], "^x$": [3], "*": [4]}
    long = pannier.Transactions.from_baskets([["a"]]).with_attributes(names).to_long()
    assert long.row(0)[3:] == (1, 2, 3, 4)


def test_a_common_placeholder_is_a_doubt():
    Path("till.csv").write_text("order,item\n" + "".join(f"{at},tea\n{at},NONE\n" for at in range(20)))
    with pytest.warns(PannierWarning, match="'NONE' counts as an item"):
        pannier.read("till.csv")
