"""Find what goes together, what goes with one of several things, and what stays apart.

>>> import pannier
>>> pannier.frequent_itemsets([["tea", "milk"], ["tea"]], min_count=2).rows()
[(['tea'], 2, 1.0)]
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pannier import datasets as datasets
    from pannier import plot as plot
    from pannier.analysis.evaluation import evaluate as evaluate
    from pannier.analysis.measures import add_measures as add_measures
    from pannier.analysis.recommendation import recommend as recommend
    from pannier.analysis.supporting import supporting as supporting
    from pannier.analysis.worlds import possible_worlds as possible_worlds
    from pannier.analysis.worlds import sample_world as sample_world
    from pannier.data.transactions import Transactions as Transactions
    from pannier.io.reading import read as read
    from pannier.io.results.files import read_result as read_result
    from pannier.io.results.files import write as write
    from pannier.io.results.mlxtend import to_mlxtend as to_mlxtend
    from pannier.mining.association import association_rules as association_rules
    from pannier.mining.disjunctive import disjunctive_rules as disjunctive_rules
    from pannier.mining.dissociation import dissociation_rules as dissociation_rules
    from pannier.mining.distribution import SupportDistribution as SupportDistribution
    from pannier.mining.distribution import support_distribution as support_distribution
    from pannier.mining.drmud import drmud as drmud
    from pannier.mining.exclusive import exclusive_pairs as exclusive_pairs
    from pannier.mining.itemsets import frequent_itemsets as frequent_itemsets
    from pannier.mining.itemsets import iter_itemsets as iter_itemsets
    from pannier.mining.negative_border import negative_border as negative_border
    from pannier.model.errors import InputError as InputError
    from pannier.model.errors import LimitExceeded as LimitExceeded
    from pannier.model.errors import PannierError as PannierError
    from pannier.model.errors import TooManyResults as TooManyResults
    from pannier.model.text import to_text as to_text
    from pannier.reporting.page import report as report

__version__ = "0.2.0"

# Names load on first use, so that `pannier --help` imports neither Polars nor Numba.
_HOMES = {
    "InputError": "model.errors",
    "LimitExceeded": "model.errors",
    "PannierError": "model.errors",
    "SupportDistribution": "mining.distribution",
    "TooManyResults": "model.errors",
    "Transactions": "data.transactions",
    "add_measures": "analysis.measures",
    "association_rules": "mining.association",
    "disjunctive_rules": "mining.disjunctive",
    "dissociation_rules": "mining.dissociation",
    "drmud": "mining.drmud",
    "evaluate": "analysis.evaluation",
    "exclusive_pairs": "mining.exclusive",
    "frequent_itemsets": "mining.itemsets",
    "iter_itemsets": "mining.itemsets",
    "negative_border": "mining.negative_border",
    "possible_worlds": "analysis.worlds",
    "read": "io.reading",
    "read_result": "io.results.files",
    "recommend": "analysis.recommendation",
    "report": "reporting.page",
    "sample_world": "analysis.worlds",
    "support_distribution": "mining.distribution",
    "supporting": "analysis.supporting",
    "to_mlxtend": "io.results.mlxtend",
    "to_text": "model.text",
    "write": "io.results.files",
}
_SUBMODULES = ("datasets", "plot")

if not TYPE_CHECKING:
    __all__ = [*_HOMES, *_SUBMODULES]

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f"pannier.{name}")
        if name in _HOMES:
            return getattr(import_module(f"pannier.{_HOMES[name]}"), name)
        raise AttributeError(f"module 'pannier' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
