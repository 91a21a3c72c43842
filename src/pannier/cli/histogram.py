"""A support distribution as bars of text."""

import math
import shutil
import sys

import numpy as np

from pannier.model.arrays import Reals

_MOST_BARS = 21
_LONGEST_BAR = 50
_UNSEEN_TAIL = 5e-4
_EIGHTHS = " ▏▎▍▌▋▊▉"


def show_histogram(pmf: Reals, tails: Reals) -> None:
    """Draw the counts that have nearly all of the probability. `tails[k]` is P(count ≥ k)."""
    low, high = np.searchsorted(np.cumsum(pmf), [_UNSEEN_TAIL, 1 - _UNSEEN_TAIL]).tolist()
    step = math.ceil((high - low + 1) / _MOST_BARS)
    bins = [(start, min(start + step, len(pmf)) - 1) for start in range(low, high + 1, step)]
    labels = [f"{first:,}" if first == last else f"{first:,}-{last:,}" for first, last in bins]
    masses = [pmf[first : last + 1].sum() for first, last in bins]
    label_width = max(len("count"), *map(len, labels))
    header = f"{'count':>{label_width}}  at least  probability"
    room = min(max(shutil.get_terminal_size().columns - len(header) - 2, 1), _LONGEST_BAR)
    print(header)
    for (first, _), label, mass in zip(bins, labels, masses, strict=True):
        print(f"{label:>{label_width}}  {tails[first]:8.4f}  {mass:11.4f}  {_bar(room * mass / max(masses))}")


def _bar(length: float) -> str:
    if not sys.stdout.encoding.lower().startswith("utf"):
        return "#" * round(length)
    whole, eighths = divmod(round(8 * length), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip()
