"""A generated grocery, whose patterns can be recognised at a glance."""

from pannier.data.transactions import Transactions
from pannier.datasets.planted import EitherOr, Exclusive, Planted, Together
from pannier.datasets.probabilities import with_probabilities
from pannier.datasets.quest import generate_baskets

SHOP_PATTERNS: tuple[Planted, ...] = (
    Together(("spaghetti", "tomato sauce", "parmesan"), 0.08),
    Together(("burger buns", "beef patties"), 0.07),
    Together(("gin", "tonic water", "limes"), 0.04),
    EitherOr("tortilla chips", ("salsa", "guacamole"), 0.09, 0.95),
    EitherOr("pancake mix", ("maple syrup", "honey"), 0.06, 0.9),
    EitherOr("crackers", ("brie", "cheddar", "hummus"), 0.1, 0.9),
    Exclusive(("cola", "diet cola"), 0.16),
    Exclusive(("whole milk", "oat milk"), 0.2),
    Exclusive(("butter", "margarine"), 0.12),
)
"""What `generate_shop` plants."""

_STAPLES = (
    "bananas, bread, eggs, apples, yogurt, coffee, potatoes, onions, chicken, orange juice, tomatoes, "
    "carrots, rice, chocolate, toilet paper, lettuce, tea, cereal, ham, cucumber, beer, ice cream, grapes, "
    "frozen peas, olive oil, salmon, mushrooms, dish soap, flour, sugar, red wine, toothpaste"
)


def generate_shop(transactions: int = 1500, *, uncertain_share: float = 0.3, seed: int = 0) -> Transactions:
    """Generated orders of groceries: independent staples, and `SHOP_PATTERNS`.

    A share of the entries is only probable, as if a camera at the till had recognised the products.

    >>> import pannier
    >>> pannier.exclusive_pairs(generate_shop(uncertain_share=0), min_support=0.05).row(0)[:2]
    ('oat milk', 'whole milk')
    """
    orders = generate_baskets(
        transactions, items=_STAPLES.split(", "), mean_size=3, patterns=0, planted=SHOP_PATTERNS, seed=seed
    )
    return with_probabilities(orders, uncertain_share=uncertain_share, lowest=0.6, seed=seed)
