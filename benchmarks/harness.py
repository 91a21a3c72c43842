"""Timing, comparing and printing."""

import gc
import math
import time
from statistics import geometric_mean

SLOW = 10.0  # seconds; a call that takes longer is timed once


def timed(call):
    gc.freeze()  # or a peer that makes many objects would pay for searching all the workloads too
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def best_times(*calls, pause=0.0):
    """The best of three for each call. After a `pause` the allocators have given freed memory back."""
    best = [math.inf] * len(calls)
    for at, call in enumerate(calls):
        for _ in range(3):
            if not SLOW < best[at] < math.inf:
                time.sleep(pause)
                best[at] = min(best[at], timed(call)[0])
    return best


def agree(ours, theirs, what):
    """Answers are tuples of figures, such as the number of rows and the sum of their counts."""
    if not all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(ours, theirs, strict=True)):
        raise SystemExit(f"{what} disagrees: {theirs} against pannier's {ours}")


def duration(seconds):
    return f"{seconds:,.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row("---", *["--:"] * (len(columns) - 1))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else cell for cell in cells) + " |", flush=True
    )


class Race:
    """A table of workloads, each against the fastest of some peers."""

    def __init__(self, title, pause=0.0):
        heading(title, "Workload", "Rows", "pannier", "Fastest peer", "Its time", "Ratio")
        self.ratios, self.pause = [], pause

    def run(self, workload, ours, answer, peers):
        """`answer` digests our result. `peers` maps names to a call and the digest of its result."""
        result, times = ours(), {}
        rows, wanted = len(result), answer(result)
        del result
        for name, (call, digest) in peers.items():
            times[name], theirs = timed(call)
            agree(wanted, digest(theirs), f"On {workload}, {name}")
            del theirs
        # Peers far behind the fastest, and very slow ones, keep the time of their first run.
        close = [name for name in peers if times[name] < min(3 * min(times.values()), SLOW)]
        mine, *others = best_times(ours, *(peers[name][0] for name in close), pause=self.pause)
        times |= dict(zip(close, others, strict=True))
        fastest = min(close or times, key=times.get)
        self.ratios.append(times[fastest] / mine)
        row(workload, rows, duration(mine), fastest, duration(times[fastest]), f"{self.ratios[-1]:,.1f}×")

    def finish(self):
        row("Geometric mean", "", "", "", "", f"{geometric_mean(self.ratios):,.1f}×")


def alone(title, calls):
    """A table of calls that no peer has."""
    heading(title, "Workload", "Rows", "pannier")
    for workload, call in calls.items():
        row(workload, len(call()), duration(*best_times(call)))


def against(title, cases, as_cost=False):
    """A table of our calls, each beside one other. A cost is our time over the other's."""
    heading(title, "Workload", "pannier", "The other", "Cost" if as_cost else "Ratio")
    for workload, calls in cases.items():
        mine, other = best_times(*calls)
        row(workload, duration(mine), duration(other), f"{mine / other if as_cost else other / mine:,.2f}×")


def growth(title, size, call_for):
    """One call on so many transactions, and on a tenth of them."""
    heading(title, "Transactions", "A tenth", "All", "Growth")
    few, many = best_times(call_for(size // 10), call_for(size))
    row(size, duration(few), duration(many), f"{many / few:.1f}×")
