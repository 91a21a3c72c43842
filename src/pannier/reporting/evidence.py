"""How to tell a rule from luck.

The evidence for a rule is n · KL(confidence ‖ base), for the n transactions that hold its antecedent. By
Chernoff's bound, luck strays that far from the base rate with probability at most exp(-evidence). Expected
counts vary less than observed ones, so on uncertain data this errs towards caution.
"""

import math

import polars as pl

LEVEL = 0.05
FEW_TRANSACTIONS = 100
"""With fewer than this hardly anything is significant, so patterns are shown untested."""
PROVEN = pl.col("is_proven")

_MOST_LEADS = 10
_ROUNDING = 1e-9


def evidence(trials: pl.Expr, rate: pl.Expr, base: pl.Expr) -> pl.Expr:
    """Positive if `rate` lies above `base`, and negative if below.

    >>> round(pl.select(evidence(pl.lit(10), pl.lit(1.0), pl.lit(0.5))).item(), 2)  # ten heads: 10 ln 2
    6.93
    """

    def term(seen: pl.Expr, expected: pl.Expr) -> pl.Expr:
        return pl.when(seen > 0).then(seen * (seen / expected.clip(_ROUNDING)).log()).otherwise(0)

    divergence = (term(rate, base) + term(1 - rate, 1 - base)).clip(0)
    return (
        pl.when((rate - base).abs() > _ROUNDING).then((rate - base).sign() * trials * divergence).otherwise(0)
    )


def enough_evidence(transactions: int, tests: int) -> float:
    """What it takes to be significant after Bonferroni's correction."""
    return math.log(max(tests, 1) / LEVEL) if transactions >= FEW_TRANSACTIONS else _ROUNDING


def proven_or_leads(patterns: pl.DataFrame) -> pl.DataFrame:
    """The significant patterns, or if there are none the first few, as leads to check on other data."""
    proven = patterns.filter(PROVEN)
    return proven if len(proven) else patterns.head(_MOST_LEADS)
