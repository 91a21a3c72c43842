"""Decide the layout: be sure, or refuse and show the options to add.

Options come first, then the first of long, matrix and baskets that clearly fits. Only a sample of the rows
is looked at here. Whatever it suggests, every row is then checked by the layout's own reader.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice, zip_longest
from typing import Any

from pannier.ingest.attributes import MISSING
from pannier.ingest.long import Roles
from pannier.ingest.marks import CROSSES, TICKS
from pannier.ingest.probabilities import TRUTH
from pannier.ingest.table import Table, one_or_several
from pannier.ingest.unclear import Reading, Unclear
from pannier.io.formats.maf import is_maf
from pannier.io.infer.names import (
    is_fraction,
    is_id_name,
    is_index_name,
    is_integer,
    is_number,
    is_value,
    usual,
)
from pannier.io.options import Options
from pannier.io.text.grid import Row
from pannier.io.text.header import MOST_TITLES, filled
from pannier.model.text import folded, read_options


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
    return bool(has_item and (given.transaction is not None or _transaction_candidates(names, given)))


def _transaction_candidates(names: Sequence[Any], given: Options) -> list[int]:
    """A name like `id` or `customer` only counts where no other column could be part of the key."""
    taken = {position for role in ("item", "items", "probability") for position in usual(names, role)}
    taken |= {
        at for at, name in enumerate(names) if given.item is not None and folded(name) == folded(given.item)
    }
    taken |= {at for at, name in enumerate(names) if name in given.folder_columns or name in given.ignore}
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
            choices: list[Reading] = [{role: names[position]} for position in candidates[:5]]
            raise Unclear(
                f"Several columns could be the {role}. {table.about_columns()}",
                *choices,
                *[{role: False}] * (not needed),
            )
        if needed and not candidates:
            cause = (
                f"Say which column is the {role}: {read_options(**{role: 'COLUMN'})}. {table.about_columns()}"
            )
            if any(is_number(str(name)) for name in names) or not any(map(is_id_name, names)):
                cause += " The long layout needs a header. If it has none, add a line like order,item."
            free = [name for at, name in enumerate(names) if at not in (*keys, *item, *chance) and name != ""]
            raise Unclear(
                cause, *({role: name} for name in sorted(free, key=is_id_name, reverse=role != "item")[:4])
            )
        return candidates

    item = item or only("item", usual(names, "item") or usual(names, "items"))
    keys = keys or only("transaction", _transaction_candidates(names, given))
    if not given.certain:
        chance = chance or only("probability", usual(names, "probability"), needed=False)
    return Roles(keys, item[0], chance[0] if chance else None).checked(table)


def id_columns(names: Sequence[Any], rows: list[Row]) -> list[int]:
    """The columns of a matrix that do not hold its values. Numbers are ids only under a header for ids."""
    found = []
    for position, (name, *column) in enumerate(zip_longest(names, *rows, fillvalue="")):
        some = list(islice(filter(None, column), 40))
        is_text = 2 * sum(is_value(cell) or cell.lower() in MISSING for cell in some) < len(some)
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
        return bool(cells) and all(map(is_chance, cells))  # or else baskets of numbers
    fits = is_chance if is_ragged else is_value
    return 2 * sum(times for cell, times in cells.items() if fits(cell)) > cells.total()


def is_chance(cell: str) -> bool:
    """Whether a cell is a value, but none that could be the name of an item: not 7, and not f."""
    return is_value(cell) and (cell in ("0", "1") or not (cell.isdigit() or len(cell) == 1))


def has_gaps(rows: list[Row]) -> bool:
    """Whether rows often have an empty cell before a filled one. Baskets are only padded at the end."""
    return 10 * sum("" in row for row in rows) > len(rows)


def _repeats_names(names: Sequence[Any], rows: list[Row]) -> bool:
    """Whether each cell is empty or its column's name, with a gap somewhere, which baskets would not have."""
    cells = (pair for row in rows for pair in zip_longest(row, names, fillvalue=""))
    return any("" in row for row in rows) and all(cell in ("", name) for cell, name in cells)


def as_values(names: Sequence[Any], rows: list[Row], given: Options) -> list[Row]:
    """The rows with placeholders empty, and with 1 for each mark unless marks could be items of baskets."""
    if not names:
        return rows
    marks = {*TICKS, *CROSSES}
    is_table = (
        given.layout is not None or is_id_name(names[0]) or has_gaps(rows) or _repeats_names(names, rows)
    )
    is_table = is_table or any(sum(cell in marks for cell in row) > 1 for row in rows)
    meanings = dict.fromkeys(marks if is_table else (), "1") | dict.fromkeys(placeholders(names, given), "")
    columns = list(zip_longest(names, *rows, fillvalue=""))
    for at, (name, *cells) in enumerate(columns[: len(names)]):
        if len(cells) < 3 or "" in cells or len(set(cells)) < len(cells):  # among ids, x is an id
            own = {name: "1"} if is_table and name != "" and not is_value(str(name)) else {}
            columns[at] = (name, *(own.get(cell) or meanings.get(cell, cell) for cell in cells))
    return [
        list(new[: len(row)])
        for row, new in zip(rows, islice(zip(*columns, strict=True), 1, None), strict=True)
    ]


def placeholders(names: Sequence[Any], given: Options) -> frozenset[str]:
    """What `ignore` lists that is not a column."""
    return given.ignore.difference(str(name).strip() for name in names)


def fits_long(names: Sequence[Any], rows: list[Row], given: Options) -> bool:
    """Whether the names suggest long rows, and the item column is not one among many of a matrix."""
    if not suggests_long(names, given):
        return False
    items = usual(names, "item") or usual(names, "items")
    keys = {*usual(names, "probability"), *(at for at, name in enumerate(names) if is_id_name(name))}
    if given.item is not None or keys.issuperset(items) or is_maf(names):
        return True
    columns = [
        set(column[1:]) - {""} for column in zip_longest(names, *as_values(names, rows, given), fillvalue="")
    ]
    others = [columns[at] for at in range(len(names)) if at not in keys and at not in items]
    if any(all(map(is_flag, columns[at])) for at in items):
        return not any(column and all(map(is_flag, column)) for column in others)
    # Quantities: every column is numbers, the supposed items include 0, and no transaction has two rows.
    is_counts = len(others) > 1 and all(map(is_number, chain(*others, columns[items[0]])))
    return not (is_counts and "0" in columns[items[0]] and len(columns[0]) == len(rows))


def is_flag(cell: str) -> bool:
    """Whether a cell is yes, no, or a number from 0 to 1."""
    if not is_number(cell):
        return cell.lower() in TRUTH
    return cell.endswith("%") or (0 <= float(cell.replace(",", ".")) <= 1 and cell[:2] not in ("00", "01"))


def lists_after_ids(names: Row, rows: list[Row]) -> bool:
    """Whether a header such as `tid,items` stands over rows that each have an id and then a whole basket."""
    is_named = len(names) == 2 and is_id_name(names[0]) and usual(names, "items") == [1]
    return is_named and any(len(row) > 2 for row in rows) and len({row[0] for row in rows}) == len(rows)
