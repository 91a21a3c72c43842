"""What each chart holds. Making its dict checks it against Vega-Lite's schema."""

from itertools import pairwise

import polars as pl
import pytest

import pannier
from pannier import InputError, plot

BASKETS = [["tea", "milk"]] * 3 + [["tea", "lemon"]] * 2 + [["coffee", "milk"]] + [["coffee"]] * 2
COINS = [{"heads": 0.5}] * 400
MINERS = {
    "itemsets": (pannier.frequent_itemsets, {}, None),
    "association": (pannier.association_rules, {"min_confidence": 0.5}, "and"),
    "disjunctive": (pannier.disjunctive_rules, {"min_confidence": 0.5}, "or"),
    "drmud": (pannier.drmud, {"minsup1": 0.2, "minsup2": 0.5, "k": 3}, "or"),
    "dissociation": (pannier.dissociation_rules, {"max_join": 0}, "apart"),
    "exclusive": (pannier.exclusive_pairs, {"max_p": None, "chance": "independent"}, "apart"),
}


def mined(kind):
    miner, options, _ = MINERS[kind]
    return miner(BASKETS, **options, **({} if kind == "drmud" else {"min_count": 2}))


def rows(chart, *fields):
    assert chart.to_dict()["layer"]
    found = [tuple(row[field] for field in fields) for row in chart.data["values"] if fields[0] in row]
    return found if len(fields) > 1 else [each for (each,) in found]


def x_scale(chart):
    return chart.to_dict()["layer"][0]["encoding"]["x"]["scale"]


def test_item_frequencies_are_the_commonest_first():
    chart = plot.item_frequencies(BASKETS, top=3)
    assert rows(chart, "name", "value") == [("tea", 5 / 8), ("milk", 4 / 8), ("coffee", 3 / 8)]
    assert chart.title.subtitle == "The commonest 3 of 4 items"


def test_uncertain_counts_are_called_expected():
    chart = plot.item_frequencies([{"tea": 0.5}, {"tea": 1}])
    assert rows(chart, "count") == ["1.5"]
    assert chart.to_dict()["layer"][0]["encoding"]["x"]["title"] == "expected share of transactions"


def test_itemset_counts_keep_the_order_of_the_result():
    chart = plot.itemset_counts(pannier.frequent_itemsets(BASKETS, min_count=2, min_size=2))
    assert rows(chart, "name", "count") == [("milk + tea", "3"), ("lemon + tea", "2")]


@pytest.mark.parametrize("kind", MINERS)
def test_every_kind_of_result_has_a_chart(kind):
    result, relation = mined(kind), MINERS[kind][2]
    if relation:
        assert set(rows(plot.chart_of(result), "relation")) == {relation}
    else:
        assert len(rows(plot.chart_of(result), "name")) == len(result) == 6
    assert rows(plot.chart_of(result.clear()), "message") == [
        f"There are no {'rules' if relation else 'itemsets'}."
    ]


def test_fewer_rules_are_drawn_if_they_have_alternatives():
    data = [[f"chips {n}", f"{dip} {n}"] for n in range(8) for dip in ("salsa", "aioli")]
    assert plot.chart_of(pannier.disjunctive_rules(data, min_count=2)).title.subtitle == [
        "The first 6 of 8 rules"
    ]


def test_the_graph_gives_each_relation_its_own_look_and_a_legend():
    chart = plot.rule_graph(mined("association"), mined("disjunctive"), mined("dissociation"))
    encoding = chart.to_dict()["layer"][-1]["encoding"]
    for channel in ("color", "shape"):
        assert encoding[channel]["scale"]["domain"] == ["and", "or", "apart"]
        assert len(set(encoding[channel]["scale"]["range"])) == 3
        assert encoding[channel]["legend"]
    assert "tea → lemon or milk" in rows(chart, "rule")


def test_no_two_names_of_the_graph_share_a_line():
    rules = pannier.association_rules([list("abcdef"), list("abc"), list("defg")], min_count=1, max_size=3)
    chart = plot.rule_graph(rules, top=30)
    for side in (-1, 1):
        heights = sorted(y * chart.height for _, x, y in rows(chart, "item", "x", "y") if x == side)
        assert min(b - a for a, b in pairwise(heights)) > 20
    assert len(rows(chart, "rule")) == 30


def test_the_scatter_has_a_point_for_each_rule():
    rules = mined("association")
    assert rows(plot.confidence_support(rules), "x", "y") == rules["support", "confidence"].rows()[::-1]


def test_the_scatter_leaves_out_rules_that_hold_nowhere():
    elsewhere = pannier.evaluate(mined("association"), [["jam"]])
    assert rows(plot.confidence_support(elsewhere), "message") == ["There are no rules that hold anywhere."]


def test_the_heat_map_holds_each_pair_once_with_its_lift():
    chart = plot.pair_heatmap(BASKETS, ["tea", "coffee", "lemon", "tea"], chance="independent")
    assert rows(chart, "pair", "lift") == [
        ("tea + coffee", "0"),
        ("tea + lemon", "1.6"),
        ("coffee + lemon", "0"),
    ]


def test_the_heat_map_fades_what_may_be_luck():
    baskets = [
        [drink, extra, "bag"][:size]
        for drink in ("tea", "cola")
        for extra in ("bun", "jam", "pie")
        for size in (2, 3)
    ]
    shades = {
        pair: rest
        for pair, *rest in rows(
            plot.pair_heatmap(baskets * 20, ["tea", "cola", "bun"]), "pair", "verdict", "shade"
        )
    }
    assert shades["tea + cola"] == ["apart", 1]
    assert shades["tea + bun"][0] == "may be luck"
    assert shades["tea + bun"][1] < 0.25


def test_an_oncoprint_is_a_staircase_with_tracks():
    tumours = pannier.Transactions.from_baskets([["EGFR"], ["KRAS"], [], ["KRAS", "EGFR"], ["KRAS"]])
    chart = plot.oncoprint(
        tumours.with_attributes({"smoker": ["no", "yes", "no", "yes", "yes"]}), ["EGFR", "KRAS"]
    )
    assert [row for row in rows(chart, "item", "from", "to", "shade") if row[3]] == [
        ("KRAS", 0, 3, 1),
        ("EGFR", 0, 1, 1),
        ("EGFR", 3, 4, 1),
    ]
    assert rows(chart, "value", "from", "to") == [("smoker: yes", 0, 3), ("smoker: no", 3, 4)]
    many = plot.oncoprint(
        pannier.Transactions.from_baskets(COINS * 9).with_attributes({"age": range(3600)}), "heads"
    )
    assert rows(many, "shade") == [0.5]
    assert set(rows(many, "value")) == {"age: up to 1799.5", "age: over 1799.5"}


def test_a_long_name_keeps_its_end():
    (lines,) = rows(plot.item_frequencies([["word " * 200 + "red"]]), "lines")
    assert (lines.count("\n"), lines[-3:]) == (8, "red")


def test_the_heat_map_skips_values_of_one_column(tmp_path):
    (tmp_path / "caps.csv").write_text("cap,odour\nflat,none\nbell,none\n")
    records = pannier.read(tmp_path / "caps.csv", layout="records")
    assert sorted(rows(plot.pair_heatmap(records), "pair")) == [
        "odour=none + cap=bell",
        "odour=none + cap=flat",
    ]


def test_the_curve_agrees_with_the_miner():
    chart = plot.threshold_curve(BASKETS, min_count=2)
    points = rows(chart, "x", "y")
    assert points == [(n / 8, len(pannier.frequent_itemsets(BASKETS, min_count=n))) for n in (5, 4, 3, 2, 1)]
    assert rows(chart, "threshold") == [0.25]


def test_the_curve_stops_before_a_count_that_it_saw_only_part_of():
    assert rows(plot.threshold_curve(BASKETS, top=3), "y") == [1, 2]
    assert rows(plot.threshold_curve([list("abc")], top=3), "message") == [
        "Even the highest threshold gives over 3."
    ]


def test_a_wide_range_is_logarithmic_and_says_nothing_of_zero():
    scale = x_scale(plot.threshold_curve([["tea"]] * 50 + [["jam"]]))
    assert scale["type"] == "log"
    assert "zero" not in scale
    assert "type" not in x_scale(plot.threshold_curve(BASKETS))


def test_the_distribution_is_split_at_the_threshold():
    chart = plot.count_distribution(COINS[:2], "heads", min_count=1)
    assert rows(chart, "count", "mass", "reaches") == [
        ("0", 0.25, False),
        ("1", 0.5, True),
        ("2", 0.25, True),
    ]
    assert rows(chart, "threshold", "beyond") == [(0.5, 0)]


def test_wide_bars_do_not_straddle_the_threshold():
    bars = rows(plot.count_distribution(COINS, ["heads"], min_count=205), "from", "to", "mass", "reaches")
    exact = pannier.support_distribution(COINS, ["heads"]).at_least(205)
    assert {end - start for start, end, *_ in bars} == {2}
    assert sum(mass for *_, mass, reaches in bars if reaches) == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize(("count", "side"), [(2, -1), (399, 1)])
def test_a_far_threshold_is_pointed_to_from_the_edge(count, side):
    chart = plot.count_distribution(COINS, "heads", min_count=count)
    edge = rows(chart, "from")[0] if side < 0 else rows(chart, "to")[-1]
    assert rows(chart, "threshold", "beyond") == [(edge, side)]


def test_without_a_threshold_no_layer_is_empty():
    assert len(plot.count_distribution(COINS[:2], "heads").layer) == 1
    assert len(plot.threshold_curve(BASKETS).layer) == 2


@pytest.mark.parametrize(
    ("chart", "message"),
    [
        (plot.item_frequencies, "There are no items."),
        (plot.threshold_curve, "There are no itemsets."),
        (plot.pair_heatmap, "There are no two items that could meet."),
    ],
)
@pytest.mark.parametrize("data", [[], [[], []]])
def test_empty_data_gives_a_message(chart, message, data):
    assert rows(chart(data), "message") == [message]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plot.item_frequencies(BASKETS, top=0), "top must be a whole number"),
        (lambda: plot.item_frequencies(BASKETS, top=5000), "at most 1,000"),
        (lambda: plot.itemset_counts(mined("association")), "Use rule_graph"),
        (lambda: plot.itemset_counts(mined("itemsets").drop("count")), "needs the column 'count'"),
        (lambda: plot.rule_graph(mined("itemsets")), "Use itemset_counts"),
        (lambda: plot.oncoprint(BASKETS, []), "from 1 to 50"),
        (lambda: plot.group_shares(mined("itemsets").with_columns(other_support=0)), "what compare found"),
        (lambda: plot.against_chance(mined("dissociation")), "what discover"),
        (lambda: plot.rule_graph(), "at least one result"),
        (lambda: plot.rule_graph(BASKETS), "not list"),
        (lambda: plot.chart_of(pl.DataFrame({"a": [1]})), "not a result"),
        (lambda: plot.confidence_support(mined("exclusive")), "needs the column 'support'"),
        (lambda: plot.pair_heatmap(BASKETS, ["tea", "cocoa"]), "cocoa"),
        (lambda: plot.pair_heatmap([list(range(101))], range(101)), "at most 100 items"),
        (lambda: plot.count_distribution(COINS, "heads", min_count=1, min_support=0.1), "not both"),
    ],
)
def test_what_cannot_be_drawn_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
