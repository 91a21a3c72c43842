"""Find what goes together, what goes with one of several things, and what stays apart.

>>> import pannier
>>> pannier.frequent_itemsets([["tea", "milk"], ["tea"]], min_count=2).rows()
[(['tea'], 2, 1.0)]
"""

# The public names. They load on first use, so that `pannier --help` imports neither Polars nor Numba.
lazy from . import datasets as datasets
lazy from . import plot as plot
lazy from .analysis.evaluation import evaluate as evaluate
lazy from .analysis.hit_rate import evaluate_recommendations as evaluate_recommendations
lazy from .analysis.measures import add_measures as add_measures
lazy from .analysis.mlxtend import to_mlxtend as to_mlxtend
lazy from .analysis.probability import add_probability as add_probability
lazy from .analysis.recommendation import recommend as recommend
lazy from .analysis.significance import add_significance as add_significance
lazy from .analysis.supporting import supporting as supporting
lazy from .analysis.worlds import possible_worlds as possible_worlds
lazy from .analysis.worlds import sample_world as sample_world
lazy from .data.transactions import Transactions as Transactions
lazy from .findings.compare import compare as compare
lazy from .findings.discover import discover as discover
lazy from .findings.groups import exclusive_groups as exclusive_groups
lazy from .io.reading import read as read
lazy from .io.results.files import read_result as read_result
lazy from .io.results.files import write as write
lazy from .mining.association import association_rules as association_rules
lazy from .mining.disjunctive import disjunctive_rules as disjunctive_rules
lazy from .mining.dissociation import dissociation_rules as dissociation_rules
lazy from .mining.distribution import SupportDistribution as SupportDistribution
lazy from .mining.distribution import support_distribution as support_distribution
lazy from .mining.drmud import drmud as drmud
lazy from .mining.itemsets import frequent_itemsets as frequent_itemsets
lazy from .mining.itemsets import iter_itemsets as iter_itemsets
lazy from .mining.negative_border import negative_border as negative_border
lazy from .mining.pairs import cooccurring_pairs as cooccurring_pairs
lazy from .mining.pairs import exclusive_pairs as exclusive_pairs
lazy from .model.errors import InputError as InputError
lazy from .model.errors import LimitExceeded as LimitExceeded
lazy from .model.errors import PannierError as PannierError
lazy from .model.errors import PannierWarning as PannierWarning
lazy from .model.errors import TooManyResults as TooManyResults
lazy from .model.text import to_text as to_text
lazy from .reporting.page import report as report

__version__ = "0.2.0"
__all__ = [name for name in dir() if not name.startswith("_")]
