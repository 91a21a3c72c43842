# The public names. Type checkers read this list, and so does __init__.py.

from . import datasets as datasets
from . import plot as plot
from .analysis.evaluation import evaluate as evaluate
from .analysis.hit_rate import evaluate_recommendations as evaluate_recommendations
from .analysis.measures import add_measures as add_measures
from .analysis.mlxtend import to_mlxtend as to_mlxtend
from .analysis.probability import add_probability as add_probability
from .analysis.recommendation import recommend as recommend
from .analysis.significance import add_significance as add_significance
from .analysis.supporting import supporting as supporting
from .analysis.worlds import possible_worlds as possible_worlds
from .analysis.worlds import sample_world as sample_world
from .data.transactions import Transactions as Transactions
from .findings.compare import compare as compare
from .findings.discover import discover as discover
from .findings.groups import exclusive_groups as exclusive_groups
from .io.reading import read as read
from .io.results.files import read_result as read_result
from .io.results.files import write as write
from .mining.association import association_rules as association_rules
from .mining.disjunctive import disjunctive_rules as disjunctive_rules
from .mining.dissociation import dissociation_rules as dissociation_rules
from .mining.distribution import SupportDistribution as SupportDistribution
from .mining.distribution import support_distribution as support_distribution
from .mining.drmud import drmud as drmud
from .mining.itemsets import frequent_itemsets as frequent_itemsets
from .mining.itemsets import iter_itemsets as iter_itemsets
from .mining.negative_border import negative_border as negative_border
from .mining.pairs import cooccurring_pairs as cooccurring_pairs
from .mining.pairs import exclusive_pairs as exclusive_pairs
from .model.errors import InputError as InputError
from .model.errors import LimitExceeded as LimitExceeded
from .model.errors import PannierError as PannierError
from .model.errors import PannierWarning as PannierWarning
from .model.errors import TooManyResults as TooManyResults
from .model.text import to_text as to_text
from .reporting.page import report as report

__version__: str
