"""The keywords that say what chance means, checked."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import polars as pl

from pannier.data.transactions import Transactions
from pannier.ingest.table import Column, Columns, as_table, one_or_several
from pannier.kernels.chance.bands import INDEPENDENT, MATCHED, SIZES
from pannier.model.arrays import Ints
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import folded, listed, quoted

ChanceName = Literal["matched", "sizes", "independent"]
_KINDS = {"matched": MATCHED, "sizes": SIZES, "independent": INDEPENDENT}
_FEW_ITEMS = 3  # among so few, a transaction's size says little but whether it holds the pair


@dataclass(frozen=True)
class Null:
    """The null hypothesis."""

    kind: int
    strata: Ints | None = None
    """By transaction, numbered from 0."""
    units: Ints | None = None

    @classmethod
    def checked(
        cls,
        data: Transactions,
        chance: ChanceName,
        strata: Columns | None = None,
        unit: Columns | None = None,
    ) -> Null:
        if not isinstance(chance, str) or chance not in _KINDS:
            raise InputError(
                f"{option('chance')} must be one of {listed(get_args(ChanceName))}, not {quoted(chance)}"
            )
        is_plain = data.catalog.columns is not None or (
            chance == "matched" and len(data.catalog) <= _FEW_ITEMS
        )
        kind = INDEPENDENT if is_plain else _KINDS[chance]
        return cls(kind, _numbered(data, strata, "strata"), _numbered(data, unit, "unit"))

    @property
    def name(self) -> str:
        """The chance in force."""
        return next(name for name, kind in _KINDS.items() if kind == self.kind)


def described_by(data: Transactions, name: Column, argument: str) -> pl.Series:
    """Each transaction's value of an attribute or, in records, of a column."""
    catalog, attributes = data.catalog, data.attributes
    titles = [] if catalog.columns is None else catalog.columns.drop_nulls().unique().sort().to_list()
    if not attributes.width and not titles:
        raise InputError(
            f"{option(argument)} names {quoted(name)}, but these transactions have no attributes. "
            f"Read them with {option('keep', name)}, or use with_attributes."
        )
    titles = [title for title in titles if folded(title) not in map(folded, attributes.columns)]
    position = as_table(attributes.clear().with_columns(**dict.fromkeys(titles))).find(name, argument)
    if position < attributes.width:
        return attributes.to_series(position)
    title, rows = titles[position - attributes.width], data.collect().rows
    entries = np.flatnonzero(np.isin(rows.items, catalog.ranks_of(title, argument, by_column=True)))
    values = catalog.names.str.strip_prefix(f"{title}=").gather(rows.items[entries])
    return values.clear(len(data)).scatter(rows.owners()[entries], values).alias(title)


def _numbered(data: Transactions, names: Columns | None, argument: str) -> Ints | None:
    """Transactions without a stratum form one together. One without a unit is a unit of its own."""
    columns = [
        described_by(data, name, argument).alias(str(at)) for at, name in enumerate(one_or_several(names))
    ]
    if not columns:
        return None
    row, frame = pl.int_range(pl.len()), pl.DataFrame(columns).fill_nan(None)
    firsts = frame.with_columns(row=row).select(pl.col("row").first().over(frame.columns)).to_series()
    if argument == "unit":
        firsts = frame.select(
            pl.when(pl.any_horizontal(pl.all().is_null())).then(row).otherwise(firsts)
        ).to_series()
    return (firsts.rank("dense").cast(pl.Int32) - 1).to_numpy(writable=True)
