"""Reasons why rows of cells may not be baskets. Baskets are inferred only where there is none."""

import re
from collections import Counter
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from pannier.ingest.draft import Draft
from pannier.ingest.labels import clean_items
from pannier.ingest.unclear import Unclear
from pannier.io.infer.layout import has_gaps, is_chance
from pannier.io.infer.names import is_id_name, is_integer, is_number
from pannier.io.text.grid import Row
from pannier.io.text.header import filled, header_row
from pannier.model.text import quoted, read_options

_WITH_COLON = re.compile(r".:[01](?:\.[0-9]+)?$")


def why_not_baskets(sample: list[Row], separator: str, *, is_ragged: bool) -> str | None:
    """None if the rows are clearly baskets: integers among spaces, ragged, or padded with most rows short."""
    sizes, cells = list(map(len, sample)), Counter(cell for row in sample for cell in set(row) if cell)
    has_repeats = any(len(set(row) - {""}) < filled(row) for row in sample)
    if len(cells) <= 2 and all(map(is_chance, cells)) and has_repeats:
        return "This looks like a matrix without a header."
    words = [row for row in sample if not all(map(is_integer, row))]
    if separator == " " and not words:
        return None
    if len(set(sizes)) == 1:
        return "Every row has the same number of cells, so this may be a table or baskets."
    if not is_ragged and 2 * sizes.count(max(sizes)) >= len(sizes):
        return "Most rows fill every column, so this may be a table or baskets."
    if any(_looks_like_table(sample[at], sample[at + 1 :]) for at in {0, header_row(sample)}):
        return "This looks like a table under a header, but the roles of its columns are not clear."
    if not is_ragged and len(sample[0]) > 2 and sample[0] == list(map(str, range(max(sizes)))):
        return "The first row may be a basket, or a header that pandas wrote. If it is a header, delete it."
    if separator == " " and 2 * len(words) < len(sample):
        return f"Most lines are integers, but not {quoted(' '.join(words[0]))}. If a title, start it with #."
    if separator == " " and max(cells.values(), default=0) == 1:
        return f"Its spaces may part items, or belong to names (then also add {read_options(separator=',')})."

    if all(map(_WITH_COLON.search, cells)) and any("." in cell.rpartition(":")[2] for cell in cells):
        return "Its cells look like item:probability, which is read if written item(probability)."
    return None


def refuse_title(sample: list[Row], blank_rows: list[int], baskets: Draft) -> None:
    """Baskets have no header, so words that stand alone in the first row may be a title or an item."""
    first, *others = sample
    if len(first) > 1 or " " not in first[0] or len(others) < 3 or first[0] in chain(*others):
        return
    stands_apart = 0 < len(blank_rows) < 3 and 0 not in blank_rows
    is_wordy = first[0].count(" ") > max(1, *(cell.count(" ") for cell in chain(*others)))
    if stands_apart or is_wordy or _is_a_rarity(first[0], baskets):
        raise Unclear(
            f"The first line, {quoted(first[0])}, may be a title or a basket. "
            "If it is a title, start it with # and a space.",
            {"layout": "baskets"},
        )


def _is_a_rarity(item: str, baskets: Draft) -> bool:
    """Whether an item comes only once, though that is true of under one entry in a hundred."""
    times = np.bincount(baskets.entries.items, minlength=len(baskets.names))
    items = pl.DataFrame({"item": clean_items(baskets.names), "times": times}).drop_nulls()
    singles = items.group_by("item").sum().filter(times=1)["item"]
    return item in singles and 100 * len(singles) < items["times"].sum()


def _looks_like_table(header: Row, rows: list[Row]) -> bool:
    """Whether a first row heads columns that each hold their own kind of value."""
    rows = [row for row in rows if row != header]
    columns = [[cell for cell in column if cell] for column in zip_longest(*rows, fillvalue="")]
    seen = Counter(cell for column in columns for cell in set(column))
    if len(header) < 2 or len(columns) < 2:
        return False
    firsts = [row[0] for row in rows if row]
    heads_ids = is_id_name(header[0]) and header[0] not in seen and len(set(firsts)) == len(rows) > 1
    if heads_ids and all(seen[cell] == 1 for cell in firsts):
        return True
    if filled(header) >= len(columns) and has_gaps(rows):
        return True
    full = sum(len(row) == len(header) for row in rows) / len(rows)
    if full >= 0.95 and len(rows) >= 20 and max(seen.values()) == 1:
        return True
    if any(name in seen or is_number(name) for name in header):
        return False
    if sum(len(row) > len(header) for row in rows) > len(rows) / 2:
        return False
    has_digits = [
        all(re.search("[0-9]", cell) for cell in column) for column in columns[: len(header)] if column
    ]
    mostly_filled = 2 * sum(filled(row) > 1 for row in rows) >= len(rows)
    is_typed = any(has_digits) and not any(re.search("[0-9]", name) for name in header)
    return full > 0.9 or (mostly_filled and (is_typed or (max(seen.values()) == 1 and len(rows) > 2)))
