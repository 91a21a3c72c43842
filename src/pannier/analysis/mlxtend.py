"""Results in the shape that mlxtend gives them."""

from typing import Any

import numpy as np
import polars as pl

from pannier.analysis.measures import MEASURES, Contingency
from pannier.model.errors import InputError
from pannier.model.results import ASSOCIATION, ITEMSETS, kind_of


def to_mlxtend(result: pl.DataFrame) -> Any:
    """Itemsets or association rules as a pandas frame with mlxtend's columns, and frozensets of items.

    >>> itemsets = pl.DataFrame({"itemset": [["tea"]], "count": [2], "support": [0.5]})
    >>> to_mlxtend(itemsets).to_dict("list")
    {'support': [0.5], 'itemsets': [frozenset({'tea'})]}
    """
    kind = kind_of(result)
    if kind not in (ITEMSETS, ASSOCIATION):
        raise InputError(f"mlxtend has only itemsets and association rules, not {kind.name} results")
    needed = ["support"] + ["antecedent_support", "consequent_support", "confidence", "lift"] * (
        kind is ASSOCIATION
    )
    if missing := [name for name in needed if name not in result.columns]:
        raise InputError(f"The result lacks the columns {', '.join(missing)}")
    try:
        import pandas
    except ImportError:
        raise ImportError("to_mlxtend returns a pandas frame: pip install pandas") from None

    def sets(name: str) -> Any:
        return pandas.Series(list(map(frozenset, result[name].to_list())), dtype=object)

    if kind is ITEMSETS:
        return pandas.DataFrame({"support": result["support"].to_numpy(), "itemsets": sets("itemset")})
    rules = result.select(needed).cast(pl.Float64)
    both, left, right = (rules[name].to_numpy() for name in needed[:3])
    table = Contingency(both, left - both, right - both, 1 - left - right + both)
    with np.errstate(divide="ignore", invalid="ignore"):  # where a ratio is undefined, mlxtend has 0
        metrics = {
            name: np.nan_to_num(MEASURES[name.removesuffix("s_metric")](table), posinf=np.inf)
            for name in ("leverage", "conviction", "zhangs_metric", "jaccard", "certainty", "kulczynski")
        }
    order = ["antecedent_support", "consequent_support", "support", "confidence", "lift"]
    return pandas.DataFrame(
        {"antecedents": sets("antecedent"), "consequents": sets("consequent")}
        | {name.replace("_", " "): rules[name].to_numpy() for name in order}
        | {"representativity": 1.0, **metrics}
    )
