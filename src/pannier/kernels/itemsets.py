"""The search for frequent itemsets, in a layout of either kind."""

from pannier.kernels.cubes import Query
from pannier.kernels.dense import mine_columns
from pannier.kernels.layout import Layout, Piece
from pannier.kernels.odds import Odds
from pannier.kernels.sink import Sink
from pannier.kernels.sparse import mine_lists
from pannier.model.arrays import Longs


def mine_itemsets(
    layout: Layout, piece: Piece, query: Query, odds: Odds | None, sink: Sink, scratch: Longs
) -> None:
    """Choosing outside the kernels spares small or dense data the compiling of the search on lists."""
    (mine_columns if layout.matrix.width else mine_lists)(layout, piece, query, odds, sink, scratch)
