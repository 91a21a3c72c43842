"""The header `Item 1, Item 2, ...` or `0, 1, ...` that tools put over padded baskets."""

import re
from itertools import chain
from typing import NamedTuple

from pannier.io.infer.names import is_id_name, usual
from pannier.io.text.grid import Row
from pannier.io.text.header import MOST_TITLES, filled

_NUMBERED = re.compile(r"(|.*[^\W\d_])[\s_.#(\[-]*([0-9]{1,9})[)\]]?")


class Numbered(NamedTuple):
    """Neighbouring columns whose names count up."""

    prefix: str
    start: int
    stop: int

    @property
    def is_usual(self) -> bool:
        """Whether the prefix says that the columns hold items. `Q1, Q2` may be different questions."""
        return self.prefix in ("", "col", "column", "v", "x") or bool(usual([self.prefix], "item"))


def _parts(cell: str) -> tuple[str | None, int]:
    match = _NUMBERED.fullmatch(cell)
    return (match[1].casefold(), int(match[2])) if match else (None, -1)


def numbered_columns(names: Row) -> Numbered | None:
    """The first two or more names that have one prefix, and count up from 0 or 1."""
    parts = list(map(_parts, names))
    for start, (prefix, first) in enumerate(parts):
        stop = start + 1
        while first in (0, 1) and parts[stop : stop + 1] == [(prefix, first + stop - start)]:
            stop += 1
        if prefix is not None and stop - start > 1:
            return Numbered(prefix, start, stop)
    return None


def numbered_header(sample: list[Row], *, is_ragged: bool) -> int | None:
    """The row that is such a header, and not a basket of `item1, item2`."""
    widest = max(map(len, sample))
    for at, row in enumerate(sample[: MOST_TITLES + 1]):
        if len(row) == widest and (run := numbered_columns(row)):
            below = [other for other in sample[at + 1 :] if other != row or not run.prefix]
            cells = set(chain.from_iterable(other[run.start :] for other in below)) - {""}
            if not run.prefix:
                # pandas writes the integers of a padded column as 2.0, but not those of its header.
                is_floats = row[run.start] == "0" and any(cell.endswith(".0") for cell in cells)
                is_header = run.stop == widest and (is_floats or all(_parts(cell)[0] != "" for cell in cells))
            else:
                is_clear = run.is_usual or not is_ragged or run.stop - run.start > 2 or is_id_name(row[0])
                is_header = is_clear and all(_parts(cell)[0] != run.prefix for cell in cells)
            return at if cells and is_header and not set(row[: run.start]) & cells else None
        if filled(row) > 2:
            break
    return None


def _form(cell: str) -> str:
    return re.sub(r"[0-9]+(?:\.0$)?", "0", cell)


def starts_with_ids(rows: list[Row]) -> bool:
    """Whether the first cells are unlike all others: by their form, or as the only ones that never repeat."""
    firsts, others = [row[0] for row in rows if row], [cell for row in rows for cell in row[1:]]
    if len(firsts) < 3 or not others:
        return False
    forms = set(map(_form, firsts))
    if all("0" in form for form in forms) and forms.isdisjoint(map(_form, set(others))):
        return True
    is_unique = len(set(firsts)) == len(firsts) >= 8 and 2 * len(set(others)) <= len(others)
    return is_unique and 10 * len(set(firsts).intersection(others)) < len(firsts)
