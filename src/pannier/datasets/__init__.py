"""Small worked examples, and seeded generators of data with known patterns.

>>> morzy_example().items
['A', 'B', 'C', 'D', 'E']
>>> len(generate_baskets(500, planted=planted_patterns(either_or=1)))
500
"""

from pannier.datasets.examples import (
    bernecker_figure_1,
    bernecker_figure_2,
    drmud_example,
    either_or_example,
    morzy_example,
)
from pannier.datasets.planted import EitherOr, Exclusive, Planted, Together, planted_patterns
from pannier.datasets.probabilities import with_probabilities
from pannier.datasets.quest import generate_baskets
from pannier.datasets.shop import SHOP_PATTERNS, generate_shop

__all__ = [
    "SHOP_PATTERNS",
    "EitherOr",
    "Exclusive",
    "Planted",
    "Together",
    "bernecker_figure_1",
    "bernecker_figure_2",
    "drmud_example",
    "either_or_example",
    "generate_baskets",
    "generate_shop",
    "morzy_example",
    "planted_patterns",
    "with_probabilities",
]
