"""The table of frequent itemsets that rules are made from."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from pannier.execution.branches import Branches
from pannier.execution.collecting import Collector, Limit
from pannier.execution.job import Job
from pannier.kernels.itemsets import perfect_extensions
from pannier.kernels.itemsets.eclat import mine_itemsets
from pannier.kernels.itemsets.lattice import MISSING, Lattice, link_nodes, number_nodes
from pannier.mining.steps.arguments import frequentness_asked
from pannier.mining.steps.equals import NO_TWINS
from pannier.mining.steps.lists import pick_lists
from pannier.model.arrays import Array, Ints, Longs, Reals, offsets_of, tidy
from pannier.model.catalog import Catalog
from pannier.model.lists import itemset_column
from pannier.model.memory import require_memory
from pannier.model.thresholds import Minimum

_NODES_IN_A_TASK = 1 << 14


class Tree(NamedTuple):
    """Itemsets numbered as in a `Lattice`, each as its parent and one more rank."""

    levels: Longs
    """By size: the first number."""
    parents: Ints
    lasts: Ints
    counts: Reals
    probabilities: Reals
    itemsets: float = 0
    """How many frequent itemsets the tree stands for, with those that `FREE_NODES` leaves out."""


@dataclass(frozen=True)
class Frequent:
    lattice: Lattice
    probabilities: Reals
    labels: pl.Series
    sorted_places: Array
    """Beside `lattice.ranks`: each itemset's places, ascending."""

    def __len__(self) -> int:
        return len(self.lattice.counts) - 1

    def column(self, numbers: Longs) -> pl.Series:
        """Some of the itemsets as lists of labels."""
        return itemset_column(self.labels, *pick_lists(self.sorted_places, self.lattice.starts, numbers))


def mine_tree(
    job: Job,
    catalog: Catalog,
    branches: Branches,
    least: Minimum,
    max_size: int | None,
    limit: Limit,
    kind: int = perfect_extensions.NODES,
) -> Tree:
    """The frequent itemsets of some branches that do not look back."""
    query = perfect_extensions.ItemsetQuery(
        kind,
        least.floor,
        1,
        max_size or len(catalog) + 1,
        catalog.is_uncertain,
        False,
        catalog.places,
        catalog.places[:0],
        NO_TWINS,
    )
    frequentness = frequentness_asked(catalog, least)
    batches = Collector(job, limit).search(branches, mine_itemsets, query, frequentness, divisible=True)
    found = [batch.read(perfect_extensions.NodeRecord) for batch in batches]
    sizes = np.bincount(np.concatenate([[0], *(nodes.size.astype(np.int32) for nodes in found)]), minlength=2)
    levels, size = offsets_of(sizes), int(sizes.sum())
    parents, lasts = np.zeros(size, np.int32), np.zeros(size, np.int32)
    counts, probabilities = np.full(size, float(catalog.transactions)), np.ones(size)
    cursors = levels.copy()
    cursors[0] = 1
    for nodes in found:
        number_nodes(type(nodes)(*map(np.array, nodes)), cursors, parents, lasts, counts, probabilities)
    if catalog.is_uncertain:
        counts, probabilities = tidy(counts), probabilities if frequentness is None else tidy(probabilities)
    return Tree(levels, parents, lasts, counts, probabilities, sum(nodes.itemsets.sum() for nodes in found))


def link(job: Job, tree: Tree, labels: pl.Series, places: Ints) -> Frequent:
    """Spell a tree's itemsets out, and link each to its subsets."""
    levels, size = tree.levels.tolist(), len(tree.counts)
    starts = offsets_of(np.repeat(np.arange(len(levels) - 1), np.diff(levels)))
    require_memory(12 * int(starts[-1]), f"a table of {size - 1:,} frequent itemsets")
    singles = np.full(len(places), MISSING, np.int32)
    singles[tree.lasts[levels[1] : levels[2]]] = np.arange(levels[1], levels[2])
    children = offsets_of(np.bincount(tree.parents[1:], minlength=size)) + 1
    ranks, subsets, sorted_places = (
        np.empty(starts[-1], np.int32),
        np.empty(starts[-1], np.int32),
        np.empty(starts[-1], np.uint32),
    )
    lattice = Lattice(tree.counts, tree.lasts, children, singles, starts, ranks, subsets)

    def link_run(run: tuple[int, int]) -> None:
        link_nodes(lattice, tree.parents, places, sorted_places, *run)

    for start, stop in pairwise(levels[1:]):
        if stop - start < _NODES_IN_A_TASK:
            link_run((start, stop))
        else:
            job.map(link_run, runs_of_nodes(start, stop, _NODES_IN_A_TASK // 2), "Linking itemsets")
    return Frequent(lattice, tree.probabilities, labels, sorted_places)


def runs_of_nodes(start: int, stop: int, length: int) -> list[tuple[int, int]]:
    return list(pairwise([*range(start, stop, length), stop]))
