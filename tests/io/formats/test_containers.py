"""Parquet, JSON, workbooks, standard input and globs."""

import gzip
import io
import sys

import openpyxl
import pandas as pd
import polars as pl
import pytest
from contents import baskets, chances

import pannier
from pannier import InputError

EXPECTED = [{"a": 0.5, "b": 1}, {"b": 0.25}]


def parquet(columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["data.parquet", "data[1].parquet", "data"])
@pytest.mark.parametrize(
    "columns",
    [
        {"order_id": [4, 4, 2], "item": ["a", "b", "b"], "score": [0.5, 1, 0.25], "tags": [[1], [], []]},
        {"id": [4, 2], "a": [0.5, None], "b": [1, 0.25]},
        {
            "tid": [4, 2],
            "things": [[{"item": "a", "p": 0.5}, {"item": "b", "p": 1.0}], [{"item": "b", "p": 0.25}]],
        },
    ],
)
def test_parquet(read, columns, name):
    data = read(parquet({key: pl.Series(values, strict=False) for key, values in columns.items()}), name)
    assert (chances(data), data.ids) == (EXPECTED, [4, 2])


def test_parquet_keeps_integer_items_and_asks_for_unknown_roles(read):
    assert baskets(read(parquet({"basket": [[10, 9], []]}))) == [[9, 10], []]
    assert baskets(read(parquet({"order": [1, 1], "item": [10, 9]}), ignore="10")) == [[9]]
    assert baskets(read(parquet({"cap": ["red"]}), layout="records")) == [["cap=red"]]
    with pytest.raises(InputError, match="--transaction visit --item drug"):
        read(parquet({"visit": [1, 2], "drug": ["a", "b"]}))
    with pytest.raises(InputError, match="which column holds the baskets"):
        read(parquet({"x": [["a"]], "y": [["b"]]}))


def test_a_matrix_saved_by_pandas(read):
    frame = pd.DataFrame({"a": [0.5, None], "b": [1, 0.25]}, index=[7, 3])
    assert chances(read(frame.to_parquet())) == chances(read(frame.to_csv())) == EXPECTED


@pytest.mark.parametrize("name", ["data.json", "data.txt"])
@pytest.mark.parametrize(
    "text",
    [
        '[{"a": 0.5, "b": 1}, {"b": 0.25}]',
        '{"a": 0.5, "b": true}\r\n\r\n{"b": 0.25}\r\n',
        '{"transactions": [{"a": 0.5, "b": 1}, {"b": 0.25}]}',
        '{"t1": {"a": 0.5, "b": 1}, "t2": {"b": 0.25}}',
        '[{"id": 1, "a": 0.5, "b": 1}, {"id": 2, "a": null, "b": 0.25}]',
        '[{"id": 1, "items": {"a": 0.5, "b": 1}}, {"id": 2, "items": {"b": 0.25}}]',
        '[{"tid": 1, "item": "a", "p": 0.5}, {"item": "b", "tid": 1, "p": 1}, '
        '{"tid": 2, "item": "b", "p": "25%"}]',
        '{"tid": [1, 1, 2], "item": ["a", "b", "b"], "p": [0.5, 1, 0.25]}',
    ],
)
def test_json(read, text, name):
    assert chances(read(text, name)) == EXPECTED


def test_json_lists(read):
    assert baskets(read('[["007", "7"], []]', "data.json")) == [["007", "7"], []]
    assert baskets(read(gzip.compress(b"[7, 10]\n[]\n"), "data.jsonl.gz")) == [[7, 10], []]
    assert baskets(read('[["a"], ["b"]]', "data.jsonl")) == [["a"], ["b"]]
    assert baskets(read('["a"] \n \n["b"]', "data.jsonl")) == [["a"], ["b"]]
    assert baskets(read('["a"]\n', "data.jsonl")) == [["a"]]
    assert baskets(read("[1],b\n[2]\n", separator=",")) == [["[1]", "b"], ["[2]"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[["7", 7]]', "mix text and integers"),
        ('["a"]\n["b",]\n', "Line 2 is not valid JSON"),
        ('{"a": 1}\n{"a": 1.2}\n', "'a' is 1.2, in JSON value 2"),
        ('["a,b", "a"]', "must be a list"),
        ('[{"visit": 1, "drug": "a"}, {"visit": 2, "drug": "b"}]', "--transaction visit"),
        ('{"visit": ["v", "w"], "drug": ["a", "b"]}', "--layout records"),
        ("[" * 100_000, "nested too deeply"),
        ('{"a": {"0": 1, "1": 0}, "b": {"0": 1, "1": 1}}', "ids of baskets or names of columns"),
        ('{"order": {"0": 1}, "item": {"0": "a"}}', "list of rows"),
        ("3", "Expected a JSON list"),
        ("[]", "no transactions"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_json(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "data.json")


def test_workbooks(read):
    long = [
        ["Report"],
        [],
        [None, "Order", "Item", "Score"],
        [None, 1, "007", 1.2345678901234e-5],
        [None, 1, 7, "85%"],
    ]
    data = read(workbook(Sales=long), "data.xlsx")
    assert (chances(data), data.ids) == ([{"007": 1.2345678901234e-5, "7": 0.85}], ["1"])
    assert (data.summary().sheet, data.summary().separator) == ("Sales", None)
    assert baskets(read(workbook(S=[["a", "b"], [True, False], [1, 1]]))) == [["a"], ["a", "b"]]
    assert baskets(read(workbook(S=[["a\tx", "b, c"], ["d"], ["d"]]))) == [["a\tx", "b, c"], ["d"], ["d"]]
    assert baskets(read(workbook(S=[["a,b"], ["a"]]))) == [["a", "b"], ["a"]]
    with pytest.raises(InputError, match="'high', in row 6"):
        read(workbook(Sales=[[], *long[1:], [None, 2, "a", "high"]]))


def test_a_workbook_keeps_names_that_look_like_nothing(read):
    names = ["N/A", "NA", "NULL", "NaN", "None", "nan", "null"]
    data = read(workbook(S=[["order", "item"], *([1, name] for name in names), [1, "#DIV/0!"]]))
    assert data.items == names
    assert "error cells" in data.summary().line()


def test_one_of_several_sheets_must_be_chosen(read):
    content = workbook(Jan=[["order", "item"], [1, "a"]], Feb=[["order", "item"], [1, "b"]])
    assert read(content, sheet=" feb").items == read(content, sheet=3).items == ["b"]
    with pytest.raises(InputError, match=r"'Jan', 'Feb'.*--sheet Jan"):
        read(content)
    with pytest.raises(InputError, match="no sheet 'Mar'"):
        read(content, sheet="Mar")
    with pytest.raises(InputError, match="empty"):
        read(content, sheet=1)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a(0.5) b(1)\nb(0.25)\n"))))
    data = pannier.read("-")
    assert (chances(data), data.summary().source) == (EXPECTED, "standard input")


@pytest.fixture
def read_all(tmp_path):
    def save_and_read(*texts, **options):
        for number, text in enumerate(texts):
            (tmp_path / f"part{number}.csv").write_text(text)
        return pannier.read(tmp_path / "part*.csv", **options)

    return save_and_read


def test_long_rows_join_across_files(read_all):
    data = read_all("order,item,p\n1,a,.5\n2,b,.25\n", "order,item,p\n", "P;Item;Order\n1;b;1\n0,1;a;1\n")
    assert (chances(data), data.ids, data.summary().merged) == (EXPECTED, ["1", "2"], 1)


def test_other_layouts_follow_each_other(read_all):
    assert baskets(read_all("a,b\nb\n", "c,a\nc\n")) == [["a", "b"], ["b"], ["a", "c"], ["c"]]
    data = read_all("id,a,b\n1,.5,1\n", "id,b,c\n1,.25,0\n")
    assert (chances(data), data.ids) == (EXPECTED, [0, 1])
    catalog = read_all("cap,ring\nred,one\n", "ring,cap\ntwo,tan\n", layout="records").catalog
    assert catalog.groups[catalog.ranks].tolist() == [0, 0, 1, 1]


def test_the_files_of_a_glob_must_agree(read_all):
    with pytest.raises(InputError, match=r"part0.csv and .*part1.csv are not laid out alike"):
        read_all("order,item,p\n1,a,.5\n", "order,item\n2,a\n")
    with pytest.raises(InputError, match=r"part1.csv: There is no transaction id in line 2"):
        read_all("order,item\n1,a\n", "order,item\n,a\n")
