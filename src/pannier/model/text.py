"""Items, itemsets and messages as text for people."""

import json
import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from pannier.model.errors import InputError
from pannier.model.mentions import as_typed, mention

AND, OR = " AND ", " OR "
_CONTROL = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff"
_UNPRINTABLE = re.compile(rf"[{_CONTROL}\ud800-\udfff]")
UNCLEAR = rf'[{_CONTROL}]|^["\s]|\s$|^$'
"""Text that needs quotes wherever it stands."""
AMBIGUOUS = rf"{UNCLEAR}|^\(|(?:^|\s)(?:AND|OR)(?:\s|$)"
"""Text that needs quotes within a list."""


def printable(text: str) -> str:
    r"""Text that cannot steer a terminal: control characters are spelled out.

    >>> print(printable("\x1b[2Jthé\n"))
    \x1b[2Jthé\n
    """
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def quoted(value: object) -> str:
    """A user's value for a message: short, and harmless on a terminal."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    text = printable(repr(str.__str__(value)) if isinstance(value, str) else str(value))
    return text if len(text) <= 80 else f"{text[:70]}...{text[-5:]}"


def listed(values: Sequence[object] | pl.Series, most: int = 25) -> str:
    """Several values for a message."""
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + rest


def folded(name: object) -> str:
    """A name without its case, its surrounding spaces, and differences that cannot be seen."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def counted(number: int, one: str, many: str | None = None) -> str:
    """A number with its noun."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def read_options(**given: object) -> str:
    """Mention options of `read`. Python's message has the flags too, since summaries show it to everyone.

    >>> from pannier.model.mentions import for_python
    >>> for_python(read_options(layout="counts"))
    'layout="counts" (--layout counts)'
    """
    values = {name: value is not False and printable(str(value)[:80]) for name, value in given.items()}
    keywords = [f"{name}=False" if value is False else f'{name}="{value}"' for name, value in values.items()]
    typed = {name: as_typed(name, value) for name, value in values.items()}
    return mention(", ".join(keywords), typed) + mention(f" ({' '.join(typed.values())})", {})


def to_text(result: pl.DataFrame) -> pl.DataFrame:
    """The frame with readable text in place of lists.

    An item that could be taken for several, such as `a OR b`, stands in double quotes.

    >>> rule = pl.DataFrame({"antecedent": [["flour"]], "alternatives": [[["sugar"], ["eggs", "milk"]]]})
    >>> to_text(rule).rows()
    [('flour', 'sugar OR (eggs AND milk)')]
    """
    require_frame(result)
    lists = [column for column in result if isinstance(column.dtype, pl.List)]
    return result.with_columns(spell(column, AMBIGUOUS) for column in lists)


def require_frame(result: object) -> None:
    """Refuse anything but a Polars frame."""
    if not isinstance(result, pl.DataFrame):
        kind = f"{type(result).__module__.partition('.')[0]}.{type(result).__name__}".removeprefix(
            "builtins."
        )
        raise InputError(f"Expected the Polars frame that a miner returned, not {kind}")


def depth_of(dtype: pl.DataType) -> tuple[int, pl.DataType]:
    """How many lists deep the items of a column lie, and their type."""
    depth = 0
    while isinstance(dtype, pl.List):
        depth, dtype = depth + 1, dtype.inner  # type: ignore[assignment]
    return depth, dtype


def leaves(column: pl.Series) -> pl.Series:
    """The items of a column end to end, however deep they lie."""
    for _ in range(depth_of(column.dtype)[0]):
        column = column.explode(empty_as_null=False, keep_nulls=False)
    return column


def spell(column: pl.Series, unsafe: str) -> pl.Series:
    """Items, itemsets or alternatives as text. An item that matches `unsafe` becomes a JSON string."""
    depth, _ = depth_of(column.dtype)
    item = (pl.element() if depth else pl.first()).cast(pl.String)
    names = leaves(column).unique().cast(pl.String)
    if len(awkward := names.filter(names.str.contains(unsafe))):
        item = item.replace(awkward, [_json_string(name) for name in awkward])
    if depth == 0:
        return column.to_frame().select(item).to_series()
    if depth == 1:
        return column.list.eval(item).list.join(AND)
    joined = pl.element().list.eval(item).list.join(AND)
    alternative = pl.when(pl.element().list.len() != 1).then("(" + joined + ")").otherwise(joined)
    return column.list.eval(alternative).list.join(OR)


def _json_string(text: str) -> str:
    escaped = _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
    return re.sub(r"_(?=x[0-9A-Fa-f]{4})", r"\\u005f", escaped)  # a spreadsheet reads _x0041_ as A


def sentence(text: str) -> str:
    """With a full stop, unless it has an end already."""
    return text if text.endswith((".", "?")) else f"{text}."


def cause_of(error: BaseException) -> str:
    """The start of a library's message, fit to be shown."""
    return printable(str(error).strip().partition("\n")[0][:200])
