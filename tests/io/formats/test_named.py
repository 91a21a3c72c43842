"""Formats that have a specification are read by it."""

import io
import json
import uuid
import zipfile
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from contents import baskets, counts

import pannier
from pannier import InputError, PannierWarning

pytestmark = pytest.mark.filterwarnings("error::pannier.PannierWarning")


def arff(kinds, data):
    header = "".join(f"@ATTRIBUTE {name} {kind}\n" for name, kind in kinds.items())
    return f"% A picnic\n@RELATION 'a picnic'\n\n{header}@DATA\n{data}"


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("{y,n}", "y,y\ny, n % no jam\nn,n\n"),
        ("{ t}", "t,t\nt,?\n% a remark\n?,?\n"),
        ("{'false', 'true'}", "'true',true\ntrue,'false'\nfalse,false"),
        ("numeric", "1,1.0\n1,0\n0,0\n"),
        ("{0,1}", "{0 1,1 1}\n{0 1}\n{}\n"),
        ("{yes,no}", "{}\n{1 no}\n{0 no, 1 no}\n"),
        ("integer", "{0 3, 1 1}\n{0 2}\n0,0\n"),
    ],
)
def test_arff_attributes_of_yes_and_no_are_items(read, kind, data):
    assert baskets(read(arff({"'green tea'": kind, "jam": kind}, data))) == [
        ["green tea", "jam"],
        ["green tea"],
        [],
    ]


def test_other_arff_attributes_are_records(read):
    kinds = {"id": "string", "sky": "{sunny,'wet, cold'}", "tea": "{n,y}", "cups": "real"}
    text = arff(kinds, "a,sunny,y,2\nb,'wet, cold',n,?\n'c\\'s',?,y,2\n")
    assert baskets(data := read(text)) == [
        ["cups=2", "sky=sunny", "tea"],
        ["sky=wet, cold"],
        ["cups=2", "tea"],
    ]
    assert data.ids == ["a", "b", "c's"]
    data = read(text, where="cups = 2", keep="sky", ignore="cups")
    assert (baskets(data), data.attributes["sky"].to_list()) == ([["tea"], ["tea"]], ["sunny", None])
    assert read(text, layout="records", ignore=["cups", "sky"]).items == ["tea=n", "tea=y"]
    assert baskets(read(arff({"sky": "{sunny,wet}"}, "{}\n{0 wet}\n"))) == [["sky=sunny"], ["sky=wet"]]


MAF = (
    "#version 2.4\nHugo_Symbol\tVariant_Classification\tAllele1\tAllele2\tTumor_Sample_Barcode\tScore\tGene\n"
    "KRAS\tMissense_Mutation\tC\tA\tS1\t\t\nTP53\tSilent\tG\tT\tS1\t\t\n"
    "EGFR\tframe_shift_del\tT\tG\tS2\t7\t\nTTN\t3'UTR\tT\tG\tS3\t\t\n"
)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [["KRAS"], ["EGFR"], []]),
        ({"item": "Hugo_Symbol", "transaction": "Tumor_Sample_Barcode"}, [["KRAS"], ["EGFR"], []]),
        ({"where": "Variant_Classification <> 'Silent'"}, [["KRAS"], ["EGFR"], ["TTN"]]),
        ({"where": "Variant_Classification = 'Silent'"}, [["TP53"], [], []]),
        ({"where": "Tumor_Sample_Barcode = 'S1'"}, [["KRAS", "TP53"]]),
    ],
)
def test_a_maf_keeps_coding_variants_and_all_samples(read, options, expected):
    assert baskets(read(MAF, **options)) == expected


def test_a_class_that_the_maf_format_lacks_is_named(read):
    with pytest.warns(PannierWarning, match="'Fusion' are left out"):
        read(MAF.replace("Silent", "Fusion"))


def test_the_leukaemia_maf_has_the_counts_of_maftools(real_data):
    data = pannier.read(real_data / "exclusive/tcga_laml.maf.gz")
    expected = pl.read_csv(real_data / "expected/maftools_laml_pairs.tsv", separator="\t")
    held = [set(basket) for basket in baskets(data)]
    for one, other, *cells in expected.select(
        "gene1", "gene2", "neither", "both", "only_gene1", "only_gene2"
    ).rows():
        found = [(one in each, other in each) for each in held]
        assert [found.count(kind) for kind in [(0, 0), (1, 1), (1, 0), (0, 1)]] == cells


def test_coco_results(read):
    found = [(1, 1, 0.9), (1, 2, 0.5), (1, 2, 0.25), (2, 2, 0.75)]
    text = json.dumps(
        [{"image_id": i, "category_id": c, "bbox": [1, 2, 3, 4], "score": s} for i, c, s in found]
    )
    assert counts(read(text, "found.json")) == {1: 0.9, 2: 1.25}
    assert counts(read(text, "found.json", where="score > 0.6", probability=False)) == {1: 1, 2: 1}


@pytest.mark.parametrize(
    "annotations",
    [
        [{"id": 1, "image_id": 7, "category_id": 1}, {"id": 2, "image_id": 7, "category_id": 2}],
        [{"image_id": 7, "segments_info": [{"category_id": 1}, {"category_id": 2}]}],
    ],
)
def test_coco_annotations_have_names_and_empty_images(read, annotations):
    categories = [
        {"id": at, "name": name, "supercategory": "pet"} for at, name in enumerate(["cat", "dog"], 1)
    ]
    text = json.dumps(
        {"info": {}, "images": [{"id": 7}, {"id": 8}], "annotations": annotations, "categories": categories}
    )
    assert (baskets(data := read(text, "set.json")), data.ids) == ([["cat", "dog"], []], [7, 8])
    assert read(text, "set.json", roll_up="supercategory").items == ["pet"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=sky=wet\n1 2\n1\n3\n", {"tea": 2, "sky=wet": 1, "3": 1}),
        ("@ITEM=1=tea\n1\n1\n", {"tea": 2}),
        ("#top\n1 3\n% checked, twice\n2 3\n#tight\n@note\n1 2 3\n", {"1": 2, "2": 2, "3": 3}),
        ("1(0.5) 2(1)\n% more\n1(0.25)\n", {"1": 0.75, "2": 1}),
        (
            "10\ttea\tbun:0.9:0.5\t0.25\n11\ttea:0.25:0.25\n11\t7:1:0.5\n",
            {"tea": 0.75, "bun": 0.25, "7": 0.5},
        ),
        ("1 2 3:0.5 0.25\n2 2:0.5\n", {"2": 1, "3": 0.25}),
    ],
)
def test_spmf_and_pami(read, text, expected):
    assert counts(read(text)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2:9:4 5\n2 3 4:12:3 3 6\n", "SPMF utility"),
        ("@ITEM=1=a\n1 -1 1 2 -1 -2\n3 -1 -2\n", "SPMF sequence"),
        ("@relation x\n@attribute a {y,n}\n", "no @data"),
        (arff({"a": "{y,n}", "b": "{y,n}"}, "y,n\ny\n"), "Line 8 does not have a value for each"),
        (arff({"a": "{y,n}"}, "{1 y}\n"), "Line 6 has an index past"),
        (arff({"a": "{y,n}"}, "y,{5}\n"), "instance weight"),
        (arff({"a": "relational"}, "y\n"), "not numeric, nominal"),
        ('{"images": [], "annotations": [{"image_id": 1, "caption": "A cat"}]}', "COCO file lacks"),
    ],
)
def test_what_a_format_holds_besides_is_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("pattern", ["", "*/*/*", "**/*.parquet"])
def test_a_folder_reads_as_spark_wrote_it(tmp_path, pattern):
    table = tmp_path / "run=1"
    for store, year, item in [
        ("A%20B", 2024, "tea"),
        ("C", 2025, "jam"),
        ("__HIVE_DEFAULT_PARTITION__", 2025, "bun"),
    ]:
        (folder := table / f"store={store}" / f"year={year}").mkdir(parents=True)
        pl.DataFrame({"order": [1], "item": [item]}).write_parquet(folder / "part-0.snappy.parquet")
        (folder / "_committed").write_text("{}")
    (table / "_SUCCESS").touch()
    data = pannier.read(
        table / pattern, transaction=["year", "order"], where="store IS NOT NULL", keep="store"
    )
    assert (baskets(data), data.ids) == ([["tea"], ["jam"]], [(2024, 1), (2025, 1)])
    assert data.attributes["store"].to_list() == ["A B", "C"]
    (table / "_delta_log").mkdir()
    with pytest.raises(InputError, match="keeps deleted rows"):
        pannier.read(table)


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ([Decimal(7), Decimal(8)], [7, 8]),
        ([Decimal("7.5"), Decimal(10**25)], ["7.5", f"{10**25}.0"]),
        ([b"A1", b"A2"], ["A1", "A2"]),
        ([uuid.UUID(int=255).bytes, uuid.UUID(int=1).bytes], [f"{255:032x}", f"{1:032x}"]),
    ],
)
def test_parquet_ids_of_any_type_beside_odd_columns(tmp_path, ids, expected):
    odd = {
        "wide": pa.array([Decimal(10**50)] * 2, pa.decimal256(60)),
        "nothing": pa.nulls(2),
        "raw": [b"\xff", b"\x00"],
        "when": pa.array([2**62, 0], pa.timestamp("ms")),
        "about": [{"a": 1}, {"a": 2}],
    }
    pq.write_table(pa.table({"order": ids, "item": ["tea", "jam"], **odd}), tmp_path / "orders.parquet")
    data = pannier.read(tmp_path / "orders.parquet")
    assert data.ids == expected
    for suffix in ("csv", "jsonl", "xlsx"):
        pannier.write(pannier.supporting({"itemset": ["tea"]}, data), tmp_path / f"rows.{suffix}")


def workbook(rows, formats=()):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet, styles = book.add_worksheet(), [book.add_format({"num_format": code}) for code in formats]
        for row, cells in enumerate(rows, 2):
            for column, cell in enumerate(cells):
                sheet.write(row, column + 1, cell, *styles[column : column + 1])
    return saved.getvalue()


def test_a_sheet_is_read_as_it_shows(read):
    data = read(workbook([("order", "item", "Confidence (%)"), (1, 7, 0.855)], ["0", "00000", "0%"]))
    assert data.to_long().rows() == [("1", "00007", pytest.approx(0.855))]
    assert read(workbook([("order", "item"), ("123456789012345678", "tea")])).ids == ["123456789012345678"]
    with pytest.raises(InputError, match="rounded by a spreadsheet"):
        read(workbook([("order", "item"), (123456789012345678, "tea")]))


def test_a_zip_archive_of_one_data_file(read):
    def zipped(*names):
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
            for name in names:
                archive.writestr(name, "a,b\na\n")
        return saved.getvalue()

    assert counts(read(zipped("shop/orders.csv", "__MACOSX/shop/._orders.csv", "README.md"))) == {
        "a": 2,
        "b": 1,
    }
    with pytest.raises(InputError, match=r"'one\.csv', 'two\.csv'.*Unzip"):
        read(zipped("one.csv", "two.csv"))


@pytest.mark.parametrize("address", ["s3://bucket/*.parquet", "https://127.0.0.1/orders.csv"])
def test_only_local_paths_are_read(address):
    with pytest.raises(InputError, match=r"://.*Only local paths"):
        pannier.read(address)


def test_what_only_looks_like_a_format_is_read_as_it_is(read):
    rows = [{"order_id": 1, "item": "tea", "image_id": 9, "category_id": 3}]
    assert read(json.dumps(rows), "orders.json").items == ["tea"]
    rows = [{"image_id": 9, "category_id": 3, "name": "9.jpg", "confidence": 0.5}]
    assert counts(read(json.dumps(rows), "found.json")) == {3: 0.5}
    assert read(arff({"veil": "{f,n}", "jam": "{y,n} % {a note}"}, "f,y\n")).items == ["jam", "veil=f"]
    assert baskets(read(arff({"a": "{t}", "b": "{t}"}, "{0 t}\n{1 t}\n"))) == [["a"], ["b"]]
    codes = [1234567890123456, 1234567890123457]
    assert read(workbook([("order", "item"), *((1, code) for code in codes)])).items == list(map(str, codes))


def test_one_id_in_two_folders_is_doubted(tmp_path):
    for store in "AB":
        (tmp_path / f"store={store}").mkdir()
        pl.DataFrame({"customer": [1], "item": [store]}).write_parquet(tmp_path / f"store={store}/0.parquet")
    with pytest.warns(PannierWarning, match=r"transaction=\['store', 'customer'\]"):
        assert len(pannier.read(tmp_path)) == 1


@pytest.mark.parametrize(
    ("kinds", "flags"), [("s\td\tdiscrete", "meta\t\tclass"), ("string\tred tan\td", "i\tunit=kg\t")]
)
def test_orange_rows_of_types_and_flags_are_no_transactions(read, kinds, flags):
    text = f"name\tcap\tring\n{kinds}\n{flags}\nAl\tred\tone\nBo\ttan\t?\nCy\tred\ttwo\n"
    found = read(text, "fungi.tab")
    assert baskets(found) == [["cap=red", "ring=one"], ["cap=tan"], ["cap=red", "ring=two"]]


@pytest.mark.parametrize(
    ("text", "options", "rows"),
    [
        ("a\tb\nc\td\nc\tm\na\tc\nb\td\n", {"layout": "baskets"}, 5),
        ("tea\tjam\nwhole milk\trye bread\n\ntea\twhole milk\njam\n", {}, 4),
        ("order\titem\norder 1\twhole milk\n\t\norder 2\ttea\norder 2\tjam\n", {}, 2),
    ],
)
def test_other_tab_files_keep_every_row(read, text, options, rows):
    assert len(read(text, "data.tab", **options)) == rows


def test_a_row_of_units_is_no_transaction(read):
    found = read("Date,Transaction,Item\n,-,\n2016-10-30,1,tea\n2016-10-30,2,\n2016-10-31,3,jam\nTotal,6,\n")
    assert found.ids == ["1", "2", "3"]
