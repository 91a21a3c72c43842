"""Eclat (Zaki, Scalable Algorithms for Association Mining, 2000): the search for frequent itemsets.

It grows an itemset one item at a time, depth first, and counts each extension in just the transactions that
hold the itemset. Those are kept as columns on dense data (`eclat_dense`), and as lists on sparse data
(`eclat_sparse`). On uncertain data a count is an expected one, and `probabilistic` can prune further.
"""

from pannier.kernels.counting.layout import Layout, Piece
from pannier.kernels.itemsets.eclat_dense import mine_columns
from pannier.kernels.itemsets.eclat_sparse import mine_lists
from pannier.kernels.itemsets.perfect_extensions import ItemsetQuery
from pannier.kernels.itemsets.probabilistic import Frequentness
from pannier.kernels.runtime.sink import Sink
from pannier.model.arrays import Longs


def mine_itemsets(
    layout: Layout,
    piece: Piece,
    query: ItemsetQuery,
    frequentness: Frequentness | None,
    sink: Sink,
    scratch: Longs,
) -> None:
    """Choosing outside the kernels spares small or dense data the compiling of the search on lists."""
    (mine_columns if layout.matrix.width else mine_lists)(layout, piece, query, frequentness, sink, scratch)
