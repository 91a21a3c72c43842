"""Holding dissociation rules to the chance in force, as well as to Fisher's test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pannier.chance.corrections import bonferroni
from pannier.chance.null import Null
from pannier.chance.testing import Chance, rule_events
from pannier.data.transactions import Transactions
from pannier.execution.job import Job
from pannier.kernels.chance.bands import INDEPENDENT
from pannier.kernels.chance.testing import Outcome
from pannier.kernels.itemsets.lattice import Lattice
from pannier.mining.steps.lists import pick_lists
from pannier.mining.steps.result_columns import unit_measures
from pannier.model.arrays import Array

LEFT_SIDE, RIGHT_SIDE = "left side", "right side"
"""Columns that number a rule's sides in the lattice, until it has been tested."""


@dataclass(frozen=True)
class SideTest:
    job: Job
    data: Transactions
    null: Null
    lattice: Lattice
    first: int
    tests: float

    def applied_to(self, rules: pl.DataFrame) -> pl.DataFrame:
        """Only a rule that Fisher's test leaves below 1 is tested again, unless its units must be counted."""
        if self.data.is_uncertain:
            surprises = self._outcomes(self._fisher, rules, np.arange(len(rules)), 0).surprise
            rules = rules.with_columns(
                p_value=np.exp(-surprises), p_adjusted=bonferroni(surprises, self.tests)
            )
        if self.null.kind == INDEPENDENT and self.null.strata is None and self.null.units is None:
            return rules
        adjusted, has_units = rules["p_adjusted"].to_numpy(writable=True), self.null.units is not None
        if len(rows := np.flatnonzero((adjusted < 1) | has_units)):
            found = self._outcomes(self._in_force, rules, rows, np.log(self.tests))
            adjusted[rows] = np.maximum(adjusted[rows], bonferroni(found.surprise, self.tests))
        return rules.with_columns(
            p_adjusted=adjusted, **unit_measures(self.null, found.units if len(rows) else adjusted)
        )

    def _outcomes(self, chance: Chance, rules: pl.DataFrame, rows: Array, floor: float) -> Outcome:
        """The two directions of a rule are tested once."""
        left, right = (rules[side].to_numpy()[rows] for side in (LEFT_SIDE, RIGHT_SIDE))
        keys, own = np.unique(np.minimum(left, right) << 32 | np.maximum(left, right), return_inverse=True)
        sides = np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).ravel()
        offsets, ranks = pick_lists(self.lattice.ranks, self.lattice.starts, sides)
        found = chance.test(
            rule_events(ranks, offsets, np.ones(len(keys), np.int64)), upward=False, floor=floor
        )
        return Outcome(*(field[own] for field in found))

    @cached_property
    def _fisher(self) -> Chance:
        return Chance.of(self.job, self.data, Null(INDEPENDENT), self.first)

    @cached_property
    def _in_force(self) -> Chance:
        return Chance.of(self.job, self.data, self.null, self.first)
