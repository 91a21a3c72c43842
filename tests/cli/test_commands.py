"""Each command gives what the library gives."""

import inspect
import re
import signal
from pathlib import Path

import polars as pl
import pytest
from naive.samples import MORZY
from polars.testing import assert_frame_equal

import pannier
from pannier.cli.app import commands
from pannier.cli.options import CHOOSING, MEASURES, READING

MINERS = {
    "itemsets": "frequent_itemsets",
    "rules": "association_rules",
    "disjunctive": "disjunctive_rules",
    "drmud": "drmud",
    "dissociation": "dissociation_rules",
    "exclusive": "exclusive_pairs",
    "cooccurring": "cooccurring_pairs",
    "groups": "exclusive_groups",
    "discover": "discover",
    "compare": "compare",
}


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}


def run_lines(cli, lines):
    for line in lines:
        outcome = cli(line.removeprefix("pannier "))
        assert outcome.status == 0, (line, outcome.err)
        assert len(outcome.out.splitlines()) > 1 or re.search(r"Wrote (?!0 )", outcome.err), line


@pytest.mark.parametrize("name", MINERS)
def test_every_keyword_is_an_option_with_the_same_default(name):
    parsed = commands.commands[name].make_context(name, ["file"], resilient_parsing=True).params
    for keyword, default in keywords_of(getattr(pannier, MINERS[name])).items():
        if default is inspect.Parameter.empty:
            assert keyword in parsed
        else:
            assert (None if parsed[keyword] == () else parsed[keyword]) == default, keyword


@pytest.mark.parametrize("name", ["evaluate", "supporting", "recommend", "report"])
def test_every_keyword_of_the_other_commands_is_an_option(name):
    assert set(keywords_of(getattr(pannier, name))) <= {each.name for each in commands.commands[name].params}


def test_every_keyword_of_read_is_an_option():
    keywords = {*keywords_of(pannier.read)} - {"client"}
    assert {each.name for each in READING + CHOOSING} == {
        *keywords,
        "no_probability",
        "no_bins",
        "scheduler",
        "workers",
    }


@pytest.mark.compiled
@pytest.mark.parametrize("name", commands.commands)
def test_the_examples_in_the_help_run(cli, name):
    examples = re.findall(r"^  (pannier .*)", cli(f"{name} --help").out, re.MULTILINE)
    assert any(line.startswith(f"pannier {name} ") for line in examples)
    run_lines(cli, examples)


@pytest.mark.compiled
def test_the_examples_in_the_manual_run(cli, repository):
    lines = re.findall(
        r"^(?:\$ )?(pannier [a-z].*)", (repository / "docs/commands.md").read_text(), re.MULTILINE
    )
    assert {line.split()[1] for line in lines} == set(commands.commands)
    run_lines(cli, lines)


@pytest.mark.parametrize("name", commands.commands)
def test_the_help_lists_every_option(cli, name):
    listed = set(re.findall(r"-[\w-]+", cli(f"{name} --help").out.split("Example:")[1].split("\n\n", 1)[1]))
    assert {flag for each in commands.commands[name].params for flag in each.opts if flag[0] == "-"} <= listed


def test_without_arguments_the_commands_are_listed(cli):
    outcome = cli("")
    assert outcome.status == 0
    assert len(commands.commands) == 18
    assert all(f"\n  {name} " in outcome.out for name in commands.commands)


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("itemsets --min-support 40%", {"min_support": 0.4}),
        ("itemsets --top 3 --containing B --containing D", {"top": 3, "containing": ["B", "D"]}),
        ("itemsets --min-count 1 --kind maximal --threads 1", {"min_count": 1, "kind": "maximal"}),
        (
            "rules --min-count 1 --consequent D --prune-redundant --min-lift 1",
            {"min_count": 1, "consequent": ["D"], "prune_redundant": True, "min_lift": 1},
        ),
        (
            "disjunctive --min-count 2 --min-confidence 1 --minimal",
            {"min_count": 2, "min_confidence": 1, "minimal": True},
        ),
        ("drmud --minsup1 0.2 --minsup2 80% -k 3", {"minsup1": 0.2, "minsup2": 0.8, "k": 3}),
        (
            "dissociation --min-count 2 --max-join-count 1 --no-minimal --max-lift none --max-results none",
            {"min_count": 2, "max_join_count": 1, "minimal": False, "max_lift": None},
        ),
        (
            "exclusive --min-count 2 --max-p 1 --chance independent",
            {"min_count": 2, "max_p": 1, "chance": "independent"},
        ),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_mining_commands(cli, line, options, suffix):
    outcome = cli(f"{line} morzy.csv -o found.{suffix}")
    expected = getattr(pannier, MINERS[line.split()[0]])(MORZY, **options)
    assert (outcome.status, outcome.out) == (0, ""), outcome.err
    assert len(expected)
    assert f"Wrote {len(expected)} " in outcome.err
    assert_frame_equal(pannier.read_result(f"found.{suffix}"), expected)


def test_one_line_says_how_the_file_was_read_and_what_was_in_force(cli):
    (line,) = cli("disjunctive morzy.csv --min-support 7% --threads 1").err.splitlines()
    assert line.startswith("morzy.csv: 5 transactions, 5 items, certain; layout baskets")
    assert line.endswith("; --min-support 0.07 --min-confidence 0.5 --min-gain 0.1")


def test_standard_input(cli):
    outcome = cli("itemsets - --min-count 2", stdin=Path("morzy.csv").read_text())
    assert outcome.out == cli("itemsets morzy.csv --min-count 2").out
    assert len(outcome.frame) == 10


def test_reading_options(cli):
    Path("visits.txt").write_text("day|ward|drug|sure\n1|a|x|.6\n1|a|x|.5\n1|b|x|1\n1|b|NONE|1\n")
    line = "itemsets visits.txt --top 5 --transaction day --transaction ward --item drug --ignore NONE"
    assert cli(f"{line} --probability sure --repeats any").frame["count"].to_list() == pytest.approx([1.8])
    assert cli(f"{line} --no-probability --separator bar").frame.rows() == [("x", 2, 1.0)]


def test_integer_items_can_be_named(cli):
    pl.DataFrame({"order_id": [1, 1, 2], "item": [7, -8, 7]}).write_parquet("numbers.parquet")
    cli("itemsets numbers.parquet --min-count 1 --containing -8 -o found.csv")
    assert pannier.read_result("found.csv")["itemset"].to_list() == [[-8], [-8, 7]]
    assert cli("distribution numbers.parquet 7").frame["count"].to_list() == [2]
    assert cli("itemsets numbers.parquet --min-count 1 --containing seven").status == 2


def test_rules_take_every_measure(cli):
    expected = pannier.add_measures(pannier.association_rules(MORZY, min_count=2))
    flags = " ".join(f"--measure {name}" for name in MEASURES)
    assert cli(f"rules morzy.csv --min-count 2 {flags} -o rules.parquet").status == 0
    assert_frame_equal(pl.read_parquet("rules.parquet"), expected, check_column_order=False)


def test_dissociation_says_how_many_rules_are_significant(cli):
    Path("split.csv").write_text("a,x\n" * 30 + "b\n" * 30 + "c\n" * 3)
    assert (
        "at most 0.05): 4 of 10\n"
        in cli("dissociation split.csv --min-count 3 --max-join 0 --chance independent").err
    )
    assert "Significant" not in cli("dissociation drmud.txt --min-count 0.1 --max-join 0").err


def test_info(cli):
    outcome = cli("info morzy.csv")
    assert str(pannier.read("morzy.csv").summary()) in outcome.out
    assert re.search(r"1 +B +4 +0.800", outcome.out)
    assert cli("info drmud.txt -o -").frame.row(0) == ("d", 1.2, 0.6)


def test_distribution_in_a_pipe(cli):
    outcome = cli("distribution drmud.txt a --itemset b --min-support 50%")
    assert outcome.frame["probability"].to_list() == pytest.approx([0.98 * 0.68, 0.3272, 0.02 * 0.32])
    assert outcome.frame["at_least"].to_list() == pytest.approx([1, 0.3336, 0.0064])
    assert "Mean 0.34," in outcome.err
    assert "P(count >= 1) = 0.3336" in outcome.err


def test_evaluate(cli):
    Path("later.csv").write_text("A,B\nA\nA,B,C\n")
    cli("itemsets morzy.csv --min-count 3 -o saved.csv")
    measured = cli("evaluate later.csv saved.csv").frame
    assert measured["itemset"].equals(pl.read_csv("saved.csv")["itemset"])
    assert dict(measured.select("itemset", "count").rows()) == {"A": 3, "B": 2, "D": 0}


def test_supporting(cli):
    cli("itemsets morzy.csv --min-count 2 --containing E -o saved.jsonl")
    outcome = cli("supporting morzy.csv saved.jsonl --row 2")
    assert sorted(outcome.frame.select("transaction", "chance").rows()) == [(2, 1), (3, 1)]
    assert "itemset D AND E" in outcome.err


def test_recommend(cli):
    Path("carts.csv").write_text("E,x\nx\nC,B,x\n")
    cli("rules morzy.csv --min-count 2 --min-confidence 1 -o saved.xlsx")
    assert cli("recommend carts.csv saved.xlsx --top 1").frame.select("basket", "item").rows() == [(0, "D")]


@pytest.mark.parametrize(
    ("mining", "using", "message"),
    [
        ("itemsets --min-count 9", "evaluate", "No patterns"),
        ("dissociation --min-count 2 --max-join 0", "supporting", "No transaction"),
        ("rules --min-count 2 --min-confidence 1", "recommend", "No recommendations"),
    ],
)
def test_an_empty_answer_is_explained(cli, mining, using, message):
    cli(f"{mining} morzy.csv -o saved.csv")
    outcome = cli(f"{using} morzy.csv saved.csv")
    assert outcome.frame.is_empty()
    assert message in outcome.err


def test_plot(cli):
    outcome = cli("rules morzy.csv --min-count 2 --plot rules.svg")
    assert len(outcome.frame) == len(pannier.association_rules(MORZY, min_count=2))
    assert "<svg" in Path("rules.svg").read_text()


@pytest.mark.parametrize(
    "line", ["distribution drmud.txt a --min-count 1", "itemsets morzy.csv --min-count 9"]
)
def test_plot_of_a_distribution_and_of_nothing(cli, line):
    assert "Wrote a chart to chart.html" in cli(f"{line} --plot chart.html").err
    assert "<html" in Path("chart.html").read_text(encoding="utf-8")


def test_the_system_answers_ctrl_c_while_a_chart_is_rendered(cli, monkeypatch):
    """The renderer keeps the GIL, so a handler in Python would have to wait for it."""
    save, handlers = pannier.plot.save, []

    def watched(chart, path):
        handlers.append(signal.getsignal(signal.SIGINT))
        save(chart, path)

    monkeypatch.setattr(pannier.plot, "save", watched)
    cli("itemsets morzy.csv --top 3 --plot chart.html")
    handlers.append(signal.getsignal(signal.SIGINT))
    assert handlers == [signal.SIG_DFL, signal.default_int_handler]


def test_report_takes_overrides(cli):
    assert cli("report morzy.csv -o plain.html").status == 0
    assert cli("report morzy.csv -o strict.html --min-count 3 --min-confidence 60% --max-join 0").status == 0
    assert "<html" in Path("plain.html").read_text()
    assert Path("plain.html").read_text() != Path("strict.html").read_text()


def test_the_bundled_example_is_what_generate_makes(cli, repository):
    assert "Planted: tortilla chips => salsa or guacamole" in cli("generate shop -o made.csv").err
    assert Path("made.csv").read_text() == (repository / "examples/shop.csv").read_text()


def test_generate_baskets(cli):
    outcome = cli(
        "generate --transactions 200 --items 30 --exclusive 1 --seed 3 --uncertain-share 20% -o b.csv"
    )
    planted = pannier.datasets.planted_patterns(exclusive=1)
    certain = pannier.datasets.generate_baskets(200, items=30, planted=planted, seed=3)
    expected = pannier.datasets.with_probabilities(certain, uncertain_share=0.2, seed=3)
    assert pannier.read("b.csv").to_long().drop("transaction").equals(expected.to_long().drop("transaction"))
    assert f"Planted: {planted[0]}" in outcome.err


@pytest.mark.parametrize(
    ("name", "entries"),
    [("bernecker-1", 4), ("bernecker-2", 23), ("drmud", 8), ("morzy", 14), ("either-or", 28)],
)
def test_generate_an_example(cli, name, entries):
    piped = cli("itemsets - --top 1", stdin=(outcome := cli(f"generate {name}")).out)
    assert len(outcome.frame) == entries
    assert "layout long" in piped.err


def test_generate_probabilities_for_a_file(cli):
    frame = cli("generate morzy.csv").frame
    assert frame["item"].str.join().item() == "ABDBCADEBDEABC"
    assert 0 < (frame["probability"] < 1).sum() < 14


def test_rows_names_and_doubts(cli):
    Path("orders.csv").write_text("order,sku,name,units\n1,A,tea,1\n1,B,bun,2\n2,A,tea,-1\n")
    outcome = cli("itemsets orders.csv --where 'units > 0' --keep units --label name --total 4 --top 1")
    assert outcome.frame.select("count", "support").rows() == [(1, 0.25)]
    assert outcome.frame["itemset"][0] in ("tea", "bun")
    assert outcome.err.startswith("warning: Some transactions have several values of 'units'")
    assert "filtered out 1 row" in outcome.err
    assert "input file" in cli("info shop.csv --item-table orders.csv --label name -o orders.csv").err


@pytest.mark.compiled
def test_discover_prints_sentences(cli):
    shown = cli("discover shop.csv", columns=200).out
    assert re.search(r"Apart\s+\d+ +oat milk and whole milk stay apart: no transaction holds both", shown)
    assert len(cli("discover shop.csv").frame) == len(re.findall(r"(?m)^ *\d+ ", shown))


def test_strata_units_and_groups_keep_their_columns(cli):
    rows = (
        f"{n},{item},{n % 2},{n // 4}" for n in range(80) for item in (["gin", "tonic"] if n % 2 else ["tea"])
    )
    Path("orders.csv").write_text("order,item,shop,home\n" + "\n".join(rows))
    assert cli("cooccurring orders.csv --min-count 1 --unit home").frame["units"].to_list() == [20]
    assert "but for --strata" in cli("discover orders.csv --strata shop").err
    assert cli("compare orders.csv --keep '1 - shop AS other' --by other -o found.csv").status == 0
    assert cli("evaluate orders.csv found.csv --by shop").frame["count"].to_list() == [0, 0]


def test_an_empty_test_says_what_sizes_explain(cli):
    Path("two.csv").write_text("a,b\na,c\na,d\nb,c\nb,d\nc,d\n" * 50)
    assert "--chance independent" in cli("exclusive two.csv --layout baskets --min-count 1").err


@pytest.mark.parametrize("line", ["rules", "disjunctive", "dissociation --max-join-count 0.5"])
def test_the_probability_of_a_rule_takes_the_thresholds_in_force(cli, line):
    Path("both.txt").write_text("a (1) b (0.5) d (0.2)\na (0.9) c (0.9)\nd (0.9) b (0.6)\n")
    cli(f"{line} both.txt --min-count 0.8 --rule-probability -o found.jsonl")
    found, limits = (
        pannier.read_result("found.jsonl"),
        {"max_join_count": 0.5} if " " in line else {"min_confidence": 0.5},
    )
    assert len(found)
    assert_frame_equal(
        found, pannier.add_probability(found, pannier.read("both.txt"), min_count=0.8, **limits)
    )


def test_doctor_says_which_kernels_are_in_use(cli):
    outcome = cli("doctor")
    assert outcome.status == 0
    assert re.search(r"(?m)^cores +[1-9]", outcome.out)
    assert re.search(r"(?m)^kernels +(\d+ shipped, \d+ in the cache|none: NUMBA_DISABLE_JIT)", outcome.out)
