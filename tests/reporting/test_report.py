"""What a report says, read from its HTML."""

import html
import json
import random
import re
from itertools import combinations
from pathlib import Path

import altair as alt
import polars as pl
import pytest

import pannier
from pannier import InputError

SHOP = Path(__file__).parents[2] / "examples" / "shop.csv"
MEALS = ([["chips", "salsa"]] * 20 + [["chips", "dip"]] * 20 + [["gin", "tonic"]] * 30 + [["tea"]] * 49) + [
    ["tea", "gin"]
]
LIKELY_MEALS = [dict.fromkeys(meal, 0.9) for meal in MEALS]
PUBLIC_FILES = {
    "baskets/BreadBasket_DMS.csv": {"transaction": "Transaction", "item": "Item"},
    "baskets/Groceries_dataset.csv": {"transaction": ["Member_number", "Date"], "item": "itemDescription"},
    "baskets/Market_Basket_Optimisation_padded.csv": {},
    "baskets/groceries.csv": {},
    "baskets/mushrooms.csv": {"layout": "records"},
    "baskets/online_retail.csv.gz": {"transaction": "InvoiceNo", "item": "StockCode"},
    "exclusive/tcga_laml.maf.gz": {"transaction": "Tumor_Sample_Barcode", "item": "Hugo_Symbol"},
    "exclusive/tcga_luad_onehot.csv": {},
    "uncertain/birdnet_jprf_2023.csv.gz": {
        "transaction": "filepath",
        "item": "common_name",
        "probability": "confidence",
    },
    "uncertain/chexnet_preds.csv.gz": {},
    **{f"fimi/{name}.dat.gz": {} for name in ("T10I4D100K", "chess", "connect", "mushroom", "retail")},
    **{f"uncertain/pami_{name}.txt": {} for name in ("colon2", "colon3", "paren")},
    "uncertain/spmf_contextUncertain_comments.txt": {},
}


def text_of(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup.replace("<small>", " "))).split())


class Page:
    def __init__(self, path):
        self.size, self.source = path.stat().st_size, path.read_text(encoding="utf-8")
        self.body = self.source[: self.source.index("<script>")]
        self.partners = {
            each["name"]: each
            for each in json.loads(re.search('id="partners">(.*?)</script>', self.source)[1])
        }
        self.charts = json.loads(re.search('id="charts">(.*?)</script>', self.source)[1])

    def section(self, name):
        return text_of(re.search(f'<section id="{name}".*?</section>', self.body, re.DOTALL)[0])

    def _cells(self, name):
        table = re.search(f'id="{name}-table".*?</table>', self.body, re.DOTALL)
        return re.findall(r"<tr>\s*<td[^>]*>(.*?)(?: <small>|</td>)", table[0]) if table else []

    def sentences(self, name):
        return [text_of(cell) for cell in self._cells(name)]

    def items(self, name):
        return [set(re.findall("<b>(.*?)</b>", cell)) for cell in self._cells(name)]


@pytest.fixture
def page_of(tmp_path):
    def write(data, **overrides):
        pannier.report(data, tmp_path / "report.html", **overrides)
        return Page(tmp_path / "report.html")

    return write


def noise():
    draw = random.Random(0)
    return [[item for item in "abcdef" if draw.random() < 0.25] for _ in range(300)]


def test_each_kind_of_pattern_is_a_sentence(page_of):
    page = page_of(MEALS, chance="independent")
    assert page.sentences("together")[0] == "gin and tonic go together."
    assert page.sentences("several") == ["chips comes with dip or salsa."]
    assert "chips, tea and tonic never meet." in page.sentences("apart")
    assert "All 15 pairs of 6 items were examined" in page.section("method")


def test_the_charts_are_valid_vega_lite(page_of):
    charts = page_of(LIKELY_MEALS, chance="independent").charts
    assert set(charts) == {"items", "pairs", "together", "several", "apart"}
    for spec in charts.values():
        alt.LayerChart.validate(spec)


@pytest.mark.compiled
def test_the_page_has_the_rows_of_discover(page_of):
    page, found = page_of(shop := pannier.read(SHOP)), pannier.discover(shop)
    rows = [*page.items("together"), *page.items("several"), *page.items("apart")]
    assert rows == [{*given, *items} for given, items in found.select("given", "items").rows()]
    assert {"gin", "tonic water", "limes"} in page.items("together")
    assert sorted(map(sorted, page.items("several"))) == [
        ["brie", "cheddar", "crackers", "hummus"],
        ["guacamole", "salsa", "tortilla chips"],
        ["honey", "maple syrup", "pancake mix"],
    ]
    assert sorted(map(sorted, page.items("apart"))) == [
        ["butter", "margarine"],
        ["cola", "diet cola"],
        ["oat milk", "whole milk"],
    ]
    assert "<title>Patterns in shop.csv</title>" in page.body
    assert str(SHOP.parent) not in page.source


def test_any_item_can_be_looked_up(page_of):
    salsa = page_of(MEALS, chance="independent").partners["salsa"]
    assert (salsa["count"], salsa["together"], salsa["several"]) == (
        "20",
        [["chips", "20", "6.7"]],
        [["dip", "chips"]],
    )
    assert ["tea", "0", "8.3"] in salsa["apart"]


@pytest.mark.parametrize("minimum", [{"min_count": 30}, {"min_support": 0.25}])
def test_a_minimum_is_obeyed_and_shown(page_of, minimum):
    page = page_of(MEALS, chance="independent", **minimum)
    assert page.items("together") == [{"gin", "tonic"}]
    assert "Minimum count 30 (25%)" in page.section("method")


def test_a_confidence_is_obeyed_and_shown(page_of):
    assert page_of(LIKELY_MEALS, chance="independent", min_confidence=0.85).items("several") == [
        {"chips", "dip", "salsa"}
    ]
    page = page_of(LIKELY_MEALS, chance="independent", min_confidence=0.95)
    assert "meets the thresholds that were given" in page.section("several")
    assert "Minimum confidence 95%" in page.section("method")


def test_a_join_threshold_is_obeyed_and_shown(page_of):
    data = [["gin"], ["tea"]] * 50 + [["gin", "tea"]]
    assert page_of(data, max_join_count=1).items("apart") == [{"gin", "tea"}]
    page = page_of(data, max_join=0)
    assert page.items("apart") == []
    assert "stay apart 0" in page.section("method")


def test_the_probability_of_a_rule_is_obeyed_and_shown(page_of):
    # Gin and tonic meet 24.3 times in expectation, and chips meet each dip 16.2 times.
    sure = page_of(LIKELY_MEALS, min_count=16, min_probability=0.99)
    assert sure.items("together") == [{"gin", "tonic"}]
    assert "probability of holding 99%" in sure.section("method")
    rule = pl.DataFrame({"antecedent": [["salsa"]], "consequent": [["chips"]]})
    holds = pannier.add_probability(rule, LIKELY_MEALS, min_count=16, min_confidence=0.8)["rule_probability"][
        0
    ]
    assert f" {holds:.0%} " in page_of(LIKELY_MEALS, min_count=16, min_confidence=0.8).section("together")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"min_support": 5}, "use min_count"),
        ({"min_count": 0}, "above 0"),
        ({"min_count": 2, "min_support": 0.1}, "not both"),
        ({"min_confidence": 1.5}, "between 0 and 1"),
        ({"min_probability": "high"}, "must be a number"),
        ({"max_join": -1}, "at least 0"),
        ({"strata": "site"}, "no attributes"),
        ({"threads": 0}, "threads"),
    ],
)
def test_a_bad_override_is_refused_and_leaves_no_file(overrides, message, tmp_path):
    with pytest.raises(InputError, match=message):
        pannier.report(LIKELY_MEALS, tmp_path / "report.html", **overrides)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "message"), [("report.pdf", "must end in .html"), ("no/r.html", "does not exist")]
)
def test_a_bad_path_is_refused(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        pannier.report(MEALS, tmp_path / name)


@pytest.mark.parametrize(
    "data", [[], [[], []], [["tea"]], [[7]], [{"tea": 0.01}], [[1, 2], [3]] * 2], ids=str
)
def test_little_data_has_no_findings_and_says_why(page_of, data):
    page = page_of(data)
    assert "only the plainest pattern could be told from luck" in page.section("overview")
    assert [page.sentences(name) for name in ("together", "several", "apart")] == [[]] * 3


@pytest.mark.parametrize("chance", [1, 0.9])
def test_noise_shows_no_finding(page_of, chance):
    page = page_of([dict.fromkeys(basket, chance) for basket in noise()])
    assert "No findings. Nothing that was examined differs" in page.section("overview")
    assert set(page.charts) == {"items"}
    assert not any(item[kind] for item in page.partners.values() for kind in ("together", "several", "apart"))


def test_what_sizes_explain_is_said(page_of):
    overview = page_of(50 * [*combinations("abcd", 2)]).section("overview")
    assert "sizes of the transactions alone" in overview
    assert "--chance independent" in overview


def test_strata_units_and_groups(page_of):
    columns = {"site": [meal[0] == "gin" for meal in MEALS], "home": range(120)}
    data = pannier.Transactions.from_baskets(MEALS).with_attributes(columns)
    page = page_of(data, chance="independent", strata="site", unit="home")
    assert {"gin", "tonic"} not in page.items("together")
    assert "of the same site. Transactions of one home" in page.section("method")
    assert "Units" in page.section("together")
    compared = page_of(data, by="site")
    assert any(each.endswith("=true has more of tonic.") for each in compared.sentences("compare"))
    assert "compare" in compared.charts


def test_values_of_one_column_are_not_apart(page_of, tmp_path):
    (tmp_path / "caps.csv").write_text("cap,odour\n" + "flat,none\nbell,foul\n" * 60)
    page = page_of(pannier.read(tmp_path / "caps.csv", layout="records"))
    assert sorted(map(sorted, page.items("apart"))) == [
        ["cap=bell", "odour=none"],
        ["cap=flat", "odour=foul"],
    ]


@pytest.mark.compiled
@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_every_public_file_gives_a_small_report(page_of, real_data, name):
    page = page_of(pannier.read(real_data / name, **PUBLIC_FILES[name]))
    assert page.size < 5_000_000
    assert page.sentences("together") or page.sentences("apart") or "No findings." in page.section("overview")
