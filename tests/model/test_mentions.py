"""A message keeps its options as data, wherever it travels."""

import pickle
import warnings

import pytest

import pannier
from pannier.io.source import naming
from pannier.model.errors import InputError, MissingExtra, TooManyResults, Worded
from pannier.model.mentions import for_command, for_python, option
from pannier.model.text import printable, quoted, read_options

FLAGS = ["--min-count", "--max-size", "--kind", "--item", "--minimal", "--probability", "-k"]


@pytest.mark.parametrize(
    ("message", "in_python", "in_command"),
    [
        (
            f"Raise {option('min_count')} or {option('k')}.",
            "Raise min_count or k.",
            "Raise --min-count or -k.",
        ),
        (option("kind", "closed"), "kind='closed'", "--kind closed"),
        (option("max_size", None), "max_size=None", "--max-size none"),
        (option("minimal", False), "minimal=False", "--no-minimal"),
        (option("min_count", 0.5), "min_count=0.5", "--min-count 0.5"),
        (
            read_options(kind="a", item="b (c)"),
            'kind="a", item="b (c)" (--kind a --item \'b (c)\')',
            "--kind a --item 'b (c)'",
        ),
        (read_options(item=""), "item=\"\" (--item '')", "--item ''"),
        (read_options(probability=False), "probability=False (--no-probability)", "--no-probability"),
        (option("max_join"), "max_join", "max_join"),
        (
            read_options(item="a", sheet="b"),
            'item="a", sheet="b" (--item a --sheet b)',
            'item="a", sheet="b"',
        ),
    ],
)
def test_both_spellings(message, in_python, in_command):
    assert (for_python(message), for_command(message, FLAGS)) == (in_python, in_command)


def test_plain_words_stay_words():
    message = "data/min_count: An item must be of that kind. Raise 'min_count', or min_count.csv"
    assert for_command(message, FLAGS) == message


@pytest.mark.parametrize("shown", [quoted, printable, repr, lambda text: read_options(item=text)])
def test_a_users_text_cannot_pass_for_a_mention(shown):
    error = InputError(shown(option("k")))
    assert all(r'\x00["k", ' in text for text in (str(error), for_command(error.wording, FLAGS)))


@pytest.mark.parametrize("kind", [InputError, MissingExtra, TooManyResults])
def test_mentions_survive_pickling(kind):
    error = pickle.loads(pickle.dumps(kind(f"Raise {option('min_count')}")))
    assert (type(error), error.args, f"{error}") == (kind, ("Raise min_count",), "Raise min_count")
    assert for_command(error.wording, FLAGS) == "Raise --min-count"


def test_mentions_survive_the_name_of_a_file():
    with pytest.raises(InputError, match=r"^min_count: min_count must") as caught, naming("min_count"):
        pannier.frequent_itemsets([["tea"]], min_count=-1)
    assert for_command(caught.value.wording, FLAGS).startswith("min_count: --min-count must")


def test_a_warning_has_them_too():
    class Doubt(Worded, UserWarning):
        pass

    with pytest.warns(Doubt, match=r"^Set max_size$") as caught:
        warnings.warn(Doubt(f"Set {option('max_size')}"), stacklevel=1)
    assert for_command(caught[0].message.wording, FLAGS) == "Set --max-size"
