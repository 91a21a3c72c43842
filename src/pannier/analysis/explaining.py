"""Why a test of significance found nothing."""

from collections.abc import Callable
from typing import Any

import polars as pl

from pannier.chance.null import Null
from pannier.data.transactions import Transactions
from pannier.kernels.chance.bands import INDEPENDENT
from pannier.model.mentions import option
from pannier.model.text import counted

_FEW_TRANSACTIONS = 100


def why_nothing(miner: Callable[..., pl.DataFrame], data: Transactions, **options: Any) -> str:
    """A sentence or two, with mentions. Each allowance of the test is dropped in turn, to see which it was.

    >>> import itertools, pannier
    >>> from pannier.model.mentions import for_python
    >>> any_two = Transactions.from_baskets(50 * [*itertools.combinations("abcd", 2)])
    >>> for_python(why_nothing(pannier.exclusive_pairs, any_two, min_count=1))  # doctest: +ELLIPSIS
    "Some pass Fisher's test, but the sizes of the transactions alone could explain them. ..."
    """

    def finds(**changes: Any) -> bool:
        return not miner(data, **options | changes | {"top": 1}).is_empty()

    if options.get("unit") and finds(unit=None):
        return f"Some would pass, but for {option('unit')}: the habits of a few could explain them."
    if options.get("strata") and finds(strata=None, unit=None):
        return f"Some would pass, but for {option('strata')}: differences between the strata explain them."
    null = Null.checked(data, options.get("chance", "matched"))
    if null.kind != INDEPENDENT and finds(chance="independent", strata=None, unit=None):
        if data.is_uncertain and _is_like_a_log(data):
            return (
                "Most transactions hold one item, and none is empty. If the file leaves out the empty ones, "
                f"give the number of all in {option('total')}."
            )
        return (
            "Some pass Fisher's test, but the sizes of the transactions alone could explain them. "
            f"If size is beside the point here, use {option('chance', 'independent')}."
        )
    if len(data) < _FEW_TRANSACTIONS:
        return f"With {counted(len(data), 'transaction')}, only the plainest pattern could be told from luck."
    return "Nothing that was examined differs from chance by more than luck explains among so many tests."


def _is_like_a_log(data: Transactions) -> bool:
    """A detector's log has mostly lone items, and no row for a silent recording."""
    sizes = data.collect().rows.sizes()
    return bool(sizes.min() > 0 and 2 * (sizes == 1).sum() > len(sizes))
