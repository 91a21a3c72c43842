"""The search for frequent itemsets, in a layout of either kind."""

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
