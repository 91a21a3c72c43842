"""Advice for a file that is refused: every reading is tried on its start, and shown with what it gives."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product, zip_longest
from typing import Any, NamedTuple

import numpy as np

from pannier.ingest.draft import Draft
from pannier.ingest.unclear import Reading, Unclear
from pannier.io.infer.layout import is_chance, is_flag
from pannier.io.infer.names import is_id_name, is_value, usual
from pannier.io.options import Options
from pannier.model.errors import InputError
from pannier.model.mentions import as_typed, mention
from pannier.model.text import counted, listed, printable, quoted

_MOST_SHOWN, _MOST_TRIED, _MOST_COLUMNS = 8, 60, 200
_ENOUGH_ROWS = 6  # to tell a senseless reading
_ABOUT_ITEMS = re.compile("item|product|article|gene|species|drug|tag|title|label", re.IGNORECASE)
_ABOUT_TIME = re.compile("date|day|time|week|month", re.IGNORECASE)


class Preview(NamedTuple):
    """What a reading gives."""

    text: str
    is_sensible: bool
    """Whether some items meet and some recur, and they do not look like the cells of a matrix."""


def advised(
    given: Options, whole: Callable[[Options], Draft], start: Callable[[Options], Draft] | None
) -> Draft:
    """Read with `whole`. If that is unclear, try other options on the `start`, unless the file is short."""
    try:
        return whole(given)
    except Unclear as error:
        previews: dict[Preview, Reading] = {}
        for reading, preview in islice(_tried(error, {}, given, start or whole), _MOST_TRIED):
            if preview is not None:
                previews.setdefault(preview, reading)
        shown = [each for each in previews if each.is_sensible or len(error.rows) < _ENOUGH_ROWS] or list(
            previews
        )
        message = error.wording
        if error.rows:
            message += f" Its columns, going by the first row, are {listed(error.rows[0])}."
        if shown:
            message += f" Add one of these, shown with what {'its start' if start else 'it'} gives:"
            message += "".join(
                f"\n  {_spelled(previews[each])}   {each.text}" for each in shown[:_MOST_SHOWN]
            )
        raise InputError(message) from None


def _tried(
    error: Unclear, so_far: Reading, given: Options, read: Callable[[Options], Draft]
) -> Iterator[tuple[Reading, Preview | None]]:
    """A reading that leaves a narrower question open is followed up with the answers to it."""
    for more in chain(error.readings, _layouts(error.rows, given) if error.rows and not so_far else ()):
        reading = {**so_far, **more}
        if len(reading) == len(so_far):
            continue
        try:
            yield reading, _preview(read(given.plus(reading)), given.plus(reading))
        except Unclear as narrower:
            yield reading, None
            yield from _tried(narrower, reading, given, read)
        except InputError:
            yield reading, None


def _layouts(rows: Sequence[Sequence[Any]], given: Options) -> Iterator[Reading]:
    """The layouts that a table with these first rows might have."""
    names = list(rows[0][:_MOST_COLUMNS])
    columns = [
        list(filter(None, cells[1:])) for cells in islice(zip_longest(*rows, fillvalue=""), len(names))
    ]
    titled = [at for at, name in enumerate(names) if name != "" and columns[at]]
    texts = [at for at in titled if not all(map(is_value, columns[at]))]
    ids = [at for at in titled if is_id_name(names[at]) and len(columns[at]) == len(rows) - 1]

    keys = [[at] for at in dict.fromkeys([*ids[:2], *titled[:1]])]
    keys += [[*keys[0], at] for at in titled if _ABOUT_TIME.search(str(names[at])) and [at] != keys[0]][:1]
    items = [at for at in titled if at in usual(names, "item") or _ABOUT_ITEMS.search(str(names[at]))]
    items = items[:2] or (texts[-2:] if len(titled) > 2 else titled)
    keys += [[titled[1]]] if len(titled) == 2 and not ids else []
    for key, item in product(keys, items):
        distinct = len({tuple(row[at] for at in key if at < len(row)) for row in rows})
        if item not in key and len(rows) / 50 < distinct:
            named = given.transaction or [names[at] for at in key]
            yield {"transaction": named, "item": names[item]}
    for at in texts[:20]:
        if 3 * sum(map(_has_signs, columns[at])) >= len(columns[at]) and not _has_signs(str(names[at])):
            yield {"layout": "baskets", "item": names[at]}
    has_ids = bool(names) and is_id_name(names[0])
    are_distinct = len({row[0] for row in rows if row}) == len(rows)
    remarks = [names[at] for at in texts if at]
    if 2 * len(remarks) <= len(names):
        keyed = [{"transaction": names[0]}] * (are_distinct and not has_ids and 0 not in texts)
        for layout, key_given in product(("matrix", "counts"), [*keyed, {}]):
            yield {"layout": layout, **key_given, **({"ignore": remarks} if remarks else {})}
    others = [names[at] for at in titled if at and not all(map(is_flag, columns[at]))]
    if others != remarks and 2 * len(others) <= len(names):
        yield {"layout": "matrix", "ignore": others}
    is_full = all(len(column) == len(rows) - 1 for column in columns)
    if not set(names).isdisjoint(chain(*rows[1:])) or not (has_ids or (is_full and len(rows) > 20)):
        yield {"layout": "baskets"}
    if are_distinct:
        yield {"layout": "baskets", "transaction": names[0] if has_ids and names[0] != "" else 0}
    if not is_full and "0" not in chain(*columns[1:]):
        yield {"layout": "marks"}
    yield {"layout": "records"}


def _has_signs(cell: str) -> bool:
    return bool(re.search("[,;|]", cell))


def _preview(draft: Draft, given: Options) -> Preview | None:
    catalog, rows, *_ = draft.expanded().finish(ignore=given.ignore)
    if not len(catalog):
        return None
    names = catalog.names.to_list()
    best = np.argsort(-catalog.counts, kind="stable")[:4].tolist()
    first = sorted(best, key=lambda rank: (-catalog.counts[rank], names[rank]))
    items = ", ".join(f"{_item(names[rank])} {round(catalog.counts[rank], 1):,.10g}" for rank in first)
    more = f" and {len(names) - len(best):,} more" if len(names) > len(best) else ""
    are_cells = draft.summary.layout == "baskets" and all(is_chance(str(names[rank])) for rank in first[:2])
    is_sensible = rows.sizes().max() > 1 and len(rows.items) > len(names) and not are_cells
    return Preview(f"{counted(rows.height, 'transaction')}: {items}{more}", bool(is_sensible))


def _item(name: object) -> str:
    return quoted(name) if re.search(r"[^\w .=&/'-]|^.{40}", str(name)) else str(name)


def _spelled(reading: Reading) -> str:
    """As keywords and as flags for Python, and as flags alone for a command."""
    plain = {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value
        for key, value in reading.items()
    }
    typed = {key: printable(as_typed(key, value)) for key, value in plain.items()}
    keywords = ", ".join(f"{key}={_literal(value)}" for key, value in plain.items())
    return mention(keywords, typed) + mention(f" ({' '.join(typed.values())})", {})


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    is_plain = isinstance(value, str) and value.isprintable() and not re.search(r'["\\]', value)
    return f'"{value}"' if is_plain else printable(repr(value))
