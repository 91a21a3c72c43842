"""Decide the layout: be sure, or refuse and show the options to add.

Options come first, then the first of long, matrix and baskets that clearly fits. Only a sample of the rows
is looked at here. Whatever it suggests, every row is then checked by the layout's own reader.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from pannier.io.baskets import LIST_LITERAL
from pannier.io.grid import Row
from pannier.io.header import MOST_TITLES, filled, header_row
from pannier.io.names import (
    is_fraction,
    is_id_name,
    is_index_name,
    is_integer,
    is_number,
    is_value,
    numbering_prefix,
    usual,
)
from pannier.io.options import NO_PROBABILITY, Options
from pannier.model.errors import InputError
from pannier.model.layouts.long import Roles
from pannier.model.table import Table, one_or_several
from pannier.model.text import folded, listed, option, options, quoted

_LIST = re.compile(rf"{LIST_LITERAL}|\(['\"].*\)$")
_WITH_COLON = re.compile(r".:[01](?:\.[0-9]+)?$")


def refusal(cause: str, names: Sequence[Any]) -> InputError:
    """The message for a file that can be read in more than one way."""
    guesses = {role: usual(names, role) for role in ("transaction", "item")}
    if len(names) == 2 and not any(guesses.values()):
        guesses = {"transaction": [0], "item": [1]}
    long = options(**{role: names[found[0]] if found else "COLUMN" for role, found in guesses.items()})
    return InputError(
        f"{cause} Its columns, going by the first row, are {listed(names)}. Add one of these:\n"
        f"  one row per transaction and item:  {long}\n"
        f"  one basket per row, no header:     {option('layout', 'baskets')}\n"
        f"  one 0/1 or probability column per item:  {option('layout', 'matrix')}\n"
        f"  one column of quantities per item:       {option('layout', 'counts')}\n"
        f"  categorical columns:                     {option('layout', 'records')}"
    )


def named_header(sample: list[Row], given: Options) -> int | None:
    """The row that holds the names that were given, or else usual names for a transaction and an item."""
    named = [
        *one_or_several(given.transaction),
        *one_or_several(given.item),
        *one_or_several(given.probability),
    ]
    wanted = set(map(folded, named))
    for at, row in enumerate(sample[: MOST_TITLES + 1]):
        if wanted:
            if wanted <= set(map(folded, row)) and filled(row) >= min(2, max(map(filled, sample))):
                return at
        elif len(row) < 1000 and suggests_long(row, given) and _heads_table(sample, at):
            return at
    return None


def _heads_table(sample: list[Row], at: int) -> bool:
    """Whether a row is a header, and not a basket that happens to hold `ticket, product`."""
    header = sample[at]
    rows = [row for row in sample[at + 1 :] if row != header]
    if set(filter(None, header)).intersection(chain(*rows, *sample[:at])):
        return 10 * sum(len(row) == len(header) for row in rows) >= 9 * len(rows)
    return at == 0 or 2 * sum(1 < len(row) <= len(header) for row in rows) >= max(len(rows), 1)


def suggests_long(names: Sequence[Any], given: Options) -> bool:
    """Whether there is a column for each of the two roles that the long layout needs."""
    has_item = given.item is not None or usual(names, "item") or usual(names, "items")
    return bool(has_item and (given.transaction is not None or _transaction_candidates(names)))


def _transaction_candidates(names: Sequence[Any]) -> list[int]:
    """A name like `id` or `customer` only counts where no other column could be part of the key."""
    taken = {position for role in ("item", "items", "probability") for position in usual(names, role)}
    others = [
        position for position, name in enumerate(names) if position not in taken and not is_index_name(name)
    ]
    return usual(names, "transaction") or (
        others if len(others) == 1 and is_id_name(names[others[0]]) else []
    )


def long_roles(table: Table, given: Options) -> Roles:
    """The columns that were named, and for each other role the one column with a usual name."""
    names = table.names
    keys = table.find_all(given.transaction, "transaction")
    item = table.find_all(given.item, "item")
    chance = table.find_all(given.probability, "probability")

    def only(role: str, candidates: list[int], *, needed: bool = True) -> list[int]:
        candidates = [position for position in candidates if position not in (*keys, *item, *chance)]
        if len(candidates) > 1:
            choices = " or ".join(option(role, names[position]) for position in candidates[:5])
            choices += "" if needed else f", or {NO_PROBABILITY}"
            raise InputError(f"Several columns could be the {role}. Add {choices}. {table.about_columns()}")
        if needed and not candidates:
            raise InputError(
                f"Say which column is the {role}: add {option(role, 'COLUMN')}. {table.about_columns()}"
            )
        return candidates

    item = item or only("item", usual(names, "item") or usual(names, "items"))
    keys = keys or only("transaction", _transaction_candidates(names))
    if not given.certain:
        chance = chance or only("probability", usual(names, "probability"), needed=False)
    return Roles(keys, item[0], chance[0] if chance else None).checked(table)


def id_columns(names: Sequence[Any], rows: list[Row]) -> list[int]:
    """The columns of a matrix that do not hold its values. Numbers are ids only under a header for ids."""
    found = []
    for position, (name, *column) in enumerate(zip_longest(names, *rows, fillvalue="")):
        some = list(islice(filter(None, column), 40))
        is_text = 2 * sum(map(is_value, some)) < len(some)
        if position < len(names) and (is_text or (is_id_name(name) and _could_be_ids(name, column))):
            found.append(position)
    named = [position for position in found if not is_index_name(names[position])]
    return named or found


def _could_be_ids(name: object, column: Row) -> bool:
    """An item may be called `ticket`, but then its column has 0 or 1 more than once, or fractions."""
    cells = set(column) - {""}
    is_flags = cells <= {"0", "1", "0.0", "1.0"} and len(cells) < len(column) and not is_index_name(name)
    return not is_flags and any(map(is_number, cells)) and not any(map(is_fraction, cells))


def is_header(names: Sequence[Any], keys: list[int]) -> bool:
    """Whether the first row of a matrix names its items, and is not itself a row of values."""
    cells = [str(name) for position, name in enumerate(names) if position not in keys and name != ""]
    if not all(map(is_value, cells)):
        return True
    numbered = all(map(is_integer, cells)) and not set(cells) <= {"0", "1"}
    lettered = all(map(str.isalpha, cells)) and {cell[0].lower() for cell in cells} not in ({*"tf"}, {*"yn"})
    return (numbered or (lettered and max(map(len, cells), default=0) == 1)) and len(set(cells)) == len(cells)


def fits_matrix(
    names: Sequence[Any], rows: list[Row], keys: list[int], given: Options, *, is_ragged: bool
) -> bool:
    """Whether all columns but one of ids hold numbers or truth values, but for a few bad cells."""
    unread = {position for position, name in enumerate(names) if is_index_name(name) or name in given.ignore}
    unread.update(keys)
    if keys and given.transaction is None:
        is_outer = keys[0] in (min(set(range(len(names))) - unread | set(keys)), len(names) - 1)
        if len(keys) > 1 or not (is_id_name(names[keys[0]]) or (is_outer and len(names) - len(unread) > 1)):
            return False
    cells = Counter(chain.from_iterable(rows))
    cells.subtract(row[position] for row in rows for position in unread if position < len(row))
    del cells[""]
    cells = +cells
    if is_ragged and any(len(row) > len(names) for row in rows) and not set(cells) <= {"0", "1"}:
        return False
    if all(isinstance(name, str) and is_number(name) for at, name in enumerate(names) if at not in unread):
        return bool(cells) and all(map(_is_chance, cells))  # or else baskets of numbers
    fits = _is_chance if is_ragged else is_value
    return 2 * sum(times for cell, times in cells.items() if fits(cell)) > cells.total()


def _is_chance(cell: str) -> bool:
    """Whether a cell is a value, but none that could be the name of an item: not 7, and not f."""
    return is_value(cell) and (cell in ("0", "1") or not (cell.isdigit() or len(cell) == 1))


def numbered_header(sample: list[Row]) -> int | None:
    """The row of `Item 1, Item 2, ...` or `0, 1, ...` that tools put over padded baskets."""
    widest = max(map(len, sample))
    for at, row in enumerate(sample[: MOST_TITLES + 1]):
        prefix = numbering_prefix(row)
        prefix = numbering_prefix(row[1:]) if prefix is None and len(row) > 2 else prefix
        if prefix is not None and len(row) == widest > 1 and all(filled(title) <= 2 for title in sample[:at]):
            alike = re.compile(rf"{prefix}[\s_.#-]*[0-9]+")
            cells = [cell for below in sample[at + 1 :] for cell in below[not alike.fullmatch(row[0]) :]]
            return at if cells and not any(map(alike.fullmatch, cells)) else None
    return None


def lists_after_ids(names: Row, rows: list[Row]) -> bool:
    """Whether a header such as `tid,items` stands over rows that each have an id and then a whole basket."""
    is_named = len(names) == 2 and is_id_name(names[0]) and usual(names, "items") == [1]
    return is_named and any(len(row) > 2 for row in rows) and len({row[0] for row in rows}) == len(rows)


def why_not_baskets(sample: list[Row], separator: str, *, is_ragged: bool) -> str | None:
    """None if the rows are clearly baskets: integers among spaces, ragged, or padded with most rows short."""
    sizes, cells = list(map(len, sample)), Counter(cell for row in sample for cell in set(row) if cell)
    has_repeats = any(len(set(row) - {""}) < filled(row) for row in sample)
    if len(cells) <= 2 and all(map(_is_chance, cells)) and has_repeats:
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
    if separator == " " and 2 * len(words) < len(sample):
        return f"Most lines are integers, but not {quoted(' '.join(words[0]))}. If a title, start it with #."
    if separator == " " and max(cells.values(), default=0) == 1:
        return f"Its spaces may part items, or belong to names (then also add {option('separator', ',')})."
    if 2 * sum(bool(_LIST.match(" ".join(row))) for row in sample) > len(sample):
        return 'Its lines look like lists, but are not JSON such as ["milk", "bread"].'
    if all(map(_WITH_COLON.search, cells)) and any("." in cell.rpartition(":")[2] for cell in cells):
        return "Its cells look like item:probability, which is read if written item(probability)."
    return None


def refuse_title(sample: list[Row], blank_rows: list[int]) -> None:
    """Baskets have no header, so words that stand alone above an empty row may be a title or an item."""
    first, *others = sample
    stands_apart = 0 < len(blank_rows) < 3 and 0 not in blank_rows and len(others) > 2
    if stands_apart and len(first) == 1 and " " in first[0] and first[0] not in chain(*others):
        raise InputError(
            f"The first line, {quoted(first[0])}, may be a title or a basket. If it is a title, start it "
            f"with # and a space. If it is a basket, add {option('layout', 'baskets')}."
        )


def _looks_like_table(header: Row, rows: list[Row]) -> bool:
    """Whether a first row heads columns that each hold their own kind of value."""
    rows = [row for row in rows if row != header]
    columns = [[cell for cell in column if cell] for column in zip_longest(*rows, fillvalue="")]
    seen = Counter(cell for column in columns for cell in set(column))
    if len(header) < 2 or len(columns) < 2:
        return False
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
