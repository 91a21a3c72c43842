"""Families in which every item is linked with every other, grown from the strongest links.

A family also has a *fringe*: items that are closely linked with half of its members or more. Links within
members and fringe are the same story told again, so they count as `related` and start no family.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, compress, islice

from pannier.chance.testing import family_events
from pannier.findings.families import count_holding
from pannier.findings.links import NOTABLE, Link, Links, Pair, pair_of
from pannier.mining.steps import known_patterns

MOST_ROWS_OF_AN_ITEM = 2
_LARGEST = 6
_MOST_CONSIDERED = 24
_SEEDS_FOR_A_ROW = 400
_TOLD_BEFORE = 0.4  # of its strength, for a link with one item that a family has already


@dataclass
class Finding:
    """A row before it is measured."""

    items: list[int]
    links: list[Link]
    """All that it claims."""
    strength: float
    given: list[int] = field(default_factory=list)
    fringe: set[int] = field(default_factory=set)
    related: set[Pair] = field(default_factory=set)


def cliques(links: Links, counter: known_patterns.Counter, top: int, about: set[int]) -> list[Finding]:
    """At most `top` families. Items that they are all `about` may be in any number."""
    found, rows = list[Finding](), Counter[int]()
    homes: dict[int, list[Finding]] = {}
    for pair, link in _seeds(links, top, homes):
        one, other = (homes.get(item, []) for item in pair)
        told = next((each for each in one if any(each is theirs for theirs in other)), None)
        full = next((homes[item][0] for item in pair if rows[item] >= MOST_ROWS_OF_AN_ITEM), None)
        if home := told or full:
            home.related.add(pair)
            continue
        found.append(family := _grown(links, pair, link, {item for item in homes if item not in about}))
        rows.update(set(family.items) - about)
        for item in {*family.items, *family.fringe}:
            homes.setdefault(item, []).append(family)
        if len(found) == top:
            break
    if links.upward:
        _trim(found, links, counter)
    listed = {pair for family in found for pair in combinations(sorted(family.items), 2)}
    for family in found:
        family.related -= listed
    return sorted(found, key=lambda family: -family.strength)


def _trim(families: list[Finding], links: Links, counter: known_patterns.Counter) -> None:
    """Drop last members until a family's count is well above chance.

    Common items that go together crowd into few transactions, and chance would spread them over more.
    """
    while families := [family for family in families if len(family.items) > 2]:
        items = [family.items for family in families]
        chances = links.chance.test(family_events(items), upward=True, floor=math.inf).chance
        families = list(compress(families, count_holding(counter, items)[1] < NOTABLE * chances))
        for family in families:
            family.items.pop()
            del family.links[math.comb(len(family.items), 2) :]


def _seeds(links: Links, top: int, homes: dict[int, list[Finding]]) -> Iterator[tuple[Pair, Link]]:
    """Links by falling strength. One that touches a family, of those in `homes` by then, waits its turn."""
    waiting: list[tuple[float, Pair, Link]] = []
    for pair, link in islice(links, _SEEDS_FOR_A_ROW * top):
        while waiting and -waiting[0][0] > link.strength:
            yield heapq.heappop(waiting)[1:]
        if touched := sum(item in homes for item in pair):
            heapq.heappush(waiting, (-link.strength * _TOLD_BEFORE**touched, pair, link))
        else:
            yield pair, link
    yield from (each[1:] for each in sorted(waiting))


def _grown(links: Links, seed: Pair, first: Link, taken: set[int]) -> Finding:
    near = (links.candidates(item)[0][: 2 * _MOST_CONSIDERED].tolist() for item in seed)
    by_rank = sorted((at, item) for each in near for at, item in enumerate(each) if item not in seed)
    others = list(dict.fromkeys(item for _, item in by_rank))[:_MOST_CONSIDERED]
    family, ties = Finding(list(seed), [first], first.strength), {item: list[Link]() for item in others}
    new = list(seed)
    while new:
        for pair, link in links.among(pair_of(item, member) for item in ties for member in new).items():
            ties[pair[0] if pair[1] in new else pair[1]].append(link)
            family.related.add(pair)
        full = [
            item
            for item, own in ties.items()
            if len(own) == len(family.items) < _LARGEST
            and item not in taken
            and all(_is_close(link, first, 0.4) for link in own)
        ]
        new = [max(full, key=lambda item: min(link.strength for link in ties[item]))] if full else []
        for item in new:
            family.items.append(item)
            family.links += ties.pop(item)
    least = max(len(family.items) / 2, 2)
    family.fringe = {
        item for item, own in ties.items() if sum(_is_close(link, first, 0.25) for link in own) >= least
    }
    inside = family.fringe.union(family.items)
    family.related = {pair for pair in family.related if inside.issuperset(pair)}
    return family


def _is_close(link: Link, first: Link, share: float) -> bool:
    """Whether a link is not much weaker than the one that the family started from."""
    return link.closeness >= share * first.closeness and link.strength >= share * first.strength / 1.6
