"""Seeded data of the shapes between which the miners change their method, and the papers' examples."""

from functools import cache

import numpy as np

from naive.database import QuickDatabase

FIGURE_2 = [
    {"A": 0.8, "B": 0.2, "D": 0.5, "F": 1},
    {"B": 0.1, "C": 0.7, "D": 1, "E": 1, "G": 0.1},
    {"A": 0.5, "D": 0.2, "F": 0.5, "G": 1},
    {"D": 0.8, "E": 0.2, "G": 0.9},
    {"C": 1, "D": 0.5, "F": 0.8, "G": 1},
    {"A": 1, "B": 0.2, "C": 0.1},
]
EXAMPLE_4_1 = [{"a": 0.1, "b": 0.2, "c": 0.5, "d": 0.9}, {"a": 0.8, "b": 0.4, "d": 0.3, "g": 0.1}]

# Rows, and how often each item occurs. No row count is a multiple of a machine word.
_SHAPES = {
    "sparse": (3001, 0.25 / np.arange(1, 301) ** 0.75),
    "dense": (701, np.linspace(0.97, 0.35, 13)),
    "mixed": (1999, np.concatenate([[1, 0.9, 0.7, 0.6, 0.5], 0.15 / np.arange(1, 81) ** 0.7])),
}


def baskets(text):
    """`baskets("ab*2 c")` is {a, b} twice and {c} once."""
    words = [word.partition("*") for word in text.split()]
    return [list(items) for items, _, times in words for _ in range(int(times or 1))]


MORZY = baskets("ABD BC ADE BDE ABC")


@cache
def medium(shape, is_uncertain=False):
    random = np.random.default_rng(len(shape))
    if shape == "records":
        columns = {name: random.geometric(0.55, 901).clip(1, 2 + at) for at, name in enumerate("pqrst")}
        columns["u"] = np.where(random.random(901) < 0.97, columns["q"], 1)
        return QuickDatabase.of_records({name: [f"v{v}" for v in values] for name, values in columns.items()})
    height, shares = _SHAPES[shape]
    present = random.random((height, len(shares))) < shares
    for item in range(3, len(shares) - 2, 5):  # one item implies another, and one shuns it
        present[:, item] |= present[:, item + 1]
        present[:, item + 2] &= ~present[:, item + 1]
    doubts = np.where(random.random(present.shape) < 0.5, 1, random.uniform(0.001, 1, present.shape).round(3))
    doubts[:, ::4] = 1
    chances = present * doubts if is_uncertain else present.astype(int)
    labels = random.permutation(len(shares)).tolist()
    labels = [f"item {label}" for label in labels] if shape == "mixed" else labels
    return QuickDatabase([{labels[at]: row[at].item() for at in np.flatnonzero(row)} for row in chances])
