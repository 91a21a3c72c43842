"""For each item, what goes with it, what stands in for it and what avoids it."""

from collections import defaultdict
from itertools import permutations
from typing import Any

import numpy as np

from pannier.findings.alternatives import alternatives
from pannier.findings.discover import Discovery
from pannier.findings.families import as_itemsets
from pannier.findings.links import Links, pair_of
from pannier.findings.sentences import figure
from pannier.plot.wording import name_of

FEWEST_TRANSACTIONS, MOST_ITEMS = 5, 5000
_SHOWN, _TESTED = 6, 9
_MOST_PAIRS = 500_000


def explorer_of(discovery: Discovery) -> list[dict[str, Any]]:
    """The items in the order of their names. A partner is a name, with figures as text."""
    catalog = discovery.chance.data.catalog
    first = max(
        catalog.first_reaching(FEWEST_TRANSACTIONS),
        discovery.chance.tester.bands.first,
        len(catalog) - MOST_ITEMS,
    )
    ranks = (first + np.argsort(catalog.places[first:])).tolist()
    names, correction = [name_of(name) for name in catalog.names], (discovery.tests, discovery.drawn.level)
    drawn = Links(discovery.chance, *correction, None, _MOST_PAIRS)
    avoiding = Links(discovery.chance, *correction, None, _MOST_PAIRS, drawn)
    beside = defaultdict[int, dict[int, int]](dict)
    for choice in alternatives(drawn, discovery.counter, drawn.items()[:MOST_ITEMS].tolist()):
        for one, other in permutations(choice.items, 2):
            beside[one].setdefault(other, choice.given[0])
    together, apart = (_partners(discovery, links, ranks, names) for links in (drawn, avoiding))
    return [
        {
            "name": names[rank],
            "count": figure(catalog.counts[rank]),
            "together": together[rank],
            "several": [[names[other], names[given]] for other, given in beside[rank].items()][:_SHOWN],
            "apart": apart[rank],
        }
        for rank in ranks
    ]


def _partners(
    discovery: Discovery, links: Links, ranks: list[int], names: list[str]
) -> dict[int, list[list[str]]]:
    near = {
        rank: [pair_of(rank, other) for other in links.candidates(rank)[0][:_TESTED].tolist()]
        for rank in ranks
    }
    found = links.among(pair for pairs in near.values() for pair in pairs)
    # A link's own join is a mean over a few worlds.
    joins = dict(
        zip(found, discovery.counter.count(as_itemsets([*found]), np.arange(len(found))).count, strict=True)
    )
    return {
        rank: [
            [names[sum(pair) - rank], figure(joins[pair]), figure(found[pair].chance)]
            for pair in pairs
            if pair in found
        ][:_SHOWN]
        for rank, pairs in near.items()
    }
