"""Results in the shape that mlxtend gives them."""

from typing import Any

import numpy as np
import polars as pl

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

    figures = [result[name].cast(pl.Float64).to_numpy() for name in needed]
    if kind is ITEMSETS:
        return pandas.DataFrame({"support": figures[0], "itemsets": sets("itemset")})
    return pandas.DataFrame(
        {"antecedents": sets("antecedent"), "consequents": sets("consequent"), **_metrics(*figures)}
    )


def _metrics(both: Any, left: Any, right: Any, confidence: Any, lift: Any) -> dict[str, Any]:
    """mlxtend's columns, by its own conventions: where a ratio is undefined, it has 0."""
    leverage = both - left * right

    def ratio(top: Any, bottom: Any, undefined: float = 0) -> Any:
        return np.divide(top, bottom, out=np.full(len(both), undefined, np.float64), where=bottom != 0)

    return {
        "antecedent support": left,
        "consequent support": right,
        "support": both,
        "confidence": confidence,
        "lift": lift,
        "representativity": np.ones(len(both)),
        "leverage": leverage,
        "conviction": ratio(1 - right, 1 - confidence, np.inf),
        "zhangs_metric": ratio(leverage, np.maximum(both * (1 - left), left * (right - both))),
        "jaccard": ratio(both, left + right - both),
        "certainty": ratio(confidence - right, 1 - right),
        "kulczynski": (confidence + ratio(both, right)) / 2,
    }
