"""What a terminal shows, and what a pipe gets."""

import re
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len

HOSTILE = ["[bold red]x[/]", ":smile:", "\x1b[2Jwiped", "\x9b31m", "a\u202eb", "<script>", "=1+1", "茶"]


@pytest.fixture
def hostile():
    Path("hostile.csv").write_text(",".join(HOSTILE) + "\nplain\n", encoding="utf-8")
    return "hostile.csv --layout baskets --separator comma"


@pytest.fixture
def seven():
    Path("seven.dat").write_text("1 2 3 4 5 6 7\n" * 1200)
    return "seven.dat"


def test_a_terminal_gets_the_best_25_rows_and_the_total(cli, seven):
    out = cli(f"itemsets {seven} --min-count 1", columns=80).out
    assert re.findall(r"^ ?(\d+) .* 1,200 +1.000$", out, re.MULTILINE) == [str(row) for row in range(1, 26)]
    assert "The first 25 of 127 itemsets" in out


@pytest.mark.parametrize("arguments", [{"line": ""}, {"line": "-o -", "columns": 80}])
def test_a_pipe_gets_every_row_as_csv(cli, seven, arguments):
    line = f"itemsets {seven} --min-count 1 {arguments['line']}"
    assert cli(line, columns=arguments.get("columns")).frame.shape == (127, 3)


@pytest.mark.parametrize("columns", [40, 60, 80, 200])
def test_a_narrow_terminal_loses_whole_columns_and_says_so(cli, columns):
    out = cli("dissociation morzy.csv --min-count 2 --max-join 0", columns=columns).out
    assert max(map(cell_len, out.splitlines())) <= columns
    assert "…" not in out
    assert "A AND B" in out
    assert ("No room for" in out) == (columns < 200)


def test_tiny_numbers_keep_their_digits(cli):
    Path("split.csv").write_text("a,x\n" * 30 + "b\n" * 30)
    assert "8.5e-18" in cli("exclusive split.csv --min-count 1 --chance independent", columns=120).out


@pytest.mark.parametrize("line", ["itemsets --min-count 1 --max-size 1", "info"])
def test_items_are_only_text(cli, hostile, line):
    out = cli(f"{line} {hostile}", columns=120).out
    assert not set(out) & set("\x1b\x9b\u202e")
    assert all(item in out for item in ["[bold red]x[/]", ":smile:", "1b[2Jwiped", "<script>", "=1+1", "茶"])


@pytest.mark.parametrize(
    "line",
    ["itemsets --top 1 --containing '\x1b[2Jwiped'", "distribution --itemset wiped", "info '--\x1b[2J'"],
)
def test_messages_are_only_text(cli, hostile, line):
    err = cli(f"{line} {hostile}").err
    assert "\x1b" not in err
    assert r"\x1b[2J" in err


def test_a_long_item_is_cut_short(cli):
    Path("long.csv").write_text("x" * 5000 + ",y\ny\n")
    assert 100 < cli("itemsets long.csv --top 2", columns=80).out.count("x") < 250


def test_messages_break_between_words_on_a_terminal(cli, monkeypatch):
    whole = cli("rules morzy.csv").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True, raising=False)
    wrapped = cli("rules morzy.csv", columns=30).err
    assert wrapped.split() == whole.split()
    assert max(map(len, wrapped.splitlines())) <= 30


def test_distribution_draws_bars(cli):
    lines = cli("distribution drmud.txt d", columns=60).out.splitlines()
    assert [line.split()[:3] for line in lines[1:]] == [
        ["0", "1.0000", "0.0700"],
        ["1", "0.9300", "0.6600"],
        ["2", "0.2700", "0.2700"],
    ]
    assert [line.count("█") for line in lines[1:]] == [3, 30, 12]


def test_a_wide_distribution_is_binned(cli):
    Path("coins.txt").write_text("a (0.5) b (0.5)\n" * 400)
    rows = [line.split() for line in cli("distribution coins.txt a", columns=80).out.splitlines()[1:]]
    assert 10 < len(rows) <= 21
    assert all("-" in row[0] for row in rows)
    assert sum(float(row[2]) for row in rows) == pytest.approx(1, abs=0.002)


def test_an_empty_result_says_what_the_best_item_reaches(cli):
    Path("thin.csv").write_text("a,b\nc\nd\ne\n")
    outcome = cli("itemsets thin.csv --min-support 0.6")
    assert (outcome.status, outcome.out) == (0, "itemset,count,support\n")
    assert "No itemsets. The best item reaches support 0.25. Try --min-support 0.25\n" in outcome.err
    assert cli("itemsets thin.csv --min-support 0.6", columns=80).out == ""


@pytest.mark.parametrize(
    "line",
    [
        "rules morzy.csv --min-support 90%",
        "disjunctive drmud.txt --min-count 2",
        "drmud morzy.csv --minsup1 0.9 --minsup2 2 -k 3",
        "dissociation morzy.csv --min-count 4 --max-join-count 3",
    ],
)
def test_the_advice_can_be_pasted_after_the_command(cli, line):
    outcome = cli(line)
    assert outcome.frame.is_empty()
    assert len(cli(f"{line} {re.search('Try (.*)', outcome.err)[1]}").frame)


def test_advice_to_leave_an_option_out(cli):
    assert "Try without --max-p" in cli("dissociation morzy.csv --min-count 2 --max-join 0 --max-p 0.01").err


def test_no_advice_where_nothing_helps(cli):
    Path("singles.dat").write_text("1\n2\n3\n")
    assert "No rules. Somewhat looser" in cli("rules singles.dat --min-count 1").err
