"""A file is read rightly, or refused with advice that holds a right reading. A doubt is a warning."""

import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from contents import baskets, counts
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pannier import InputError, PannierWarning, Transactions


def readings(read, text, **options):
    """What the file gives as it is, or else under each line of advice, typed as it is shown."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return [read(text, **options)]
        except InputError as error:
            advice = re.findall(r"\n  (.*?) \(--.*\)   ([\d,]+) transaction", str(error))
        found = [read(text, **options | eval(f"dict({keywords})")) for keywords, _ in advice]
    assert [f"{len(data):,}" for data in found] == [shown for _, shown in advice]
    return found


TEA = {"tea": 3, "bun": 2, "jam": 1}


@pytest.mark.parametrize(
    "text",
    [
        "Hugo_Symbol\tS1\tS2\tS3\ntea\t1\t1\t1\nbun\t1\t0\t1\njam\t0\t1\t0\n",
        "Hugo_Symbol,Entrez_Gene_Id,S1,S2,S3\ntea,71,1,1,1\nbun,72,1,0,1\njam,73,0,1,0\n",
        "Case ID\ttea\tbun\tjam\tAKT1\tAKT2\n"
        "S1\tMUT;\tAMP;\t\t\t\nS2\tMUT;\t\tMUT;\t\t\nS3\tAMP;\tMUT;\t\t\t\n",
        "RespondentID,Drinks? - 1,Drinks? - 2,Drinks? - 3\n11,tea,bun,\n12,tea,,jam\n13,tea,bun,\n",
        "respondent_id,Which drinks?,,\n,tea,bun,jam\n11,tea,bun,\n12,tea,,jam\n13,tea,bun,\n",
        'ResponseId,Q_a,Q_b,Q_c\nResponse ID,A?,B?,C?\n"{""ImportId"":1}",{1},{2},{3}\n'
        "R1,tea,bun,\nR2,tea,,jam\nR3,tea,bun,\n",
        "order_id,tea,bun,jam,Remarks\n1,1,1,0,checked\n2,1,0,1,\n3,1,1,0,late\n",
        "Name;Year;tea;bun;jam;Rating\nA;1995;1;1;0;4.15\nB;1995;1;0;1;3.2\nC;1996;1;1;0;3\n",
        "Transaction,Item 1,Item 2\n2,tea,bun\n2,tea,jam\n2,tea,bun\n",
        "907,tea,bun\n12,tea,jam,\n455,tea,bun\n",
        "x9f,tea,bun\n3ab,tea\n77c,tea,bun,jam\n",
        '"tea,bun"\n"tea,jam"\n"tea,bun"\n',
        '"","itemList"\n"1","tea,bun"\n"2","tea,jam"\n"3","tea,bun"\n',
        """id,items\n1,"('tea', 'bun')"\n2,"('tea',)"\n3,"('tea', 'bun', 'jam')"\n4,()\n""",
        "id,items\n1,['tea' 'bun']\n2,['tea']\n3,['tea' 'bun' 'jam']\n",
        """id,items\n1,"frozenset({'tea', 'bun'})"\n2,{'tea'}\n3,"[np.str_('tea'), 'bun', 'jam']"\n""",
        'id,items\n1,"c(""tea"", ""bun"")"\n2,tea\n3,"c(""tea"", ""bun"", ""jam"")"\n4,character(0)\n',
        'id,items\n1,"{tea,bun}"\n2,{tea}\n3,"{tea,bun,jam}"\n',
        """id,items\n1,"['tea', 'bun', nan]"\n2,['tea']\n3,"['tea', 'bun', 'jam']"\n4,NA\n""",
        """id,items\n1,"{'tea': 1, 'bun': 1}"\n2,"[('tea', 1), ('jam', 1)]"\n3,"{'tea': 1.0, 'bun': 1}"\n""",
        "Hugo_Symbol,Tumor_Sample_Barcode,p\ntea,1,1\nbun,1,1\njam,1,0\ntea,2,1\nbun,2,1\ntea,3,1\njam,3,1\n",
        "tea,bun,jam,description\n1,1,0,first\n1,0,1,second\n1,1,0,third\n",
        "('tea', 'bun')\n('tea',)\n('tea', 'bun', 'jam')\n",
        'Order #,Product(s)\n101,"1× tea, 2× bun"\n102,"2× tea, 1× bun, 1× jam"\n103,1× tea\n',
        "Name,Lineitem name,Address1,Address2,Receipt Number\n#1,tea,1 Elm Rd,,\n#1,bun,,,\n#2,tea,,,\n"
        "#3,jam,,,\n#3,tea,,,\n#3,bun,,,\n",
        "tea,bun,jam,n\n1,1,0,2\n1,0,1,1\n",
    ],
)
def test_a_right_reading_is_made_or_offered(read, text):
    assert TEA in [counts(data) for data in readings(read, text)]


def test_the_sign_within_a_cell(read):
    text = 'respondent,roles\n1,"Baker, night"\n2,"Baker, night;Driver"\n3,"Clerk, day"\n'
    text += '4,"Driver;Clerk, day"\n'
    assert counts(read(text, item="roles")) == {"Baker, night": 2, "Clerk, day": 2, "Driver": 2}
    assert "night;Driver" in read(text, item="roles", list_separator="comma").items
    assert read("id,items\n1,a/b\n", list_separator="/").items == ["a", "b"]
    assert [data.items for data in readings(read, 'id,items\n1,"a,b;c"\n')] == [["a,b", "c"], ["a", "b;c"]]
    with pytest.raises(InputError, match="cut short"):
        read('id,items\n1,[1 2 ... 9]\n2,"[1, ..., 9]"\n')


@pytest.mark.parametrize(
    ("cells", "items"),
    [
        (["c(1, 5)", "4"], ["1", "4", "5"]),
        (['["a\\/b", "\\ud83c\\udf55", null]'], ["a/b", "🍕"]),
        (["2 x 4 stud,1 x 4 stud"], ["1 x 4 stud", "2 x 4 stud"]),
    ],
)
def test_names_within_lists(read, cells, items):
    assert read(pl.DataFrame({"items": cells}).with_row_index("id").write_csv()).items == items


def test_items_in_rows_and_marks(read):
    text = "track,S1,S2,S3\nKRAS,MUT,,\nEGFR,AMP,MUT,NA\n"
    data = read(text, layout="marks", transpose=True, ignore="NA")
    assert (baskets(data), data.ids) == ([["EGFR", "KRAS"], ["EGFR"], []], ["S1", "S2", "S3"])
    assert read("gene,a,b\nP,1,0\nQ,1,1\n", transpose=False).items == ["a", "b"]
    assert counts(read("who,a,b\nP,0.5,0\nQ,1,1\n", transpose=True)) == {"P": 0.5, "Q": 2}


def test_one_spelling_for_all(read):
    text = "order,item,p\n1,Milk,.5\n1,milk,.25\n2,milk,1\n3,ＭＩＬＫ,1\n"
    text += "3,oat  bar,1\n4,oat bar,1\n5,oat bar,1\n5,None,1\n"
    with warnings.catch_warnings(action="error"):
        assert counts(read(text, ignore_case=True, ignore="NONE")) == {"milk": 2.5, "oat bar": 3}
    assert counts(read(text, ignore_case=True, repeats="any"))["milk"] == 2.625


@pytest.mark.parametrize(
    ("text", "options", "doubt"),
    [
        ("Milk,bread\nmilk,eggs,tea\nMILK\nmilk\n", {}, "'milk', 'Milk', 'MILK' differ.*ignore_case=True"),
        ("order,item,count\n1,owl,2\n1,wren,0\n2,tit,3\n", {}, "where='count > 0'"),
        ("order,item,Qty \n1,tea,2\n2,tea,-2\n", {}, "where='Qty > 0'"),
        ("order,item,qty,p\n1,tea,2,1\n2,tea,-2,.5\n", {}, "where='qty > 0'"),
        ("tea,POSTAGE\ntea\n", {"ignore": "POSTGE", "ignore_case": True}, "'POSTGE'"),
        ("order,item,weight\n1,a,0.5\n", {}, "--probability weight"),
        ("sample,A,B\ns1,0,\ns2,1,1\ns3,,0\n", {}, "Empty cells in 'A', 'B'.*unknown"),
        ("sample,A,B\ns1,MUT,0\ns2,,MUT\n", {"layout": "marks"}, "'0' counts as a mark"),
        ("order,item\n1,1× Tea\n1,Bun\n2,2× Tea\n", {}, "differ only in a quantity"),
        ("tea,POSTAGE\ntea\n", {"ignore": "POSTGE"}, "'POSTGE'.*nearest are 'POSTAGE'"),
        ("tea,POSTAGE\n1,0\n1,1\n", {"ignore": "POSTGE"}, "'POSTGE'.*nearest are 'POSTAGE'"),
    ],
)
def test_a_doubt_is_one_warning(read, text, options, doubt):
    with pytest.warns(PannierWarning, match=doubt) as caught:
        read(text, **options)
    assert len(caught) == 1


@pytest.mark.filterwarnings("error::pannier.PannierWarning")
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("order,item,count\n1,owl,2\n1,wren,0\n2,tit,3\n", {"where": "count > 0"}),
        ("sample,A,B\ns1,1,\ns2,1,1\n", {}),
        ("sample,A,B\ns1,0,NA\ns2,1,1\n", {"ignore": "NA"}),
        ("n,Item 1,Item 2\n2,tea,NONE\n1,tea,\n", {"ignore": ["n", "NONE"]}),
    ],
)
def test_a_settled_doubt_is_none(read, text, options):
    assert len(read(text, **options)) == 2


def test_a_long_file_is_tried_on_its_start(read):
    with pytest.raises(
        InputError, match=r"(?s)its start gives.*--transaction visit --item drug\)   \d+,\d+ "
    ):
        read("visit,drug\n" + "".join(f'{row // 2},"drug\n{row % 7}"\n' for row in range(60_000)))


def test_a_frame_of_padded_baskets():
    rows = [["tea", "bun"], ["tea", None]]
    for frame in (pd.DataFrame(rows), pl.DataFrame(rows, orient="row")):
        assert baskets(Transactions.from_baskets(frame)) == [["bun", "tea"], ["tea"]]
    assert baskets(Transactions.from_baskets(pd.DataFrame([[5, 7], [5]]))) == [[5, 7], [5]]
    for table in ([["o1", "tea"], ["o1", "bun"]], [[1, 1], [1, None]]):
        with pytest.raises(InputError, match="several ways"):
            Transactions.from_baskets(pd.DataFrame(table))


ITEMS = [
    ["tea", "bun", "jam", "oat milk", "fig", "rye"],
    ["AKT1", "AKT2", "AKT3", "KRAS", "EGFR", "TP53"],
    ["85123A", "71053", "84406B", "22752", "21730", "22633"],
]
IDS = [
    lambda n: n + 1,
    lambda n: 5000 + n * 7919 % 1009,
    lambda n: f"S-{n * 31 % 1009}",
    lambda n: f"#{n + 1001}",
]


def table_in(layout, rows, items, ids, key, role):
    """The header and rows of a layout, as lists of cells."""
    numbered, widest = list(zip(ids, rows, strict=True)), max(map(len, rows))
    padded = [[*row, *[""] * (widest - len(row))] for row in rows]
    header = [f"Item {at + 1}" for at in range(widest)]

    def by_item(mark, blank):
        return [
            [key, *items],
            *([id, *(mark(item) if item in row else blank for item in items)] for id, row in numbered),
        ]

    return {
        "baskets": rows,
        "padded": padded,
        "ids first": [[id, *row] for id, row in numbered],
        "numbered": [[key, *header], *([id, *row] for id, row in zip(ids, padded, strict=True))],
        "long": [[key, role], *([id, item] for id, row in numbered for item in row)],
        "long with more": [
            [key, "price", role],
            *([id, len(item), item] for id, row in numbered for item in row),
        ],
        "lists": [[key, role], *([id, ";".join(row)] for id, row in numbered)],
        "matrix": by_item(lambda _: 1, 0),
        "counts": by_item(len, 0),
        "marks": by_item(lambda _: "MUT", ""),
        "own names": by_item(str, ""),
        "items in rows": [["gene", *ids], *list(zip(*by_item(lambda _: 1, 0), strict=True))[1:]],
    }[layout]


LAYOUTS = (
    "baskets,padded,ids first,numbered,long,long with more,lists,matrix,counts,marks,own names,items in rows"
)


@pytest.mark.parametrize("layout", LAYOUTS.split(","))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    items=st.sampled_from(ITEMS),
    name=st.sampled_from(IDS),
    key=st.sampled_from(["order_id", "id", "Visit", "Name", "sample"]),
    role=st.sampled_from(["item", "drug", "Lineitem name", "code"]),
    size=st.sampled_from([8, 15, 40, 500]),
    separator=st.sampled_from(",\t"),
    seed=st.integers(0, 1000),
)
def test_any_layout_is_read_rightly_or_refused_with_a_right_reading(
    read, layout, items, name, key, role, size, separator, seed
):
    random = np.random.default_rng(seed)
    rows = [random.choice(items, 1 + at % 4, replace=False).tolist() for at in random.permutation(size)]
    table = table_in(layout, rows, items, [name(at) for at in range(size)], key, role)
    text = "".join(separator.join(map(str, row)) + "\n" for row in table)
    assert list(map(sorted, rows)) in [baskets(data) for data in readings(read, text)]
