"""Each layout is read right, or refused with the cause."""

import pytest
from contents import baskets, chances

from pannier import InputError

AB_A_B = [["a", "b"], ["a"], ["b"]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b\na\nb", {}),
        ("a b\na\nb\n", {}),
        ("  a \t b \n a\nb  \n", {"separator": " "}),
        ("a, b, b\n\na\n,\nb\n", {}),
        ('"a" , "b"\n"a"\n"b"\n', {}),
        ("a,b\na,\nb,\n", {}),
        ("a:b\na\nb\n", {"separator": ":"}),
        ("sep=;\na;b\na\nb\n", {}),
        ('# made by hand, "today\n% more\n@CONVERTED_FROM_TEXT\n#version 2\na,b\na\nb\n', {}),
        ("a,b,NONE\na\nb,?\n", {"ignore": ["NONE", "?"]}),
        ("Item 1,Item 2\na,b\na,\nb,\n", {}),
        ("0,1\na,b\na,\nb,\n", {}),
        (",0,1\n0,a,b\n1,a,\n2,b,\n", {}),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,a,\n1,b,\n", {"ignore": "Item(s)"}),
        ("tid,items\nT1,a,b\nT2,a\nT3,b\n", {"layout": "baskets", "transaction": "tid"}),
        ('tid,items\n1,"a, b"\n2,a\n3,b\n', {"layout": "baskets", "item": "items"}),
        ("tid,items\n1,\"['a', 'b']\"\n2,['a']\n3,['b']\n", {"layout": "baskets", "item": "items"}),
        ("order_id,item\n1,a\n2,a\n1,b\n3,b\n", {}),
        ("tid,items\nT1,a,b\nT2,a\nT3,b\n", {}),
        ("order,item\n1,a\n1,b\n2,a\n3,b\n\n4 rows exported\n", {}),
        ("Items\na,b\na\nb\n", {}),
        ("day,order,item\n1/5,1,a\n1/5,1,b\n1/5,2,a\n2/5,3,b\nTotal,7,\n", {}),
        ("['a', 'b']\n['a']\n['b']\n", {}),
        ('tid,items\n1,"a,b"\n2,a\n3,b\n', {}),
        ('products\n"a,b"\na\nb\n', {}),
        ("```csv\na,b\na\nb\n```\n", {}),
        ("order,item,qty\n1,a,2\n1,b,2\n2,a,2\n3,b,2\nTotal,,8\n", {}),
        ("id,a,b\n1.0,2.0,1.0\n2.0,1.0,0.0\n3.0,0.0,5.0\nTotal,3,6\n", {"layout": "counts"}),
        ("order\ttime\titem\n1\t9:00:00\ta\n1\t9:00:00\tb\n2\t9:30:00\ta\n3\t9:30:01\tb\n", {}),
        ("order item\n1 a\n1 b\n2 a\n3 b\n", {}),
        (" Invoice No ,Qty,PRODUCT\n1,5,a\n1,5,b\n2,5,a\n3,5,b\n", {}),
        ("id,item\n1,a\n1,b\n2,a\n3,b\n", {}),
        ("visit,drug\n1,a\n1,b\n2,a\n3,b\n", {"transaction": "VISIT", "item": " drug"}),
        ("order,drug\n1,a\n1,b\n2,a\n3,b\n", {"item": "drug"}),
        ("who,day,item\n1,mo,a\n1,mo,b\n1,tu,a\n2,mo,b\n", {"transaction": ["who", "day"]}),
        ("order,item\n1,a\n1,b\norder,item\n2,a\n3,b\n", {}),
        ("order,item,score\n1,a,5\n1,b,\n2,a,.2\n3,b,0\n", {"probability": False}),
        ("a,b\n1,1\n1,0\n0,1\n", {}),
        ("a b\n1 1\n1 0\n0 1\n", {}),
        ("a,b\nTRUE,yes\nY,No\nfalse,t\n", {}),
        ("a,b\n1,1\n1,\n,1\n", {}),
        ("a,b\n1,1\n1\n,1\n", {}),
        ("a,b,never\n1.0,1.0,0\n1.0,0.0,0\n0.0,1.0,0\n", {}),
        (",a,b\n0,1,1\n1,1,0\n2,0,1\n", {}),
        (",name,a,b\n0,x,1,1\n1,y,1,0\n2,z,0,1\n", {}),
        ("a,b,Customer ID\n1,1,17\n1,0,18\n0,1,19\n", {}),
        ('"a" "b"\n"1" 1 1\n"2" 1 0\n"3" 0 1\n', {}),
        ("a,b,note\n1,1,x\n1,0,x\n0,1,y\n", {"ignore": "note"}),
        ("a,b\n.5,.1\n1,0\n0,.2\n", {"probability": False}),
        ("a,b\n3,.5\n12,0\n,1\n", {"layout": "counts"}),
        ("name,a,b\nx,1,0\ny,1,0\nx,0,1\nz,0,1\n", {"transaction": "name"}),
        ("a(0.5) b(1)\na(0.1)\nb(0.2)\n", {"probability": False}),
    ],
)
def test_certain_files(read, text, options):
    assert baskets(read(text, **options)) == AB_A_B


@pytest.mark.parametrize(
    "text",
    [
        "a(0.85) b(1)\nb(0.5) c(0)\n",
        "a (0.85) b (1.0)\n# a remark (in brackets)\n\nb (.5)\n",
        "a(0,85) b(1)\nb(0,5)\n",
        "a(85%),b(100 %)\nb(5e-1),\n",
        "a (0,85);b (1)\nb (0,5);\n",
        '"a(0.85)"\t"b(1)"\n"b(0.5)"\n',
        "a\tb:0.85\t1 \nb:0.5\n",
        "a\tb:1.85:0.85\t1\nb:0.5:0.5\n",
        "a b:0.85 1\nb:0.5\n",
        "order,item,probability\n1,a,8.5e-1\n1,b,1\n2,b,50%\n2,c,0\n",
        "Order;Item;Confidence\n1;a;0,85\n1;b;1\n2;b;0,5\n",
        'tid,item,score\n1,a,"0,85"\n1,b,"1"\n2,b," 0,5 "\n',
        "a;b\n0,85;1\n0;0,5\n",
        "sample\ta\tb\ns1\t85%\tyes\ns2\t\t.5\n",
    ],
)
def test_uncertain_files(read, text):
    assert chances(read(text)) == [{"a": 0.85, "b": 1}, {"b": 0.5}]


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,b,c\na,,\nb,,\n", {}, [["a", "b", "c"], ["a"], ["b"]]),
        ("1,5,9\n2,5\n3,9\n", {}, [["1", "5", "9"], ["2", "5"], ["3", "9"]]),
        ("1 5 \n2 5 \n", {}, [["1", "5"], ["2", "5"]]),
        ("5 7\n1\n1 0\n", {}, [["5", "7"], ["1"], ["0", "1"]]),
        ("a b\nc d\n", {"name": "words.dat"}, [["a", "b"], ["c", "d"]]),
        ("a,b\nb,c\n", {"layout": "baskets"}, [["a", "b"], ["b", "c"]]),
        ("whole milk\nrye bread\n", {"layout": "baskets", "separator": ","}, [["whole milk"], ["rye bread"]]),
        ("#1 combo,fries\nfries\n", {}, [["#1 combo", "fries"], ["fries"]]),
        ("#sun\n#sun #sea\n#sea\n", {}, [["#sun"], ["#sea", "#sun"], ["#sea"]]),
        (
            "ticket,product\nproduct\nticket,pen,ink\n",
            {},
            [["product", "ticket"], ["product"], ["ink", "pen", "ticket"]],
        ),
        ("item1,item2\nitem2\nitem1\n", {}, [["item1", "item2"], ["item2"], ["item1"]]),
        ("Coke (0.5),bread\nCoke (0.5)\n", {}, [["Coke (0.5)", "bread"], ["Coke (0.5)"]]),
        ("Coke (330),Fanta (500)\nCoke (330)\n", {}, [["Coke (330)", "Fanta (500)"], ["Coke (330)"]]),
        ("Coke (0.5),Tea (1)\nTea (1)\n", {"probability": False}, [["Coke (0.5)", "Tea (1)"], ["Tea (1)"]]),
        ("thé vert,a\nthe\u0301\xa0vert\n", {}, [["a", "thé vert"], ["thé vert"]]),
        ("007,7,NA\nnull,007\n", {}, [["007", "7", "NA"], ["007", "null"]]),
        ("bread,1\n1\n", {}, [["1", "bread"], ["1"]]),
        ("t:1,u:1\nt:1\n", {}, [["t:1", "u:1"], ["t:1"]]),
        (
            "salt, fine;milk\nsalt, fine\nmilk;tea\n",
            {},
            [["milk", "salt, fine"], ["salt, fine"], ["milk", "tea"]],
        ),
        (
            '12" pizza,a\na\n7" pizza,"Best" tea\n',
            {},
            [['12" pizza', "a"], ["a"], ['"Best" tea', '7" pizza']],
        ),
        ('"two\r\nlines",a\r\na\r\n', {}, [["a", "two\nlines"], ["a"]]),
        ("order,item\n1,a\n2,\n3\n,\n", {}, [["a"], [], []]),
        ("order,item\n1,a\n2,NONE\n", {"ignore": "NONE"}, [["a"], []]),
        ("order,item\n007,a\n7,b\n", {}, [["a"], ["b"]]),
        ("a,b\n1,0\n0,0\n,\n\n0,1\n", {}, [["a"], [], ["b"]]),
        ("a,b\n1,\n,\n\n,1\n", {}, [["a"], [], ["b"]]),
        ("10,20\n1,0\n1,1\n", {}, [["10"], ["10", "20"]]),
        ("ticket,pen\n1,0\n1,1\n0,1\n", {}, [["ticket"], ["pen", "ticket"], ["pen"]]),
        ("101,205\n3,0\n", {"layout": "counts"}, [["101"]]),
        ("1,0,1\n0,1,1\n", {"layout": "matrix"}, [["0", "2"], ["1", "2"]]),
        ("id,cap,ring\n1,red,?\n2,,one\n", {"layout": "records", "ignore": "?"}, [["cap=red"], ["ring=one"]]),
    ],
)
def test_near_misses(read, text, options, expected):
    assert baskets(read(text, **options)) == expected


NAMES = ["007", "7", "NA", "null", "t:1", "salt, fine", '12" pizza', "Coke (330)", "thé", "a  b", "=1+1"]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("layout", ["baskets", "long", "matrix"])
def test_items_are_kept_as_typed(read, layout, separator):
    cells = [f'"{name}"' if separator in name else f" {name} " for name in NAMES]
    rows = {
        "baskets": [cells, cells[:2], cells[:1]],
        "long": [["order", "item"], *(["1", cell] for cell in cells)],
        "matrix": [cells, ["1"] * len(cells)],
    }[layout]
    assert baskets(read("\n".join(map(separator.join, rows))))[0] == sorted(NAMES)


def test_names_may_hold_spaces_and_brackets_beside_probabilities(read):
    assert chances(read("whole milk (0.5) tea (1)\n")) == [{"whole milk": 0.5, "tea": 1}]
    assert chances(read("Coke (330)(0.5),whole milk(1)\n")) == [{"Coke (330)": 0.5, "whole milk": 1}]


@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_take_twenty_rows(read, first):
    rows = [f"{number},a,{'b' * (number % 3 == 0)}" for number in range(first, first + 20)]
    data = read("\n".join(rows))
    assert (data.items, data.ids[0]) == (["a", "b"], str(first))
    assert "1" in read("\n".join(rows[:19]), layout="baskets").items


def test_repeats_are_merged_and_counted(read):
    text = "order,item,probability\n1,a,.6\n1,a,.5\n"
    assert chances(read(text)) == [{"a": 0.6}]
    assert chances(read(text, repeats="any")) == [{"a": pytest.approx(0.8)}]
    assert read(text).summary().merged == 1


def test_the_summary_says_what_was_decided(read):
    summary = read(
        "Ventes\nOrder;Item;Score\n1;thé;0,5\n1;thé;1\n2;NONE;1\n".encode("cp1252"), ignore="NONE"
    ).summary()
    assert summary.line().partition("data.csv: ")[2] == (
        "2 transactions, 1 item, certain; layout long, "
        "transaction 'Order', item 'Item', probability 'Score', "
        "separator semicolon, encoding cp1252, merged 1 repeated entry, ignored 1 entry; skipped 1 title row"
    )


FLAGS = r"(?s)'visit', 'drug'.*--transaction \w+ --item \w+"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("visit,drug\n1,a\n1,b\n2,a\n", {}, FLAGS),
        ("visit,drug\n1,a\n2,\n3,b\n", {}, FLAGS),
        ("visit,drug\n1,a\n2\n3,b\n", {}, FLAGS),
        ("visit,drug\nv,a\nv,b,\nw,a\n", {}, FLAGS),
        ("visit,drug\n1,salt, fine\n1,b\n2,a\n", {}, "'visit', 'drug'"),
        ("visit,drug,note\nv,a,\nv,b,\nw,a,\n", {}, FLAGS),
        ("Ward 5\n\nvisit,drug\nv,a\nv,b\nw,a\n", {}, FLAGS),
        ("visit drug\n1 5\n1 6\n2 5\n", {}, "--transaction"),
        ("visit,drug\n1,a\n", {"layout": "long"}, "--item COLUMN"),
        ("visit,drug\n1,a\n", {"item": "drug"}, "--transaction COLUMN"),
        ("visit,drug\n1,a\n", {"transaction": "visit", "item": "drugs"}, "Did you mean 'drug'"),
        ("a,b\nb,c\n", {}, "--layout baskets"),
        ("1,a\n1,b\n2,a\n", {}, "same number of cells"),
        ("1 0 1\n0 1 1\n", {}, "--layout matrix"),
        ("whole milk\nbread\n", {}, "--separator ,"),
        ("Title\n1 2 3\n2 3\n1 3\n", {}, "start it with #"),
        ("Sales in May\n\na,b\na\nb\n", {}, "may be a title or a basket"),
        ("a;b\nc,d\ne\n", {}, "--separator"),
        ("a:0.5,b:0.4\na:0.3\n", {}, "item:probability"),
        ('tid,item\n1,"a,b"\n2,"a,c"\n3,a\n', {}, "--layout baskets --item item"),
        ("Item(s),Item 1,Item 2\n2,a,b\n1,a,\n1,b,\n", {}, "--ignore 'Item"),
        ("order,item,product\n1,a,b\n", {}, "(?s)--item item.*--item product"),
        ("order,item,score,confidence\n1,a,.5,.2\n", {}, "(?s)--probability score.*--no-probability"),
        ("customer,date,item\n1,mo,a\n1,tu,b\n", {}, "--transaction customer --transaction date"),
        ("# note\norder,item\n1,a\n\n,b\n", {}, "no transaction id in line 5"),
        ('order,item,p\n1,"a\nb",1\n1,c,\n', {}, "'c' is empty, in line 4"),
        ("order,item\n1,a\n1,salt, fine\n", {}, "more cells in line 3"),
        ('order,item\n1,"a\n2,b\n', {}, "quote opens a cell in line 2"),
        ('"7 inch,milk\n12" pizza,tea\n', {}, "quote opens a cell in line 1"),
        ("milk,bread\n3,1\n1,0\n0,1\n", {}, "(?s)'milk' holds '3' in line 2.*layout=\"counts\""),
        ("milk,bread\n1,1\nx,0\n0,1\n", {}, "'milk' holds 'x' in line 3"),
        ("milk,bread\n1,1\n1,0\n0\n", {}, "fewer cells in line 4"),
        ("milk,bread\n-2,1\n", {"layout": "counts"}, "0 or more"),
        ("3,12\n2,10\n", {"layout": "counts"}, "item numbers or quantities"),
        ("a,b,\n.5,.2,.1\n.3,.2,.1\n", {}, "more cells in line 2"),
        ("a,b,a\n1,0,1\n", {}, "Two columns are named 'a'"),
        ("a,,b\n1,0,1\n0,1,1\n1,1,0\n", {}, "no name|repeat"),
        ("name,a,b\nx,1,0\nx,0,1\n", {}, "--transaction name"),
        ("a(0.5) b c(0.3)\n", {}, "in line 1, not 'b c"),
        ("a(0.5) b(0.1)\na(0.5) b\n", {}, "in line 2, not 'b'"),
        ("a\tb:0.5\t0.4\na\tb:0.5\n", {}, "as many probabilities.*line 2"),
        ("a\n", {"layout": "wide"}, "layout must be one of"),
        ("a\n", {"separator": "::"}, "separator must be"),
        ("a\n", {"layout": "matrix", "item": "a"}, "does not have"),
        ("a\n", {"sheet": "x"}, "not an .xlsx"),
        ("a\n", {"repeats": "sum"}, "repeats must be"),
    ],
)
def test_refusals(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("value", ["1.2", "-0.1", "NaN", "high", "120%"])
@pytest.mark.parametrize(
    "text",
    ["order,item,p\n1,b,.5\n1,a,{}", "\nb(0.5)\nb(0.5) a({})", "a,b\n0,.5\n{},1", "\nb:0.5\nb\ta:0.5\t{}"],
)
def test_a_bad_probability_names_the_line_the_item_and_the_value(read, text, value):
    with pytest.raises(InputError, match=f"'a' (is|holds) '{value}',? in line 3"):
        read(text.format(value))
