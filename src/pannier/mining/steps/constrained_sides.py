"""The itemsets that association rules need when their sides are constrained."""

from dataclasses import replace
from functools import partial

import numpy as np

from pannier.data.transactions import Transactions
from pannier.execution.branches import Scope, open_branches
from pannier.execution.collecting import Limit
from pannier.execution.job import Job
from pannier.kernels.rules.association import LEFT, RIGHT
from pannier.mining.steps.known_patterns import Counter, Itemsets
from pannier.mining.steps.lattice import Frequent, Tree, link, mine_tree
from pannier.model.arrays import Array, Ints, Rows, offsets_of
from pannier.model.thresholds import Minimum

_SELECTIVE = 0.5


def mine_for_sides(
    job: Job, data: Transactions, least: Minimum, max_size: int | None, sides: Array, limit: Limit
) -> tuple[Frequent, Array]:
    """The table of itemsets, and `sides` by the ranks that the table uses.

    Every rule has an item of each side. If those of one side, the *anchors*, are rare, only their branches
    are searched, and what is left of an itemset without its anchors is counted afterwards.
    """
    catalog = data.catalog
    first = catalog.first_reaching(least.floor)
    usable = first + np.flatnonzero(sides[first:])
    anchors = min(
        (usable[sides[usable] & side > 0] for side in (LEFT, RIGHT)),
        key=lambda ranks: catalog.counts[ranks].sum(),
    )
    is_anchored = len(anchors) < len(usable) and catalog.counts[anchors].sum() <= _SELECTIVE * len(data)
    if is_anchored:
        usable = np.concatenate([anchors, np.setdiff1d(usable, anchors)])
    old_ranks, scope = np.arange(len(catalog)), Scope(first, partner_floor=least.floor)
    if not np.array_equal(usable, old_ranks[first:]) or is_anchored:
        first = len(catalog) - len(usable)
        old_ranks[first:] = usable
        new_ranks = np.full(len(catalog), -1, np.int32)
        new_ranks[usable] = np.arange(first, len(catalog))
        roots = new_ranks[anchors] if is_anchored else None
        scope = replace(scope, first=first, roots=roots, rewrite=partial(_rerank, new_ranks=new_ranks))
    tree = mine_tree(job, catalog, open_branches(data, job, scope), least, max_size, limit)
    if is_anchored:
        counter = Counter(job, catalog, open_branches(data, job, Scope(catalog.first_reaching(least.floor))))
        tree = _add_remainders(tree, first + len(anchors), old_ranks.astype(np.int32), counter)
    return link(job, tree, catalog.labels, catalog.places[old_ranks]), sides[old_ranks]


def _rerank(rows: Rows, new_ranks: Ints) -> Rows:
    """The rows with other ranks, less the items whose new rank is negative."""
    items = new_ranks[rows.items]
    kept = np.flatnonzero(items >= 0)
    offsets = np.searchsorted(kept, rows.offsets)
    owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    kept = kept[np.argsort(owners << 32 | items[kept], kind="stable")]  # nearly sorted already
    return Rows(offsets, items[kept], rows.chances[kept] if len(rows.chances) else rows.chances)


def _add_remainders(tree: Tree, first_plain: int, old_ranks: Ints, counter: Counter) -> Tree:
    """Close a tree of anchored itemsets under subsets. Anchors are the ranks below `first_plain`."""
    levels = [slice(start, stop) for start, stop in zip(tree.levels[1:-1], tree.levels[2:], strict=True)]
    # By itemset with one anchor: the number, within its own level, of what is left without the anchor.
    remainders = np.full(len(tree.counts), -1)
    remainders[levels[0]] = 0
    plain_parents, plain_lasts, members = [], [], [np.empty((1, 0), np.int32)]
    for level in levels[1:]:
        of_parents, lasts = remainders[tree.parents[level]], tree.lasts[level]
        has_one = (of_parents >= 0) & (lasts >= first_plain)
        keys, remainders[level][has_one] = np.unique(
            of_parents[has_one] << 32 | lasts[has_one], return_inverse=True
        )
        plain_parents.append(keys >> 32)
        plain_lasts.append(keys.astype(np.int32))
        members.append(np.column_stack([members[-1][keys >> 32], old_ranks[plain_lasts[-1]]]))
    plain_sizes = np.array([0, *map(len, plain_lasts), 0])
    itemsets = Itemsets(
        offsets_of(np.repeat(np.arange(len(plain_sizes)), plain_sizes)),
        np.concatenate([each.ravel() for each in members]),
    )
    counts = counter.count(itemsets, np.arange(plain_sizes.sum())).count

    # In each level the plain itemsets follow the anchored ones, whose numbers move up.
    added = offsets_of(plain_sizes)
    moved = np.arange(len(tree.counts)) + np.repeat(added[:-1], np.diff(tree.levels))
    first_plains = np.concatenate([[0], (tree.levels[1:] + added[:-1])[1:]])
    parents = [np.empty(0, int), *(first_plains[size] + each for size, each in enumerate(plain_parents))]
    where = np.repeat(tree.levels[1:], plain_sizes)
    return Tree(
        tree.levels + added,
        np.insert(moved[tree.parents], where, np.concatenate(parents)).astype(np.int32),
        np.insert(tree.lasts, where, np.concatenate([tree.lasts[:0], *plain_lasts])),
        np.insert(tree.counts, where, counts),
        np.insert(tree.probabilities, where, np.nan),
    )
