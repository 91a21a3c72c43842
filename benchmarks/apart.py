"""Dissociation rules. No other tool has them, so they run against a compiled test of all pairs of sides."""

from functools import partial

import fim
import numpy as np
from numba import njit
from numba.extending import intrinsic

import pannier
from benchmarks.harness import Race, alone

MINIMAL = [
    ("mushroom", 1625, 0),
    ("chess", 2397, 1917),
    ("connect", 61477, 58099),
    ("retail", 133, 8),
    ("T10I4D100K", 300, 10),
]


@intrinsic
def _ones(typing, word):
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


@njit
def _join(bitmaps, left, right):
    join = np.uint64(0)
    for at in range(bitmaps.shape[1]):
        join += _ones(bitmaps[left, at] & bitmaps[right, at])
    return np.int64(join)


@njit
def _shrinks(bitmaps, smaller, sizes, side, other, most):
    """Whether the rule also holds with an item fewer in `side`."""
    for at in range(sizes[side] if sizes[side] > 1 else 0):
        if _join(bitmaps, smaller[side, at], other) <= most:
            return True
    return False


@njit
def _all_pairs(bitmaps, members, smaller, sizes, most):
    rules = joins = 0
    for left in range(len(sizes)):
        for right in range(left + 1, len(sizes)):
            shared = False
            for mine in range(sizes[left]):
                for theirs in range(sizes[right]):
                    shared |= members[left, mine] == members[right, theirs]
            join = most + 1 if shared else _join(bitmaps, left, right)
            if join > most:
                continue
            if not (
                _shrinks(bitmaps, smaller, sizes, left, right, most)
                or _shrinks(bitmaps, smaller, sizes, right, left, most)
            ):
                rules, joins = rules + 2, joins + 2 * join
    return rules, joins


def baseline(file, count):
    """A call that counts the minimal rules. It is spared mining the sides, and building any result."""
    sides = {tuple(sorted(side)) for side, _ in fim.fpgrowth(file.lists, supp=-count)} | {
        (item,) for item in file.universal
    }
    sides = sorted(sides, key=lambda side: (len(side), side))
    numbers, by_item = {side: number for number, side in enumerate(sides)}, file.matrix().T.tocsr()
    members = np.zeros((len(sides), len(sides[-1])), np.int32)
    smaller, bitmaps = members.copy(), np.zeros((len(sides), -(-file.size // 64)), np.uint64)
    for number, side in enumerate(sides):
        members[number, : len(side)] = side
        if len(side) == 1:
            packed = np.packbits(by_item[side[0]].toarray())
            bitmaps[number].view(np.uint8)[: len(packed)] = packed
        else:
            smaller[number, : len(side)] = [numbers[side[:at] + side[at + 1 :]] for at in range(len(side))]
            bitmaps[number] = bitmaps[smaller[number, 0]] & bitmaps[smaller[number, 1]]
    sizes = np.array([len(side) for side in sides])
    _all_pairs(bitmaps, members, smaller, sizes[:0], 0)
    return partial(_all_pairs, bitmaps, members, smaller, sizes)


def dissociation(workloads):
    race = Race("Minimal dissociation rules, by min_count and max_join_count")
    for name, count, join in MINIMAL:
        file = workloads[name]
        race.run(
            f"{name} {count:,}, {join:,}",
            partial(
                pannier.dissociation_rules, file.certain, min_count=count, max_join_count=join, max_lift=None
            ),
            lambda rules: (len(rules), rules["join_count"].sum()),
            {"all pairs": (partial(baseline(file, count), join), tuple)},
        )
    race.finish()


def options(workloads):
    calls = {}
    for name, count, join in (("retail", 177, 0), ("mushroom", 2400, 200)):
        certain = partial(
            pannier.dissociation_rules, workloads[name].certain, min_count=count, max_join_count=join
        )
        uncertain = partial(
            pannier.dissociation_rules, workloads[name].uncertain, min_count=count, max_join_count=join + 5
        )
        pairs = partial(pannier.exclusive_pairs, workloads[name].certain, min_count=50)
        calls |= {
            f"{name} {count:,}, {join}": certain,
            f"{name} {count:,}, {join}, not minimal": partial(certain, minimal=False),
            f"{name} {count:,}, {join}, max_p=0.05": partial(certain, max_p=0.05),
            f"{name} {count:,}, {join}, top=100": partial(certain, top=100),
            f"uncertain {name} {count:,}, {join + 5}": uncertain,
            f"uncertain {name} {count:,}, {join + 5}, probability 0.9": partial(
                uncertain, min_probability=0.9
            ),
            f"{name} 50, exclusive_pairs": pairs,
            f"{name} 50, exclusive_pairs, independent": partial(pairs, chance="independent"),
        }
    calls["Online Retail 1, exclusive_pairs"] = partial(
        pannier.exclusive_pairs, workloads.online_retail, min_count=1
    )
    alone("Dissociation rules and exclusive pairs", calls)
