"""Transactions that live on a Dask cluster, and are mined there by the kernels of one machine.

Pass a client to `pannier.read`, or a Dask frame to `Transactions.from_long`. Every miner takes the result.

>>> from pannier import Transactions
>>> issubclass(ClusterTransactions, Transactions)
True
"""

from importlib.util import find_spec

from pannier.model.errors import MissingExtra

if not all(map(find_spec, ("dask", "distributed", "pandas", "pyarrow"))):
    raise MissingExtra('A cluster needs Dask. Install it with: pip install "pannier[cluster]"')

from pannier.cluster import branches as branches  # registers how the miners reach a cluster
from pannier.cluster.connecting import connect, local_cluster
from pannier.cluster.load.reading import from_long, read_files
from pannier.cluster.transactions import ClusterTransactions
from pannier.data.remote import READERS

READERS.update({"files": read_files, "frame": from_long})

__all__ = ["ClusterTransactions", "connect", "local_cluster"]
