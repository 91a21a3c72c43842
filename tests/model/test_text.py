import polars as pl
import pytest

from pannier import InputError, Transactions, to_text
from pannier.model.text import printable, quoted


def test_lists_become_text_and_other_columns_stay():
    rules = pl.DataFrame(
        {
            "antecedent": [[1, 20], None],
            "alternatives": [[["a"], ["b", "c"]], [["a OR b"], ["Coke (330)"], ["(x)"]]],
            "item": ["=1", None],
            "lift": [1.5, None],
        }
    )
    assert to_text(rules).rows() == [
        ("1 AND 20", "a OR (b AND c)", "=1", 1.5),
        (None, '"a OR b" OR Coke (330) OR "(x)"', None, None),
    ]
    assert to_text(rules.clear()).dtypes == [pl.String, pl.String, pl.String, pl.Float64]


def test_only_frames_have_text():
    with pytest.raises(InputError, match="not list"):
        to_text([["a"]])


@pytest.mark.parametrize("sign", ["\x1b", "\x9b", "\r", "\x07", "\u202e", "\x7f"])
def test_no_text_steers_a_terminal(sign):
    name = f"thé{sign}[2J"
    summary = Transactions.from_long({name: [1], "i": ["a"]}, transaction=name, item="i").summary()
    cell = to_text(pl.DataFrame({"itemset": [[name]]})).item()
    for text in (printable(name), quoted(name), str(summary), summary.line(), cell):
        assert "thé" in text
        assert sign not in text


def test_a_long_value_is_cut_short_in_messages():
    assert len(quoted("x" * 10_000)) < 100
