"""Examples small enough to check by hand, most of them from the papers."""

from pannier.data.transactions import Transactions


def bernecker_figure_1() -> Transactions:
    """Two customers with eight possible worlds (Bernecker et al., KDD 2009).

    >>> bernecker_figure_1().items
    ['Game', 'Music', 'Video']
    """
    return Transactions.from_baskets([{"Game": 1, "Music": 0.2}, {"Video": 0.4, "Music": 0.7}])


def bernecker_figure_2() -> Transactions:
    """Six uncertain transactions, in which D occurs three times or more with probability .71.

    >>> import pannier
    >>> round(pannier.support_distribution(bernecker_figure_2(), ["D"]).at_least(3), 2)
    0.71
    """
    return Transactions.from_baskets(
        [
            {"A": 0.8, "B": 0.2, "D": 0.5, "F": 1},
            {"B": 0.1, "C": 0.7, "D": 1, "E": 1, "G": 0.1},
            {"A": 0.5, "D": 0.2, "F": 0.5, "G": 1},
            {"D": 0.8, "E": 0.2, "G": 0.9},
            {"C": 1, "D": 0.5, "F": 0.8, "G": 1},
            {"A": 1, "B": 0.2, "C": 0.1},
        ]
    )


def drmud_example() -> Transactions:
    """Example 4.1 of the Disjunctive Rules Miner from Uncertain Databases (Alharbi, 2015).

    >>> import pannier
    >>> len(pannier.drmud(drmud_example(), minsup1=0.01, minsup2=0.1, k=4))
    13
    """
    return Transactions.from_baskets(
        [{"a": 0.1, "b": 0.2, "c": 0.5, "d": 0.9}, {"a": 0.8, "b": 0.4, "d": 0.3, "g": 0.1}]
    )


def morzy_example() -> Transactions:
    """The five baskets of Efficient Mining of Dissociation Rules (Morzy, DaWaK 2006).

    >>> import pannier
    >>> len(pannier.dissociation_rules(morzy_example(), min_count=2, max_join_count=0))
    6
    """
    return Transactions.from_baskets(map(list, ["ABD", "BC", "ADE", "BDE", "ABC"]))


def either_or_example() -> Transactions:
    """Twenty baskets in which a comes with b or c, and with neither often enough for a rule of its own.

    >>> import pannier
    >>> pannier.disjunctive_rules(either_or_example(), min_count=2).row(0)[:3]
    (['a'], [['b'], ['c']], 8)
    """
    return Transactions.from_baskets(map(list, 4 * ["ab"] + 4 * ["ac"] + 2 * ["a"] + 10 * ["d"]))
