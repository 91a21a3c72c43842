"""Whatever goes wrong is said in flags, with the right status, and harms no file."""

import errno
from pathlib import Path

import pytest

import pannier


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("itemsets missing.csv --top 1", "missing.csv"),
        ("itemsets morzy.csv", "--min-support (a fraction) or --min-count"),
        ("itemsets morzy.csv --min-support 2", "use --min-count"),
        ("itemsets morzy.csv --min-support 0", "--min-support must be above 0"),
        ("itemsets morzy.csv --min-support nan", "--min-support must be a number"),
        ("itemsets morzy.csv --min-support lots", "0.02 or 2%"),
        ("itemsets morzy.csv --min-count 2%", "'2%' is not a number"),
        ("itemsets morzy.csv --min-count 1e999999999", "--min-count"),
        ("itemsets morzy.csv --min-support 0.5 --min-count 1", "--min-support or --min-count, not both"),
        ("itemsets morzy.csv --top 0", "--top must be"),
        ("itemsets morzy.csv --top 2.5", "--top must be a whole number"),
        ("itemsets morzy.csv --top 1 --containing a", "--containing names 'a'"),
        ("itemsets morzy.csv --top 1 --layout wide", "--layout must be"),
        ("itemsets morzy.csv --top 1 --probability p --no-probability", "not both"),
        ("itemsets morzy.csv --min-suport 1", "--min-support"),
        ("itemsets", "FILE"),
        ("itemset morzy.csv", "No such command"),
        ("rules morzy.csv --min-count 1 --measure lyft", "leverage"),
        ("drmud morzy.csv --minsup1 0.1 --minsup2 0.1 -k 1", ": -k must be"),
        ("dissociation morzy.csv --min-count 2", "--max-join (a fraction) or --max-join-count"),
        ("dissociation morzy.csv --min-count 2 --max-join 0 --max-lift off", "or none"),
        ("exclusive drmud.txt --min-count 1 --strata site", "--keep needs columns"),
        ("compare shop.csv", "--by"),
        ("distribution morzy.csv", "at least one item"),
        ("evaluate - -", "standard input"),
        ("evaluate morzy.csv shop.csv", "The data comes first"),
        ("report morzy.csv", "--output"),
        ("generate shops", "none of baskets, shop"),
        ("generate shop --together 1", "--together does not apply"),
        ("generate shop --layout matrix", "do not apply"),
        ("generate drmud.txt", "probabilities already"),
        ("generate --transactions 0", "--transactions must be"),
    ],
)
def test_bad_input(cli, line, message):
    outcome = cli(line)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_row_that_the_result_lacks(cli):
    cli("itemsets morzy.csv --top 2 -o saved.csv")
    assert "saved.csv has 2 rows" in cli("supporting morzy.csv saved.csv --row 3").err
    assert "--row must be" in cli("supporting morzy.csv saved.csv --row 0").err


def test_a_table_with_unknown_headers_shows_the_flags(cli):
    Path("visits.csv").write_text("visit,drug\n1,aspirin\n1,statin\n2,aspirin\n")
    outcome = cli("itemsets visits.csv --top 1")
    assert outcome.status == 2
    assert "--item" in outcome.err
    assert "item=" not in outcome.err


def test_a_limit_leaves_an_older_output_alone(cli):
    Path("old.csv").write_text("precious")
    outcome = cli("itemsets morzy.csv --min-count 1 --max-results 3 -o old.csv")
    assert outcome.status == 3
    assert all(flag in outcome.err for flag in ("--max-results", "--top", "--kind closed"))
    assert Path("old.csv").read_text() == "precious"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("itemsets morzy.csv --top 1 -o ./morzy.csv", "input file"),
        ("itemsets morzy.csv --top 1 -o nowhere/out.csv", "nowhere"),
        ("itemsets morzy.csv --top 1 -o out.doc", ".parquet"),
        ("itemsets morzy.csv --top 1 --plot out.csv", ".svg"),
        ("itemsets morzy.csv --top 1 --plot nowhere/out.png", "nowhere"),
        ("evaluate morzy.csv shop.csv -o shop.csv", "input file"),
        ("info morzy.csv -o morzy.csv", "input file"),
        ("distribution morzy.csv A -o morzy.csv", "input file"),
        ("generate morzy.csv -o morzy.csv", "input file"),
        ("report morzy.csv -o out.csv", ".html"),
    ],
)
def test_a_bad_target_is_refused_before_anything_is_read(cli, line, message):
    outcome = cli(line)
    (only_line,) = outcome.err.splitlines()
    assert outcome.status == 2
    assert message in only_line


@pytest.mark.parametrize(("error", "status"), [(MemoryError(), 3), (OSError(5, "Input/output error"), 2)])
def test_failures_of_the_machine(cli, monkeypatch, error, status):
    def fail(*arguments, **options):
        raise error

    monkeypatch.setitem(vars(pannier), "read", fail)
    outcome = cli("info morzy.csv")
    assert (outcome.status, outcome.err[:9]) == (status, "pannier: ")


@pytest.mark.parametrize(
    "line",
    [
        "itemsets morzy.csv --min-count 1 --max-results 0",
        "itemsets morzy.csv --top 1 --min-size 3 --max-size 2",
        "rules morzy.csv --min-count 1 --max-results 0",
        "disjunctive morzy.csv --min-count 1 --min-gain 0 --max-results 0",
        "disjunctive morzy.csv --min-count 1 --min-alternatives 3 --max-alternatives 2",
        "drmud morzy.csv --minsup1 0.1 --minsup2 0.1 -k 2 --max-results 0",
        "dissociation morzy.csv --min-count 2 --max-join-count 1 --max-results 0",
        "dissociation morzy.csv --min-count 2 --max-join-count 2",
        "dissociation morzy.csv --min-count 2 --max-join 0 --min-probability 0.2",
        "exclusive morzy.csv --min-count 1 --max-p 1 --max-results 0",
    ],
)
def test_no_message_shows_a_keyword_of_python(cli, line):
    message = cli(line).err.splitlines()[-1]
    assert message.startswith("pannier: ")
    assert "--m" in message
    assert "_" not in message


def test_an_unquoted_glob_is_explained(cli):
    outcome = cli("itemsets shop.csv morzy.csv --min-count 2")
    assert (outcome.status, "glob in quotes" in outcome.err) == (2, True)


@pytest.mark.parametrize(("platform", "status"), [("win32", 0), ("linux", 2)])
def test_windows_calls_a_closed_pipe_an_invalid_argument(cli, monkeypatch, platform, status):
    def fail(arguments):
        monkeypatch.setattr("sys.platform", platform)
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("pannier.cli.run", fail)
    assert cli("info morzy.csv").status == status


def test_max_p_none_keeps_every_pair(cli):
    assert len(cli("exclusive morzy.csv --min-count 2 --max-p none").frame) == 10
