"""What a data set holds, as plain Python, for comparing with what it should."""

import numpy as np
import polars as pl


def chances(data):
    """Each transaction as a dictionary, after checking the invariants that the kernels rely on."""
    (offsets, ranks, values), catalog = data.rows, data.catalog
    assert (offsets.dtype, ranks.dtype) == (np.int64, np.int32)
    assert values.dtype == (np.float64 if data.is_uncertain else np.uint64)
    assert all(array.flags.writeable and array.flags.c_contiguous for array in data.rows)
    assert data.items == sorted(set(data.items))
    assert (np.diff(catalog.counts) >= 0).all()
    weights = values if data.is_uncertain else np.ones(len(ranks))
    assert ((weights > 0) & (weights <= 1)).all()
    assert data.is_uncertain == (weights < 1).any()
    np.testing.assert_allclose(catalog.counts, np.bincount(ranks, weights, len(catalog)), rtol=1e-12)
    np.testing.assert_array_equal(catalog.occurrences, np.bincount(ranks, minlength=len(catalog)))
    items = catalog.labels.gather(catalog.places[ranks]).to_list()
    rows = [slice(offsets[row], offsets[row + 1]) for row in range(len(data))]
    assert all((np.diff(ranks[row]) > 0).all() for row in rows)
    return [dict(zip(items[row], weights[row].tolist(), strict=True)) for row in rows]


def baskets(data):
    """Each transaction of certain data as a sorted list."""
    assert not data.is_uncertain
    return [sorted(basket) for basket in chances(data)]


def counts(data):
    """By item."""
    return dict(data.to_long().drop_nulls("item").group_by("item").agg(pl.sum("probability")).rows())
