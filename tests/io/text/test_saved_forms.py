"""A file as people and spreadsheets save it gives the same data as its clean twin."""

import csv
import gzip
import io

import pytest
from contents import baskets, chances
from hypothesis import example, given
from hypothesis import strategies as st

import pannier
from pannier import InputError, LimitExceeded
from pannier.io import source
from pannier.io.text import cells as basket_reader
from pannier.io.text import grid, quoting
from pannier.model import memory
from pannier.model.text import printable

EXPECTED = [{"thé": 0.85, "salt, fine": 1}, {"thé": 0.5}, {"milk": 0.25}]
CERTAIN = [dict.fromkeys(basket, 1) for basket in EXPECTED]
LAYOUTS = {
    "baskets": ([["thé", "salt, fine"], ["thé"], ["milk"]], {}, CERTAIN),
    "long": (
        [
            ["order", "item", "score"],
            [1, "thé", 0.85],
            [1, "salt, fine", 1],
            [2, "thé", 0.5],
            [3, "milk", 0.25],
        ],
        {},
        EXPECTED,
    ),
    "matrix": (
        [["id", "thé", "salt, fine", "milk"], [1, 0.85, 1, 0], [2, 0.5, 0, 0], [3, 0, 0, 0.25]],
        {},
        EXPECTED,
    ),
    "counts": (
        [["thé", "salt, fine", "milk"], [2, 1.5, 0], [7, 0, 0], [0, 0, 3]],
        {"layout": "counts"},
        CERTAIN,
    ),
    "records": (
        [["cup", "size", "lid"], ["thé", "s", "no"], ["milk", "l", ""]],
        {"layout": "records"},
        [{"cup=thé": 1, "size=s": 1, "lid=no": 1}, {"cup=milk": 1, "size=l": 1}],
    ),
}
TITLES = [[], [["Sales, by day"]], [["Sales"], ["Exported:", "2024-01-31"], []], [["# a remark"], []]]


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "data.csv"


@pytest.mark.parametrize("layout", LAYOUTS)
@given(
    separator=st.sampled_from(",;\t|"),
    quote=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    titles=st.sampled_from(TITLES),
    habits=st.sets(st.sampled_from(["padded", "trailing", "spaces", "decimal comma", "empty rows", "gzip"])),
)
def test_saved_forms(scratch, layout, separator, quote, ending, encoding, titles, habits):
    rows, options, expected = LAYOUTS[layout]
    rows = [[str(cell) for cell in row] for row in ([] if layout == "baskets" else titles) + rows]
    width = max(map(len, rows))
    if "decimal comma" in habits:
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    if "spaces" in habits:
        rows = [[f" {cell} " for cell in row] for row in rows]
    if "empty rows" in habits:
        rows = [*rows[:-1], [""] * width, rows[-1], [""] * width]
    if "padded" in habits:
        rows = [row + [""] * (width - len(row)) for row in rows]
    if "trailing" in habits:
        rows = [[*row, ""] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quote, lineterminator=ending).writerows(rows)
    content = text.getvalue().encode(encoding)
    scratch.write_bytes(gzip.compress(content) if "gzip" in habits else content)
    named = encoding if encoding == "cp1252" else None  # one accent is too little to detect a code page by
    assert chances(pannier.read(scratch, encoding=named, **options)) == expected


@given(st.text('ab," \n', max_size=25))
@example('a,"b\n,""a"\n"",b"')
def test_cells_are_those_of_the_csv_module(text):
    text += "\n"
    try:
        rows = list(csv.reader(io.StringIO(text), skipinitialspace=True, strict=True))
    except csv.Error:
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quoting, "_BLOCK", 1)
        found = grid.Grid.of(text.encode(), ",")
    assert found.widths.tolist() == [max(len(row), 1) for row in rows]
    assert [list(filter(None, row)) for row in found.rows()] == [
        list(filter(None, map(str.strip, row))) for row in rows
    ]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["crème fraîche", "café", "Käse"]),
        ("cp1251", ["молоко", "хлеб белый", "чай зелёный"]),
        ("gb18030", ["牛奶", "全麦面包", "绿茶"]),
        ("cp932", ["牛乳", "食パン", "おにぎり"]),
        ("utf-16", ["حليب", "🍞", "čaj"]),
    ],
)
def test_encodings_are_detected_and_named(read, encoding, words):
    data = read(f"{','.join(words)}\n{words[0]}\n".encode(encoding))
    assert (data.items, data.summary().encoding) == (sorted(words), encoding)


def test_another_encoding_can_be_named(read):
    content = "mléko,čaj\nčaj\n".encode("cp1250")
    assert read(content, encoding="cp1250").items == ["mléko", "čaj"]
    with pytest.raises(InputError, match="Line 1 is not valid utf-8"):
        read(content, encoding="utf8")
    with pytest.raises(InputError, match="not the name of a text encoding"):
        read(content, encoding="klingon")


def test_a_first_accent_after_a_megabyte(read, monkeypatch):
    monkeypatch.setattr(basket_reader, "_BLOCK_CELLS", 50_000)
    data = read("milk,bread\nmilk\n" * 70_000 + "thé\n")
    assert (len(data), data.items, data.summary().encoding) == (140_001, ["bread", "milk", "thé"], None)
    assert data.catalog.counts.tolist() == [1, 70_000, 140_000]


def test_a_separator_that_first_comes_late(read):
    assert baskets(read("whole milk\n" * 10_000 + "whole milk,tea\n"))[-2:] == [
        ["whole milk"],
        ["tea", "whole milk"],
    ]


def test_a_stray_nul_is_dropped(read):
    assert read("order,item\n" + "1,a\n" * 100 + "\x001,b\n").ids == ["1"]


def test_memory_follows_the_entries(read):
    data = read("".join(f"{number}\n" for number in range(100_000)))
    assert (len(data), len(data.items)) == (100_000, 100_000)
    assert sum(array.nbytes for array in data.rows) < 2_000_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n\n,,\n", "empty"),
        (b"# only a remark\n", "nothing but comments"),
        (b"order,item\n", "only a header"),
        (bytes(range(256)), "binary"),
        (gzip.compress(b"a,b\na\n")[:-6], "cut short"),
        (b"PK\x03\x04 and no more", "not a readable .xlsx"),
        (b"PAR1 nothing PAR1", "not a readable Parquet"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    ],
)
def test_unreadable_files_are_named(read, content, message):
    with pytest.raises(InputError, match=f"data.csv: .*{message}"):
        read(content)


def test_missing_files_and_folders_are_named(tmp_path):
    for path, message in [
        ("gone.csv", "gone.csv: There is no such file"),
        ("*.csv", "No file matches"),
        ("", "folder"),
    ]:
        with pytest.raises(InputError, match=message):
            pannier.read(tmp_path / path)
    with pytest.raises(InputError, match="Expected the path"):
        pannier.read([["a"]])


def test_limits(read, monkeypatch):
    monkeypatch.setattr(quoting, "_BLOCK", 10)
    monkeypatch.setattr(quoting, "MAX_LINE_BYTES", 100)
    with pytest.raises(LimitExceeded, match="100 bytes in one line"):
        read("a\n" + "a," * 51)
    monkeypatch.setattr(source, "MAX_LINE_BYTES", 5000)
    with pytest.raises(LimitExceeded, match="5,000 bytes in one line"):
        read(gzip.compress(b"a" * 6000))
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(LimitExceeded, match="10,000 bytes in one file"):
        read(gzip.compress(b"a\n" * 10_000))
    monkeypatch.setattr(memory, "_NOT_WORTH_ASKING", 0)
    monkeypatch.setattr(memory, "free_memory", lambda: 10)
    with pytest.raises(LimitExceeded, match=r"data.csv: Not enough memory"):
        read("a,b\na\n")


PIECES = [
    *'ab01,,;\t| \n\n\n"():[]{}#%.é\r\0',
    "order",
    "item",
    "score",
    "items",
    "id",
    "0.5",
    "(0.5)",
    "Item 1",
    "yes",
]
OPTIONS = [
    *({"layout": layout} for layout in (None, None, None, "baskets", "long", "matrix", "counts", "records")),
    {"probability": False},
    {"item": "a"},
    {"transaction": "a"},
    {"layout": "baskets", "item": "a"},
    {"layout": "baskets", "transaction": "a"},
    {"separator": " "},
    {"encoding": "utf-16"},
]


@given(
    st.binary(max_size=60) | st.lists(st.sampled_from(PIECES), max_size=40).map("".join).map(str.encode),
    st.sampled_from(OPTIONS),
)
@example("\u2028\t\na,b\na\n\u2003".encode(), {})
def test_any_bytes_give_sound_data_or_an_input_error(scratch, content, options):
    scratch.write_bytes(content)
    try:
        outcome = chances(pannier.read(scratch, **options))
    except InputError as error:
        outcome = all(printable(line) == line for line in str(error).split("\n"))
    assert outcome
