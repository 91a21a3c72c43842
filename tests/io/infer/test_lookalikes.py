"""Files that look like another layout are read right, or refused with options that lead there."""

import io

import pandas as pd
import polars as pl
import pytest
from contents import baskets, chances

import pannier
from pannier import InputError, Transactions

AB_A_B = [["a", "b"], ["a"], ["b"]]
BASKETS, COUNTS = {"layout": "baskets"}, {"layout": "counts"}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,a,b\n1,a,b\n2,a,\n3,,b", {}),
        ("a,b\na,b\na,\n,b", {}),
        ("a,b\nx,X\nx,\n,x", {}),
        ("Name,a,b\nAnn,✓,✓\nBob,✓,\nCy,,✓", {}),
        ("Respondent,a,b\n7,x,x\n8,x,\n9,,x", {"layout": "matrix"}),
        ("a,b\n✓,✓\n✓,x\nx,✓", {"ignore": "x"}),
        ("a,b\n1,1\n1,NA\nNA,1", {"ignore": "NA"}),
        ("a,b\n1,1\n1,9\n9,1", {"ignore": 9}),
        ("Produkt 1;Produkt 2\na;b\na;\nb;", {}),
        ("Wahl 1;Wahl 2\na;b\na;\nb;", BASKETS),
        ("Patient,Diagnosis 1,Diagnosis 2\nP0,a,b\nP1,a,\nP2,b,", {}),
        (
            "order_id,date,item1,item2,paid\n1,2024-01-01,a,b,card\n2,2024-01-01,a,,cash\n3,2024-01-02,b,,card",
            {},
        ),
        ("id,first,second\n1,a,b\n2,a,\n3,b,", {**BASKETS, "transaction": "id"}),
        ("TID,Items\n1,a b\n2,a\n3,b", {**BASKETS, "item": "Items"}),
        ("Name,a,b\nAnn,1,1\nBob,1,0\nCy,0,1\nTotal,2,2", COUNTS),
        ("Name,a,b\nAnn,1,1\nBob,1,0\nCy,0,1\nTotal,2,2\nAverage,0.67,0.67", {}),
        ("Row Labels,a,b,Grand Total\n1,2,1,3\n2,1,,1\n3,,1,1\nGrand Total,3,2,5", COUNTS),
        ("id,a,b,Total\n1,1,1,2\n2,1,0,1\n3,0,1,1", {}),
        ("session,species,present\n1,a,1\n1,b,1\n2,a,1\n2,b,0\n3,b,1", {}),
        ("session,species,detected\n1,a,yes\n1,b,yes\n2,a,yes\n2,b,no\n3,b,yes", {}),
        (" order | item\n-------+-----\n 1 | a\n 1 | b\n 2 | a\n 3 | b\n(4 rows)", {}),
        ("| order | item |\n|:--|---|\n| 1 | a |\n| 1 | b |\n| 2 | a |\n| 3 | b |", {}),
        ("T1,a,b\nT2,a\nT3,b", {"transaction": 0}),
        ("0,a,b\n1,a\n2,b", {**BASKETS, "transaction": "0"}),
        ("id,first,second\n1,a,b\n2,a,\n3,b,", {**BASKETS, "transaction": 0}),
    ],
)
def test_read_right(read, text, options):
    assert baskets(read(text, **options)) == AB_A_B


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("order_id,tea,stock\n1,1,1\n2,0,1\n3,1,0", [["stock", "tea"], ["stock"], ["tea"]]),
        ("order_id,product_id,reordered\n1,1,1\n1,7,0\n2,1,0", [["1", "7"], ["1"]]),
        ("1,2.0,3.0\n2,,\n3,1.0,\n2,,", [["1", "2", "3"], ["2"], ["1", "3"], ["2"]]),
        ("0,1,2\n1,2.0,3.0\n2,,\n3,1.0,", [["1", "2", "3"], ["2"], ["1", "3"]]),
        ("1.0,1,beta\n1", [["1", "1.0", "beta"], ["1"]]),
        ("x,y,z\nx\nx,y", [["x", "y", "z"], ["x"], ["x", "y"]]),
        ("a,b,c\na,,\na,,", [["a", "b", "c"], ["a"], ["a"]]),
        ("tea,vitamin B1,vitamin B2\nmilk", [["tea", "vitamin B1", "vitamin B2"], ["milk"]]),
        ("id,Yes,No,Maybe\n1,Yes,,\n2,,No,\n3,,,Maybe", [["Yes"], ["No"], ["Maybe"]]),
        ("No,a\nNo,Yes\nYes,No", [["a"], ["No"]]),
        ("id,a,Total\n1,1,0\n2,0,1", [["a"], ["Total"]]),
    ],
)
def test_the_values_decide(read, text, expected):
    assert baskets(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("id,first,second,third\nk,a,,\nl,b,,\nm,a,first,", {}, "--layout baskets --transaction id"),
        ("T1,a,b\nT2,a\nT3,b", {}, "--layout baskets --transaction 0"),
        ("Q1,Q2\nlow,high\nhigh,high\nlow,", {}, "--layout records"),
        ("0,1,2\n1,,\n2,,\n5,7,", {}, "header that pandas wrote"),
        ("a,b\n✓,✓\n✓,x\nx,✓", {}, "--ignore x"),
        ("a,b\n1,1\n1,NA\n0,1", {}, "--ignore NA"),
        ("a,b\n1,NA\nNA,1\nNA,NA", {"layout": "matrix"}, "--ignore NA"),
        ("order_id,tea,milk,stock\n1,2,0,3\n2,0,1,0\n3,1,1,2", {}, "--layout counts"),
        ("TID,Items\n1,a b\n2,a\n3,b", {}, "--layout baskets --item Items"),
        ("Sales,May\nStore,Bonn\n\ncolour,size\nred,S\ntan,L", {"layout": "records"}, "Start each title"),
        ("order,item\n1.23457E+12,a\n1.23457E+12,b", {}, "line 2 was rounded"),
        ("order,item,Score (%)\n1,a,0.5", {}, "says percent"),
        ("1,a\n1,b\n2,a", {"layout": "long"}, "needs a header"),
        ("id,items,p\n1,a,1", {**BASKETS, "item": "items", "probability": "p"}, "no column of probabilities"),
    ],
)
def test_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("top", ["Sales,May\nStore,Bonn\n\ncolour,size\n", "colour,size\n\n"])
def test_a_blank_row_ends_titles_only_if_a_header_follows(read, top):
    data = read(top + "red,S\ntan,L\n" * 3, layout="records")
    assert baskets(data) == [["colour=red", "size=S"], ["colour=tan", "size=L"]] * 3


def test_a_header_can_say_percent(read):
    assert chances(read("recording,species,Confidence (%)\n1,owl,85\n1,tit,1")) == [
        {"owl": 0.85, "tit": 0.01}
    ]


@pytest.fixture(params=["jsonl", "parquet"])
def read_lists(read, request):
    def save_and_read(columns, **options):
        frame = pl.DataFrame({"id": ["x", "y"], "items": [["cat", "dog"], []], **columns})
        (frame.write_ndjson if request.param == "jsonl" else frame.write_parquet)(saved := io.BytesIO())
        return read(saved.getvalue(), f"data.{request.param}", **options)

    return save_and_read


def test_a_list_of_probabilities_is_paired_with_the_items(read_lists):
    values, expected = [[0.9, 0.01], []], [{"cat": 0.9, "dog": 0.01}, {}]
    assert chances(read_lists({"probability": values})) == expected
    assert chances(read_lists({"w": values}, probability="w")) == expected
    assert chances(read_lists({"w": values}, probability="w", item="items", layout="baskets")) == expected
    assert baskets(read_lists({"w": values}, probability=False)) == [["cat", "dog"], []]


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"w": [[0.9, 0.1], []]}, {}, "--probability w"),
        ({}, {"probability": "nope"}, "not a column"),
        ({"scores": [[0.9], [0.1]]}, {}, r"one probability for each item in \D+1"),
        ({"w": [0.9, 0.1]}, {"probability": "w"}, "one probability for each item"),
        ({"scores": [[0.9, 1.5], []]}, {}, "'dog' is 1.5"),
    ],
)
def test_lists_that_do_not_pair(read_lists, columns, options, message):
    with pytest.raises(InputError, match=message):
        read_lists(columns, **options)


def test_the_index_of_a_series_gives_the_ids():
    assert Transactions.from_baskets(pd.Series([["a"], ["b"]], index=["p", "q"])).ids == ["p", "q"]


def test_a_survey_of_own_names_needs_only_one_gap(read):
    data = read("tea,milk,jam\n" + "tea,milk,\ntea,,\ntea,milk,jam\n" * 10 + ",milk,\n")
    assert baskets(data) == [["milk", "tea"], ["tea"], ["jam", "milk", "tea"]] * 10 + [["milk"]]


@pytest.mark.parametrize(
    ("cells", "advice", "expected"),
    [
        (["1", "0", "0", "1"], "--probability mutated", [{"a": 1}, {"b": 1}]),
        (["yes", "no", "yes", "yes"], "--probability mutated", [{"a": 1}, {"a": 1, "b": 1}]),
        (["0.5", "1", "1", "1"], "--probability mutated", [{"a": 0.5, "b": 1}, {"a": 1, "b": 1}]),
        (["3", "0", "0", "2"], "--where .*mutated.* > 0. --keep-empty", None),
    ],
)
def test_a_melted_matrix_is_not_read_as_everything_everywhere(read, cells, advice, expected):
    text = "order,item,mutated\n1,a,{}\n1,b,{}\n2,a,{}\n2,b,{}\n".format(*cells)
    with pytest.raises(InputError, match=advice):
        read(text)
    assert baskets(read(text, probability=False)) == [["a", "b"]] * 2
    if expected:
        assert chances(read(text, probability="mutated")) == expected


def test_a_melted_matrix_of_numbered_items_in_parquet(tmp_path):
    rows = pl.DataFrame({"order": [1, 2, 1, 2], "item": [7, 7, 30, 30], "seen": [True, True, True, False]})
    rows.write_parquet(path := tmp_path / "melted.parquet")
    with pytest.raises(InputError, match="--probability seen"):
        pannier.read(path)
    assert baskets(pannier.read(path, probability="seen")) == [[7, 30], [7]]


def test_a_flag_beside_ordinary_long_rows_is_left_alone(read):
    assert baskets(read("order,item,reordered\n1,a,0\n1,b,1\n2,a,1\n3,b,0\n")) == AB_A_B
    assert baskets(read("order,item,quantity,note\n1,a,2,\n1,b,1,\n2,a,1,\n2,b,5,\n")) == [["a", "b"]] * 2


@pytest.mark.parametrize(("title", "copies"), [("Sales in May", 1), ("May sales", 30)])
def test_a_title_straight_above_baskets(read, title, copies):
    rows = "whole milk,tea\ntea\nwhole milk\n" * copies
    with pytest.raises(InputError, match="may be a title or a basket"):
        read(f"{title}\n{rows}")
    assert len(read(f"# {title}\n{rows}")) == len(read(f"{title}\n{rows}", **BASKETS)) - 1 == 3 * copies


def test_a_first_basket_of_one_ordinary_item_is_no_title(read):
    assert baskets(read("whole milk\na,b\na\nb\n")) == [["whole milk"], *AB_A_B]
    assert len(read("whole milk\n" + "a,b\na\n" * 3000 + "a, whole milk\n")) == 6002
