"""What a report says, read from its HTML."""

import html
import json
import random
import re
from pathlib import Path

import altair as alt
import pytest

import pannier
from pannier import InputError, TooManyResults
from pannier.reporting import findings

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
        self.charts = json.loads(re.search('id="charts">(.*?)</script>', self.source)[1])

    def section(self, name):
        return text_of(re.search(f'<section id="{name}".*?</section>', self.body, re.DOTALL)[0])

    def _cells(self, name):
        table = re.search(f'id="{name}-table".*?</table>', self.body, re.DOTALL)
        return re.findall(r"<tr>\s*<td[^>]*>(.*?)</td>", table[0]) if table else []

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
    page = page_of(MEALS)
    assert (
        page.sentences("together")[0]
        == "Of the transactions with tonic, all also have gin, against 26% overall."
    )
    assert page.sentences("several") == [
        "Of the transactions with chips, all also have dip or salsa, against 33% overall."
    ]
    assert any(sentence.startswith("chips and gin never meet, ") for sentence in page.sentences("apart"))
    assert "Unproven" not in page.body
    assert "given" not in page.section("thresholds").split("pannier report")[1]


def test_the_charts_are_valid_vega_lite(page_of):
    charts = page_of(LIKELY_MEALS).charts
    assert {"items", "curve", "pairs", "distribution", "together-scatter", "several-graph"} <= set(charts)
    for spec in charts.values():
        alt.LayerChart.validate(spec)


@pytest.mark.compiled
def test_the_planted_patterns_lead_the_example(page_of):
    page = page_of(pannier.read(SHOP))
    together = [
        {"spaghetti", "tomato sauce", "parmesan"},
        {"burger buns", "beef patties"},
        {"gin", "tonic water", "limes"},
    ]
    assert all(any(items <= planted for planted in together) for items in page.items("together")[:8])
    assert set().union(*together) <= set().union(*page.items("together"))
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
    assert "Only the best 50 of" in page.section("together")
    assert "<title>Patterns in shop.csv</title>" in page.body
    assert str(SHOP.parent) not in page.source


@pytest.mark.parametrize("minimum", [{"min_count": 30}, {"min_support": 0.25}])
def test_a_minimum_is_obeyed_and_shown(page_of, minimum):
    page = page_of(MEALS, **minimum)
    assert page.items("together") == [{"gin", "tonic"}] * 2
    assert "--min-count 30 (25%) given" in page.section("thresholds")
    assert "No item has such alternatives at these thresholds. Try a lower" in page.section("several")


def test_a_confidence_is_obeyed_and_shown(page_of):
    page = page_of(MEALS, min_confidence=1)
    assert [", all also have" in sentence for sentence in page.sentences("together")] == [True] * 3
    assert "100% given" in page.section("thresholds")


@pytest.mark.parametrize(
    "data", [MEALS[:40] + MEALS[-80:-70] + MEALS[-40:], LIKELY_MEALS], ids=["certain", "uncertain"]
)
def test_a_join_threshold_is_obeyed_and_shown(page_of, data):
    assert {"gin", "tea"} in page_of(data, max_join_count=1).items("apart")
    page = page_of(data, max_join=0)
    assert {"gin", "tea"} not in page.items("apart")
    assert {"chips", "tea"} in page.items("apart")
    assert "--max-join-count 0 (0%) given" in page.section("thresholds")


def test_a_probability_is_obeyed_and_shown(page_of):
    # Gin and tonic meet 24.3 times in expectation, and chips meet each dip 16.2 times.
    sure = page_of(LIKELY_MEALS, min_count=16, min_probability=0.99)
    assert sure.items("itemsets") == [{"gin", "tonic"}]
    assert "the counts --min-probability 99% given" in sure.section("thresholds")
    lax = page_of(LIKELY_MEALS, min_count=17, min_probability=0.2)
    assert len(lax.items("itemsets")) == 3
    assert "except apart" in lax.section("thresholds")


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"min_support": 5}, "use min_count"),
        ({"min_count": 0}, "above 0"),
        ({"min_count": 2, "min_support": 0.1}, "not both"),
        ({"min_confidence": 1.5}, "between 0 and 1"),
        ({"min_probability": "high"}, "must be a number"),
        ({"max_join": -1}, "at least 0"),
        ({"min_count": 5, "max_join_count": 5}, "must lie below the minimum"),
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


def test_too_low_a_minimum_says_what_to_do(page_of, monkeypatch):
    monkeypatch.setattr(findings, "_MOST_CANDIDATES", 2)
    with pytest.raises(TooManyResults, match="Raise min_support or min_count, or leave it out"):
        page_of(MEALS, min_count=1)


def test_too_many_rules_with_three_alternatives_leave_those_with_two(page_of, monkeypatch):
    data = [["chips", dip] for dip in ("salsa", "dip", "aioli")] * 20 + [["tea"]] * 200
    assert page_of(data).items("several") == [{"chips", "salsa", "dip", "aioli"}]
    monkeypatch.setattr(findings, "_MOST_WITH_THREE_ALTERNATIVES", 1)
    assert [len(items) for items in page_of(data).items("several")] == [3]


@pytest.mark.parametrize("data", [[], [[], []], [["tea"]], [[7]], [{"tea": 0.01}]], ids=str)
def test_data_without_patterns_says_so_and_what_to_try(page_of, data):
    page = page_of(data)
    assert "too few transactions" in page.section("overview")
    for name in ("together", "several", "apart"):
        assert page.sentences(name) == []
        assert "at these thresholds. Try a lower --min-count" in page.section(name)


def test_tiny_data_is_described_untested(page_of):
    page = page_of([[1, 2], [1, 2], [3], [3]])
    assert sorted(page.sentences("apart")) == [
        f"{n} and 3 never meet, where chance would give 1.0." for n in (1, 2)
    ]
    assert "luck explains" not in page.body


@pytest.mark.parametrize("chance", [1, 0.9])
def test_noise_gives_only_a_few_leads_marked_unproven(page_of, chance):
    page = page_of([dict.fromkeys(basket, chance) for basket in noise()])
    for name in ("together", "several", "apart"):
        assert 0 < len(page.sentences(name)) <= 10
        assert "Unproven." in page.section(name)
        assert "luck explains" not in page.section(name)
    assert page.section("overview").count("unproven") == 3


def test_common_uncertain_items_are_apart_though_they_meet_more_than_the_minimum(page_of):
    page = page_of([{"cat": 0.9, "dog": 0.1}, {"cat": 0.1, "dog": 0.9}] * 100)
    assert page.sentences("apart") == ["cat and dog meet 18.0 times, where chance would give 50.0."]
    assert "Unproven" not in page.section("apart")


def test_uncertain_itemsets_say_how_sure_they_are(page_of):
    page, counts = page_of(LIKELY_MEALS), pannier.support_distribution(LIKELY_MEALS, ["gin", "tonic"])
    assert f"gin and tonic 24.3 20% 6.3 {counts.count_at(0.95)} " in page.section("together")
    assert page.body.count('<button type="button" data-histogram') == len(page.items("itemsets")) == 3


def test_values_of_one_column_are_not_apart(page_of, tmp_path):
    (tmp_path / "caps.csv").write_text("cap,odour\n" + "flat,none\nbell,foul\n" * 60)
    page = page_of(pannier.read(tmp_path / "caps.csv", layout="records"))
    assert sorted(map(sorted, page.items("apart"))) == [
        ["cap=bell", "odour=none"],
        ["cap=flat", "odour=foul"],
    ]


@pytest.mark.compiled
def test_dense_data_gets_a_minimum_that_few_pairs_reach(page_of):
    draw = random.Random(0)
    data = [[item for item in range(70) if draw.random() < 0.5] for _ in range(200)]
    count = int(re.search(r"--min-count (\d+)", page_of(data).section("thresholds"))[1])
    pairs = [
        len(pannier.frequent_itemsets(data, min_count=n, min_size=2, max_size=2)) for n in (count, count - 1)
    ]
    assert pairs[0] <= 1000 < pairs[1]


@pytest.mark.compiled
@pytest.mark.parametrize("name", PUBLIC_FILES)
def test_every_public_file_gives_a_small_report_with_patterns(page_of, real_data, name):
    page = page_of(pannier.read(real_data / name, **PUBLIC_FILES[name]))
    assert page.size < 5_000_000
    assert page.sentences("itemsets")
    assert page.sentences("apart")
    for section in ("together", "several"):
        assert page.sentences(section) or "Try a lower" in page.section(section)
