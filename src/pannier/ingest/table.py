"""One face for Polars, pandas and Arrow frames and for the tables in files."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import polars as pl

from pannier.ingest.attributes import typed
from pannier.ingest.labels import is_missing
from pannier.model.arrays import Array
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import folded, listed, quoted

Column = str | int
Columns = Column | Sequence[Column]


def row_number(row: int) -> str:
    """Where a row of a frame is, for a message."""
    return f"row {row} (counting from 0)"


@dataclass(frozen=True)
class Table:
    """Columns that are only fetched when they are needed. Names may repeat or be integers."""

    names: list[Any]
    height: int
    fetch: Callable[[Sequence[int], slice], list[pl.Series]]
    """These columns, cut to these rows."""
    locate: Callable[[int], str] = row_number
    fetch_cells: Callable[[Sequence[int], slice], pl.Series] | None = None
    """The same cells row by row, from a source that holds them so."""
    of_rows: Callable[[Array], Table] | None = None
    """`taking`, from a source that then has less to read."""
    is_text: bool = False
    """Whether the source has no types, so that a number is text too."""
    attributes: pl.DataFrame | None = None
    """What is to stay with each row's transaction."""

    def column(self, position: int) -> pl.Series:
        """One whole column."""
        return self.fetch([position], slice(0, self.height))[0]

    def glimpse(self, positions: Sequence[int], rows: int) -> list[pl.Series]:
        """The first rows, to judge columns by. One that cannot be read is empty: it may never be needed."""
        rows = min(rows, self.height)
        try:
            columns = self.fetch(positions, slice(0, rows))
        except InputError:
            if len(positions) == 1:
                return [pl.repeat(None, rows, eager=True)]
            return [self.glimpse([position], rows)[0] for position in positions]
        # Polars panics on writing a date past the calendar's end, and here any word will do for a date.
        return ["T" + as_text(each.to_physical()) if each.dtype.is_temporal() else each for each in columns]

    def values(self, position: int) -> pl.Series:
        """One whole column under its title, with the type that it has or seems to have."""
        column = self.column(position)
        column = typed(column) if self.is_text else as_text(column) if column.dtype == pl.Object else column
        return column.alias(self.titles([position])[0])

    def taking(self, rows: Array) -> Table:
        """Only these rows. Messages still give their places in the whole."""
        if self.of_rows is not None:
            return self.of_rows(rows)
        taken = _of_columns(self.names, len(rows), lambda position: self.column(position).gather(rows))
        return replace(taken, locate=lambda row: self.locate(int(rows[row])))

    def blanking(self, positions: Sequence[int], is_blank: pl.Series) -> Table:
        """With nothing in these columns of some rows."""
        blanked, sources = set(positions), pl.int_range(self.height, eager=True).set(is_blank, None)

        def column(position: int) -> pl.Series:
            return self.column(position).gather(sources) if position in blanked else self.column(position)

        return replace(_of_columns(self.names, self.height, column), locate=self.locate, is_text=self.is_text)

    def find(self, name: Column, role: str) -> int:
        """The position of the column that a user named, whatever its case and surrounding spaces."""
        found = [position for position, each in enumerate(self.names) if each == name]
        found = found or [
            position for position, each in enumerate(self.names) if folded(each) == folded(name)
        ]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {quoted(name)}. Give each its own name.")
        if not found:
            by_fold = {folded(each): each for each in self.names}
            nearest = get_close_matches(folded(name), by_fold, n=1)
            hint = f" Did you mean {quoted(by_fold[nearest[0]])}?" if nearest else ""
            raise InputError(
                f"{option(role)} names {quoted(name)}, which is not a column.{hint} " + self.about_columns()
            )
        return found[0]

    def find_all(self, names: Columns | None, role: str) -> list[int]:
        """The same for none, one or several columns."""
        return list(dict.fromkeys(self.find(name, role) for name in one_or_several(names)))

    def about_columns(self) -> str:
        """The sentence that ends a message about a column."""
        return f"The columns are {listed(self.names)}."

    def titles(self, positions: Iterable[int]) -> tuple[str, ...]:
        """The names of these columns, as text."""
        return tuple(str(self.names[position]).strip() for position in positions)


def one_or_several(names: Any) -> list[Any]:
    """An argument that takes nothing, one name or several, as a list."""
    if names is None:
        return []
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def is_instance(value: object, module: str, name: str) -> bool:
    """`isinstance` for an optional library. If nobody imported it, nothing can be an instance."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_frame(value: object) -> bool:
    """Whether this is a Polars, pandas or Arrow frame."""
    if isinstance(value, pl.DataFrame | pl.LazyFrame) or is_instance(value, "pandas", "DataFrame"):
        return True
    return hasattr(value, "__arrow_c_stream__") and hasattr(getattr(value, "schema", None), "names")


def as_table(frame: Any) -> Table:
    """A view of a frame, or of a dictionary of columns."""
    if isinstance(frame, Table):
        return frame
    if is_instance(frame, "pandas", "DataFrame"):
        return _of_columns(
            list(frame.columns), len(frame), lambda position: from_pandas(frame.iloc[:, position])
        )
    if isinstance(frame, dict):
        columns = [list(column) for column in frame.values()]
        if len(heights := set(map(len, columns))) != 1:
            raise InputError("A dictionary of columns needs at least one, and all of one length")
        return _of_columns(list(frame), heights.pop(), lambda position: from_objects(columns[position]))
    if not is_frame(frame):
        raise InputError(
            f"Expected a Polars, pandas or Arrow frame, not {type(frame).__name__}. "
            "For a file use pannier.read, and for lists of items Transactions.from_baskets."
        )
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return _of_columns(frame.columns, frame.height, frame.to_series)
    if not hasattr(frame, "num_rows"):
        frame = frame.read_all()
    return _of_columns(frame.schema.names, frame.num_rows, lambda position: pl.Series(frame.column(position)))


def _of_columns(names: list[Any], height: int, convert: Callable[[int], pl.Series]) -> Table:
    converted: dict[int, pl.Series] = {}

    def fetch(positions: Sequence[int], rows: slice) -> list[pl.Series]:
        converted.update({position: convert(position) for position in positions if position not in converted})
        return [converted[position].slice(rows.start, rows.stop - rows.start) for position in positions]

    return Table(list(names), height, fetch)


def from_pandas(column: Any) -> pl.Series:
    """A pandas column of any type, without needing pyarrow. NaN is missing, as pandas has it."""
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pandas.CategoricalDtype):
        codes = pl.Series(column.cat.codes.to_numpy()).cast(pl.Int64).replace(-1, None)
        return from_pandas(pandas.Series(column.cat.categories)).gather(codes)
    if isinstance(column.array, pandas.arrays.ArrowExtensionArray):
        return pl.Series(column.array.__arrow_array__())
    if column.dtype.kind in "biuf":
        plain = getattr(column.dtype, "numpy_dtype", column.dtype)
        values = pl.Series(column.to_numpy(plain, na_value=0))
        return values.set(pl.Series(column.isna().to_numpy()), None) if column.hasnans else values
    if column.dtype.kind in "mM" and not hasattr(column.dtype, "tz"):
        return pl.Series(column.to_numpy(column.dtype.str.replace("[s]", "[ms]")))
    return from_objects(column.to_numpy(object, na_value=None).tolist())


def from_objects(values: list[Any]) -> pl.Series:
    """A column of Python objects. Mixed kinds stay objects, so that no 7 silently becomes "7"."""
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1:
        values = [None if is_missing(value) else value for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if len(kinds) > 1 and kinds <= {bool, int, float}:
        kinds, values = {float}, [None if value is None else float(value) for value in values]
    if len(kinds) <= 1 and not kinds & {list, tuple, set, frozenset, dict}:
        try:
            return pl.Series(values)
        except TypeError, ValueError, OverflowError:
            pass
    return pl.Series(values, dtype=pl.Object)


def holds_lists(column: pl.Series) -> bool:
    """Whether the cells of a column are lists or mappings, going by the first ones."""
    if column.dtype == pl.Object:
        return any(isinstance(cell, Iterable) and not isinstance(cell, str | bytes) for cell in column[:200])
    return column.dtype.is_nested()


def as_text(column: pl.Series) -> pl.Series:
    """Any column as strings."""
    if column.dtype == pl.Object or column.dtype.is_nested() or column.dtype in (pl.Duration, pl.Binary):
        texts = [None if value is None else str(value).encode(errors="replace") for value in column.to_list()]
        return pl.Series(texts, dtype=pl.Binary).cast(pl.String)
    return column.cast(pl.String)
