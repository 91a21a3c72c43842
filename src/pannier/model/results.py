"""The kinds of result, told apart by their columns."""

from enum import Enum

import polars as pl

from pannier.model.errors import InputError
from pannier.model.text import require_frame


class Kind(Enum):
    """Each value lists the columns that only that kind of result has together. The first match counts."""

    DRMUD = ("antecedent", "alternatives", "summed_count")
    DISJUNCTIVE = ("antecedent", "alternatives")
    DISSOCIATION = ("antecedent", "consequent", "join_count")
    ASSOCIATION = ("antecedent", "consequent")
    EXCLUSIVE = ("item_a", "item_b")
    ITEMSETS = ("itemset",)


def kind_of(result: pl.DataFrame) -> Kind:
    """Which miner a frame came from."""
    require_frame(result)
    for kind in Kind:
        if set(kind.value) <= set(result.columns):
            return kind
    raise InputError(f"This is not a result of pannier: its columns are {result.columns}")
