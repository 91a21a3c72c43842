"""Passes over the transactions whose results add up, or join up, across parts."""

from collections.abc import Callable
from functools import singledispatch
from itertools import pairwise

import numpy as np

from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.execution.workspace import Workspace
from pannier.model.arrays import Rows

ENTRIES_IN_A_PART = 1 << 21


def split_rows(rows: Rows, parts: int) -> list[Rows]:
    """Runs of rows with about equally many entries. They share `items` and `chances` with the whole."""
    targets = np.linspace(rows.offsets[0], rows.offsets[-1], parts + 1)[1:-1].astype(np.int64)
    cuts = [0, *np.searchsorted(rows.offsets, targets), rows.height]
    return [rows.slice(start, stop) for start, stop in pairwise(cuts)]


@singledispatch
def map_parts[Result](
    data: Transactions,
    job: Job,
    function: Callable[[Rows, Workspace], Result],
    doing: str,
    entries_each: int = ENTRIES_IN_A_PART,
) -> list[Result]:
    """`function` of each run of rows, in order. The runs do not depend on the number of threads.

    A run's offsets need not start at 0. On a cluster, `function` is pickled and runs where the rows are.
    """
    parts = split_rows(data.rows, 1 + len(data.rows.items) // entries_each)
    return job.map(lambda rows: function(rows, job.workspace()), parts, doing)
