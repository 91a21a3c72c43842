"""Find what goes together, what goes with one of several things, and what stays apart.

>>> import pannier
>>> pannier.frequent_itemsets([["tea", "milk"], ["tea"]], min_count=2).rows()
[(['tea'], 2, 1.0)]
"""

import lazy_loader

__version__ = "0.2.0"

# The names of __init__.pyi load on first use, so that `pannier --help` imports neither Polars nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
