"""Each intrinsic, compiled, against the Python body that stands in for it when the JIT is off.

One list of calls is run by this file as a script, in a process with the JIT and in one without.
"""

import importlib
import os
import pickle
import pkgutil
import subprocess
import sys
from functools import cache

import numba
import numpy as np
import pytest

import pannier.kernels
from pannier.kernels.counting.columns import Matrix, column
from pannier.kernels.runtime import simd
from pannier.kernels.runtime.intrinsics import has_fast_extract
from pannier.kernels.runtime.scratch import TOP, OutOfScratch, new_scratch, take, view
from pannier.kernels.runtime.sink import is_raised

pytestmark = pytest.mark.compiled

CAN_EXTRACT = has_fast_extract()


@numba.njit
def on_columns(cells, at, out, sums):
    left, right = simd.load(cells, at), simd.load(cells, at + 9)
    simd.store(out, 1, simd.both(left, right))
    simd.store(out, 9, simd.without(left, right))
    simd.store(out, 17, simd.mass(left))
    simd.store(out, 25, simd.nothing(cells))
    simd.store(out, 33, left + right)
    simd.store(out, 41, left - right)
    simd.store(out, 49, left * right)
    four = simd.mass(left), simd.mass(right), simd.mass(simd.both(left, right)), simd.nothing(cells)
    simd.add_totals(sums, 1, four)
    simd.prefetch(cells, at + 10_000)
    return simd.total(simd.mass(right)), simd.is_bitmap(cells), column(Matrix(cells, 8), at % 3).copy()


@numba.njit
def on_words(word, mask):
    packed = simd.extract(word, mask) if CAN_EXTRACT else word
    return simd.popcount(word), simd.lowest_bit(word | (mask << np.uint64(1)) | np.uint64(1 << 63)), packed


@numba.njit
def on_numbers(values, at, limit, out, flag):
    simd.store(out, 1, simd.splat(limit / 4))
    return simd.count_below(values, at, limit), is_raised(flag)


@numba.njit
def on_runs(values, at, out, first, step):
    simd.copy_run(values, at, out, 1)
    simd.fill_run(out, 18, first, step)


def test_runs_are_copied_and_filled():
    values, out = np.arange(40, dtype=np.uint32) ** 2, np.full(36, -1, np.int32)
    on_runs(values, 3, out, 7, 2)
    expected = [-1, *values[3:19], -1, *range(7, 39, 2), -1, -1]
    assert out.tolist() == expected


@numba.njit
def on_scratch(scratch, size):
    reals, at = take(scratch, size, np.float64), scratch[TOP]
    halves = take(scratch, size, np.int32)
    for place in range(size):
        reals[place], halves[place] = place / 2, -place
    return reals.copy(), view(scratch, at, size, halves).copy(), at


def outcomes():
    random, found = np.random.default_rng(0), []
    edges = np.array([0, 1, 2**32, 2**63, 2**64 - 1], np.uint64)
    for _ in range(50):
        words = random.permutation(np.append(edges, random.integers(2**64, size=27, dtype=np.uint64)))
        # Sixteenths add and multiply exactly, so the order of additions does not matter.
        for cells in (words, random.integers(17, size=32) / 16):
            out, sums = np.ones(58, cells.dtype), np.arange(6.0)
            found.append([*on_columns(cells, int(random.integers(16)), out, sums), out, sums])
        found += [on_words(word, mask) for word, mask in words.reshape(-1, 2)]
        values, out = random.integers(-9, 9, 24, np.int32), np.zeros(10)
        limit, flag = np.int32(random.integers(-10, 10)), random.integers(-1, 2, 1)
        found.append([*on_numbers(values, int(random.integers(9)), limit, out, flag), out])
        found.append(on_scratch(new_scratch(64), int(random.integers(25))))
    with pytest.raises(OutOfScratch):
        on_scratch(new_scratch(64), 65)
    return [[np.asarray(value).tolist() for value in outcome] for outcome in found]


def overruns():
    """For each intrinsic that reaches into an array: one cell too far, then the last place that is right."""
    cells, values = np.zeros(16), np.zeros(16, np.int32)
    calls = {
        "index": (lambda at, cells, values: cells[at], 15),
        "load": (lambda at, cells, values: simd.total(simd.load(cells, at)), 8),
        "store": (lambda at, cells, values: simd.store(cells, at, simd.nothing(cells)), 8),
        "add_totals": (lambda at, cells, values: add_nothing(cells, at), 12),
        "count_below": (lambda at, cells, values: simd.count_below(values, at, np.int32(1)), 0),
        "copy_run": (lambda at, cells, values: simd.copy_run(values, at, values, 0), 0),
        "fill_run": (lambda at, cells, values: simd.fill_run(values, at, 0, 1), 0),
        "view": (lambda at, cells, values: len(view(cells, at, 4, values)), 14),
        "column": (lambda at, cells, values: len(column(Matrix(cells, 8), at)), 1),
    }
    for call, last in calls.values():
        compiled = numba.njit(call)
        with pytest.raises(IndexError):
            compiled(last + 1, cells, values)
        compiled(last, cells, values)
    return list(calls)


@numba.njit
def add_nothing(cells, at):
    lanes = simd.nothing(cells)
    simd.add_totals(cells, at, (lanes, lanes, lanes, lanes))


@cache
def in_a_process(function, **settings):
    command = [sys.executable, __file__, function.__name__]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return pickle.loads(done.stdout)


def test_intrinsics_agree_with_their_python_twins():
    assert outcomes() == in_a_process(outcomes, NUMBA_DISABLE_JIT="1")


def test_no_intrinsic_is_left_out():
    modules = pkgutil.walk_packages(pannier.kernels.__path__, "pannier.kernels.")
    intrinsics = {
        name
        for module in modules
        for name, value in vars(importlib.import_module(module.name)).items()
        if isinstance(value, numba.core.extending._Intrinsic)
    }
    probes = on_columns, on_words, on_numbers, on_runs, on_scratch
    assert len(intrinsics) > 10
    assert intrinsics <= {name for probe in probes for name in probe.py_func.__code__.co_names}


@pytest.mark.skipif(not CAN_EXTRACT, reason="this processor does without pext anyway")
def test_a_processor_without_pext_can_be_asked_for():
    without = {"NUMBA_CPU_FEATURES": "-bmi2"}
    assert in_a_process(outcomes, **without) == in_a_process(outcomes, NUMBA_DISABLE_JIT="1", **without)


def test_bounds_checking_sees_into_the_intrinsics():
    assert len(in_a_process(overruns, NUMBA_BOUNDSCHECK="1")) == 9


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(globals()[sys.argv[1]]()))
