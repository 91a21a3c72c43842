"""A finding in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from pannier.model.results import APART, ONE_OF_SEVERAL


def sentence(row: Mapping[str, Any], total: float) -> str:
    """`total` is the count of the given item or, without one, of all the items together."""
    items, count = row["items"], row["count"]
    held = f"{'about ' * isinstance(count, float)}{figure(count)}"
    chance = f"where chance gives {figure(row['chance_count'])}"
    if row["kind"] == ONE_OF_SEVERAL:
        share = f"{count / total:.0%} of its transactions ({held})"
        return f"{row['given'][0]} comes with {series(items, 'or')}: in {share}, {chance}."
    verb, which = (
        "stay apart" if row["kind"] == APART else "go together",
        "both" if len(items) == 2 else "two or more",
    )
    holders = (
        "no transaction holds" if count == 0 else f"{held} transaction{' holds' if count == 1 else 's hold'}"
    )
    every = (
        f"; {figure(total)} hold all {len(items)}"
        if row["kind"] != APART and len(items) > 2 and total >= 2
        else ""
    )
    return f"{series(items, 'and')} {verb}: {holders} {which}, {chance}{every}."


def series(items: Sequence[object], conjunction: str) -> str:
    """Names as in a sentence. Where one holds a comma or a conjunction itself, all stand in quotes."""
    names = list(map(str, items))
    if any("," in name or f" {conjunction} " in name.lower() for name in names):
        names = [f"“{name}”" for name in names]
    return f" {conjunction} ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def figure(count: float) -> str:
    """Whole from ten on, and with two digits below."""
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}" if count >= 0.01 or not count else "under 0.01"
