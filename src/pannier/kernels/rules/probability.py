"""The probability that a whole rule holds: each transaction falls in a cell of the rule's 2 × 2 table."""

from typing import Annotated, NamedTuple

import numpy as np

from pannier.kernels.chance.bitmaps import Events
from pannier.kernels.counting.columns import Matrix
from pannier.kernels.counting.one_itemset import chance_in_row
from pannier.kernels.runtime.jit import inline, kernel
from pannier.kernels.runtime.scratch import TOP, take
from pannier.kernels.stats.multinomial import CELLS, meets_all
from pannier.model.arrays import Ints, Longs, OneOf, Reals, Rows

NEITHER, BOTH, ONLY_LEFT, ONLY_RIGHT = range(CELLS)


class Holders(NamedTuple):
    """By rank: the rows in which an item is possible."""

    starts: Longs
    rows: Ints


@kernel
def fill_rule_probabilities(
    rows: Rows,
    holders: Holders,
    rules: Events,
    picked: Longs,
    conditions: Annotated[Matrix, OneOf(np.float64)],
    found: Reals,
    stop: Longs,
    scratch: Longs,
) -> None:
    """Set `found` for the picked rules. Each itemset's ranks ascend."""
    weighs_right = False
    for at in range(ONLY_RIGHT, len(conditions.cells), conditions.width):
        weighs_right |= conditions.cells[at] != 0
    for at in range(len(picked)):
        mark, event = scratch[TOP], rules.patterns[picked[at]] + 1
        left, right = rules.events[event], rules.events[event + 1]
        first, second = rules.ranks[rules.itemsets[left]], rules.ranks[rules.itemsets[right]]
        room = (
            holders.starts[first + 1]
            - holders.starts[first]
            + holders.starts[second + 1]
            - holders.starts[second]
        )
        chances, size = take(scratch, CELLS * room, np.float64), 0
        for side in range(
            1 + weighs_right
        ):  # only a dissociation, whose right side is one itemset, needs both
            rarest = second if side else first
            for listed in range(holders.starts[rarest], holders.starts[rarest + 1]):
                row = holders.rows[listed]
                one = _chance(rows, row, rules, left)
                if (one > 0) != bool(side):
                    missing = 1.0
                    for itemset in range(right, rules.events[event + 2]):
                        missing *= 1 - _chance(rows, row, rules, itemset)
                    chances[size + NEITHER], chances[size + ONLY_RIGHT] = (
                        (1 - one) * missing,
                        (1 - one) * (1 - missing),
                    )
                    chances[size + BOTH], chances[size + ONLY_LEFT] = one * (1 - missing), one * missing
                    size += CELLS
        found[picked[at]] = meets_all(chances[:size], conditions, stop, scratch)
        scratch[TOP] = mark


@inline
def _chance(rows: Rows, row: int, rules: Events, itemset: int) -> float:
    return chance_in_row(rows, row, rules.ranks[rules.itemsets[itemset] : rules.itemsets[itemset + 1]])
