"""Fit the weights of the size-respecting model, so that every item's expected count is its real one."""

from collections.abc import Callable

import numpy as np

from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.execution.parts import map_parts
from pannier.execution.workspace import Workspace
from pannier.kernels.chance.size_model import Draws, SizeModel, fill_inclusions
from pannier.kernels.runtime.simd import padded
from pannier.model.arrays import Array, Longs, Reals, Rows, offsets_of
from pannier.model.errors import LimitExceeded
from pannier.model.memory import require_memory
from pannier.model.mentions import option

_DOING = "Fitting chance to the sizes"
_FITTED = 1e-10  # the relative error that is left in an expected count
_MOST_ROUNDS = 300
_LONGEST_STEP = 2.0  # in the log-ratio of the weights of neighbouring tiers
_CELLS_IN_A_TASK = 1 << 16


def size_model(data: Transactions, job: Job) -> SizeModel:
    """The model of certain data. Items below any threshold take part too, since they fill transactions."""
    histograms = map_parts(data, job, _count_sizes, "Counting sizes")
    histogram = np.zeros(max(map(len, histograms)), np.int64)
    for each in histograms:
        histogram[: len(each)] += each
    return fit(job, data.catalog.counts.astype(np.int64), histogram)


def _count_sizes(rows: Rows, workspace: Workspace) -> Longs:
    return np.bincount(np.diff(rows.offsets))


def fit(job: Job, item_counts: Longs, histogram: Longs) -> SizeModel:
    """Maximise the likelihood, which is concave in the log-weights, by damped Newton steps."""
    counts, tiers, members = np.unique(item_counts, return_inverse=True, return_counts=True)
    sizes = np.flatnonzero(histogram)
    require_memory(48 * len(sizes) * len(counts), "chance that respects sizes")
    blocks, draws = _split(counts, members, sizes, histogram[sizes])
    transactions, items = histogram[sizes].astype(np.float64), members.astype(np.float64)
    singles = (np.arange(len(counts)) >= draws.stops[:, None]).astype(np.float64)
    twins, stride = singles.copy(), 1 + _CELLS_IN_A_TASK // len(counts)
    runs = [slice(start, start + stride) for start in range(0, len(sizes), stride)]

    def shortfall_at(log_weights: Reals) -> Reals:
        def include(run: slice) -> None:
            part = Draws(*(each[run] for each in draws))
            job.workspace().call(fill_inclusions, log_weights, items, part, singles[run], twins[run])

        job.map(include, runs, _DOING)
        return np.asarray(counts - transactions @ singles)

    log_weights = np.log((counts + 0.5) / (transactions.sum() - counts + 0.5))
    shortfall, step, slope = shortfall_at(log_weights), np.zeros(len(counts)), 0.0
    for _ in range(_MOST_ROUNDS):
        if (np.abs(shortfall) <= _FITTED * counts).all():
            columns = map(_columns, (transactions, draws.picks, singles, twins))
            return SizeModel(tiers.astype(np.int32), blocks, log_weights, *columns)
        if (items * shortfall) @ step < -slope / 2:  # far past the maximum along the last step
            step, slope = step / 2, slope / 2
            log_weights = log_weights - step
        else:
            step = _newton_step(shortfall, singles, transactions, items)
            step /= max(1, np.abs(np.diff(step)[np.diff(blocks) == 0]).max(initial=0) / _LONGEST_STEP)
            log_weights, slope = log_weights + step, float((items * shortfall) @ step)
        shortfall = shortfall_at(log_weights)
    raise LimitExceeded(
        f"Chance could not be fitted to these transactions' sizes. Use {option('chance', 'independent')}."
    )


def _split(counts: Longs, members: Longs, sizes: Longs, transactions: Longs) -> tuple[Longs, Draws]:
    """Cut the tiers into blocks wherever the margins leave no choice, which no finite weights could express.

    If the j most common items occur Σ min(size, j) times, every transaction takes them before any other. An
    item that is in every transaction is the simplest case. Each size then picks from one block only.
    """
    items, entries = offsets_of(members[::-1]), offsets_of((members * counts)[::-1])
    smaller = np.searchsorted(sizes, items)
    room = offsets_of(sizes * transactions)[smaller] + items * (
        transactions.sum() - offsets_of(transactions)[smaller]
    )
    cuts = np.flatnonzero(entries == room)  # counted in tiers from the most common
    held = cuts[np.searchsorted(items[cuts], sizes, "right") - 1]
    reached = cuts[np.searchsorted(items[cuts], sizes)]
    blocks = np.searchsorted(len(counts) - cuts[::-1], np.arange(len(counts)), "right")
    return blocks, Draws(len(counts) - reached, len(counts) - held, sizes - items[held])


def _newton_step(shortfall: Reals, singles: Reals, transactions: Reals, members: Reals) -> Reals:
    """Take the covariance of two items to be in proportion to their variances, as Hájek did."""
    variances = np.maximum(singles * (1 - singles), 0)
    totals = np.maximum(variances @ members, 1e-100)
    # A size leaves one degree of freedom fewer than it has items, which matters where it has few.
    scales = transactions / np.maximum(1 - variances**2 @ members / totals**2, 0.5)
    diagonal = (scales @ variances + 1e-12) * (1 + 1e-9)  # a common factor of the weights is free

    def curvature(step: Reals) -> Reals:
        pulls: Reals = (scales / totals * (variances @ (members * step))) @ variances
        return np.asarray(members * (diagonal * step - pulls))

    return _conjugate_gradients(curvature, members * diagonal, members * shortfall)


def _conjugate_gradients(multiply: Callable[[Reals], Reals], diagonal: Reals, wanted: Reals) -> Reals:
    """Roughly the x for which `multiply(x)` is `wanted`."""
    solution, rest, direction = np.zeros(len(wanted)), wanted, wanted / diagonal
    error = first_error = rest @ direction
    for _ in range(len(wanted)):
        product = multiply(direction)
        length = error / (direction @ product)
        solution, rest = solution + length * direction, rest - length * product
        before, error = error, rest @ (rest / diagonal)
        if error <= 1e-4 * first_error:
            break
        direction = rest / diagonal + error / before * direction
    return solution


def _columns(by_size: Array) -> Reals:
    columns = np.zeros((*by_size.shape[1:], padded(len(by_size))))
    columns[..., : len(by_size)] = by_size.T
    return columns
