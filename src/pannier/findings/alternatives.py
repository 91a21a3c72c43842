"""Items that come with one of several: each is drawn to the item, and not to the others beside it."""

from collections import Counter
from itertools import combinations

import numpy as np

from pannier.chance.testing import events_of
from pannier.findings.cliques import MOST_ROWS_OF_AN_ITEM, Finding
from pannier.findings.families import as_itemsets
from pannier.findings.links import Links, pair_of
from pannier.kernels.stats.strength import strength
from pannier.mining.steps import known_patterns
from pannier.model.arrays import Array, Reals

_MOST_PARTNERS = 8
_LEAST_SHARE = 0.05  # of an item's transactions that an alternative must add to chance
_LEAST_CONFIDENCE = 0.25
_LEAST_GAIN = 0.1  # the confidence that each alternative must add to another, and mostly without it
_SLIGHT = 1.2  # the highest lift of two alternatives that does not count as attraction


def alternatives(links: Links, counter: known_patterns.Counter, items: list[int]) -> list[Finding]:
    """For each of these items that has any, its best two or three alternatives. The strongest come first."""
    counts, partners = links.chance.data.catalog.counts, dict[int, list[int]]()
    for item in items:
        others, beyond = links.candidates(item)
        best = np.argsort(-beyond, kind="stable")[:_MOST_PARTNERS]
        partners[item] = others[best[beyond[best] >= _LEAST_SHARE * counts[item]]].tolist()
    rivals = _rivals(links, counter, partners)
    drawn = links.among(pair_of(item, other) for item, *pair in rivals for other in pair)
    scored = []
    for item in dict.fromkeys(item for item, _, _ in rivals):
        own = {other: link for other in partners[item] if (link := drawn.get(pair_of(item, other)))}
        options = []
        for members in (*combinations(own, 2), *combinations(own, 3)):
            if all((item, *pair) in rivals for pair in combinations(members, 2)):
                # Leaving out those with all three makes the count a little low, and no more.
                shared = sum(rivals[item, *pair] for pair in combinations(members, 2))
                count = sum(own[each].join for each in members) - shared
                alone = count - shared
                chance = counts[item] * (
                    1 - np.prod([1 - own[each].chance / counts[item] for each in members])
                )
                excesses = [own[each].join - own[each].chance for each in members]
                effects = [own[each].effect for each in members]
                are_peers = 4 * min(excesses) >= max(excesses) and 3 * min(effects) >= max(effects)
                if count >= _LEAST_CONFIDENCE * counts[item] and count > chance and are_peers:
                    options.append((strength(count, chance) * alone / counts[item], members))
        if options:
            score, members = max(options)
            scored.append(Finding(list(members), [own[each] for each in members], score, [item]))
    return sorted(scored, key=lambda each: -each.strength)


def _rivals(
    links: Links, counter: known_patterns.Counter, partners: dict[int, list[int]]
) -> dict[tuple[int, ...], float]:
    """Each item with two partners that are not drawn to each other beside it, and the count of all three."""
    triples = [(item, *pair) for item, others in partners.items() for pair in combinations(others, 2)]
    if not triples:
        return {}
    itemsets = as_itemsets(
        [each for item, one, other in triples for each in ((item, one, other), (item, one), (item, other))]
    )
    all_three, one, other = counter.count(itemsets, np.arange(3 * len(triples))).count.reshape(-1, 3).T
    counts = counter.catalog.counts[[item for item, _, _ in triples]]
    # Most partners plainly attract each other, which needs no model to see.
    adds = np.minimum(one, other) - all_three >= np.maximum(_LEAST_GAIN * counts, all_three)
    left = np.flatnonzero(adds & _are_calm(all_three, one * other / counts, np.minimum(one, other)))
    within = events_of([[[rank]] for rank in triples[at]] for at in left.tolist())
    found = links.chance.test(within, upward=True, floor=np.inf)
    are_calm = _are_calm(found.join, found.chance, np.minimum(one, other)[left])
    return {triples[at]: all_three[at] for at in left[are_calm].tolist()}


def _are_calm(joins: Reals, chances: Reals, most: Reals) -> Array:
    """Whether joins exceed chance by no more than a little, also of what they could be at `most`."""
    room = np.min([(_SLIGHT - 1) * chances, 2 * np.sqrt(chances), (most - chances) / 10], axis=0)
    return np.asarray(joins - chances <= room)


def varied(findings: list[Finding], top: int, about: set[int]) -> list[Finding]:
    """The first `top` that put no item in too many rows, and that do not offer the same choice again."""
    kept, rows = list[Finding](), Counter[int]()
    for finding in findings:
        named = {*finding.given, *finding.items}
        same = next((each for each in kept if len(set(each.items) & set(finding.items)) > 1), None)
        if same is not None:
            same.related |= {pair_of(finding.given[0], other) for other in finding.items}
        elif len(kept) < top and all(rows[item] < MOST_ROWS_OF_AN_ITEM for item in named - about):
            kept.append(finding)
            rows.update(named)
    return kept
