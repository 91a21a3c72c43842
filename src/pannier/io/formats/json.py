"""Transactions in JSON and JSON Lines."""

import gc
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from operator import methodcaller
from typing import Any

import polars as pl

from pannier.ingest.baskets import draft_baskets
from pannier.ingest.draft import Draft
from pannier.ingest.table import Table, as_table, as_text, from_objects
from pannier.io.formats.coco import draft_coco, is_coco
from pannier.io.infer.layout import suggests_long
from pannier.io.infer.names import is_id_name
from pannier.io.options import Options
from pannier.io.tables import draft_typed
from pannier.model.errors import InputError
from pannier.model.limits import require_memory
from pannier.model.text import quoted, read_options

_MEMORY_PER_JSON_BYTE = 12
_TRAILING_SPACES = re.compile(r"[ \t]++\n")


def looks_like_json(text: bytes) -> bool:
    """Whether a text starts and ends as JSON does."""
    return bool(
        re.match(rb'\s*(?:\[\s*[\[\]{"0-9]|\{\s*["}])', text) and re.search(rb"[\]}]\s*\Z", text[-4096:])
    )


def draft_json(text: bytes, given: Options, *, is_lines: bool) -> Draft:
    """Lists are baskets. Objects are rows of a table, or mappings from item to probability."""
    require_memory(len(text) * _MEMORY_PER_JSON_BYTE, "reading JSON")
    with _collector_paused():
        content = _parse_json(text.decode(), is_lines=is_lines)
    if is_coco(content):
        return draft_coco(content, given)
    return _draft_object(content, given) if isinstance(content, dict) else _draft_list(content, given)


def _draft_object(content: dict[str, Any], given: Options) -> Draft:
    """A wrapper around the list, columns by name, baskets by id, or a single row."""
    names, values = list(content), list(content.values())
    kinds = set(map(type, values))
    if not kinds <= {list, dict}:
        return _draft_list([content], given)
    if len(values) == 1 and kinds == {list} and set(map(type, values[0])) <= {list, dict}:
        return _draft_list(values[0], given)
    if given.layout != "baskets" and kinds == {list} and len(set(map(len, values))) == 1:
        return draft_typed(as_table(content), given)
    if not given.allows("baskets") or (given.layout is None and suggests_long(names, given)):
        raise InputError("Save this table as a list of rows, as pandas does with to_json(orient='records')")
    if given.layout is None and kinds == {dict} and len(values) > 1 and len(set(map(frozenset, values))) == 1:
        raise InputError(
            f"The keys may be ids of baskets or names of columns. "
            f"For ids, add {read_options(layout='baskets')}."
        )
    draft = draft_baskets(values, lambda row: f"the basket {quoted(names[row])}")
    ids = as_text(pl.Series("transaction", names, pl.Object)).alias("transaction")
    return replace(draft, ids=ids).described("each key is the id of a basket")


def _draft_list(content: Any, given: Options) -> Draft:
    if not isinstance(content, list):
        raise InputError(f"Expected a JSON list of baskets or of rows, not {quoted(content)}")

    def locate(row: int) -> str:
        return f"JSON value {row + 1}"

    if set(map(type, content)) != {dict}:
        if not given.allows("baskets") or given.transaction is not None:
            raise InputError("A JSON list of lists holds baskets, and has no columns to name")
        return draft_baskets(content, locate)
    names = list(dict.fromkeys(chain.from_iterable(content)))
    is_table = given.transaction is not None or not given.allows("baskets") or suggests_long(names, given)
    has_ids = any(map(is_id_name, set(content[0]).intersection(*content[:1000])))
    kinds = set(map(type, chain.from_iterable(map(dict.values, content))))
    if not is_table and not has_ids and kinds <= {int, float, bool}:
        return draft_baskets(content, locate)

    def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
        return [
            from_objects(list(map(methodcaller("get", names[position]), content[rows])))
            for position in positions
        ]

    return draft_typed(Table(names, len(content), fetch, locate), given)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Parsed JSON has no cycles, yet its many new lists set off collections that take most of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _parse_json(text: str, *, is_lines: bool) -> Any:
    """One value, or one per line as a list. Polars' reader would turn a 7 beside a "7" into text."""
    try:
        if not is_lines:
            try:
                content = json.loads(text)
                is_basket = (
                    isinstance(content, list) and content and not set(map(type, content)) & {list, dict}
                )
                return [content] if is_basket and not any("," in str(item) for item in content) else content
            except json.JSONDecodeError as error:
                if error.msg != "Extra data":
                    raise
        values = json.loads(
            "[" + re.sub(r"\n(?<=\S\n)(?=\s*\S)", ",\n", _TRAILING_SPACES.sub("\n", text)) + "]"
        )
        is_array = (
            len(values) == 1 and isinstance(values[0], list) and {list, dict} & set(map(type, values[0]))
        )
        return values[0] if is_array else values
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {error.lineno} is not valid JSON ({error.msg}). "
            f"If the file is not meant to be, name its separator, as in {read_options(separator=',')}."
        ) from None
    except RecursionError, ValueError:
        raise InputError("The JSON is nested too deeply, or holds a number that is too long") from None
