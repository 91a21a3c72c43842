"""The thresholds that a report may be given. They leave findings out, and never let one in."""

from dataclasses import dataclass

import polars as pl

from pannier.analysis.probability import add_probability
from pannier.data.transactions import Transactions
from pannier.mining.distribution import support_distribution
from pannier.model.catalog import Item
from pannier.model.results import APART, ONE_OF_SEVERAL
from pannier.model.thresholds import at_least, at_most, count_threshold, minimum, number
from pannier.plot.style import Row
from pannier.plot.wording import percent


@dataclass(frozen=True)
class Overrides:
    """What the user gave, checked, with counts in transactions."""

    data: Transactions
    count: float | None
    probability: float | None
    confidence: float | None
    join: float | None

    @classmethod
    def checked(
        cls,
        data: Transactions,
        min_support: float | None,
        min_count: float | None,
        min_probability: float | None,
        min_confidence: float | None,
        max_join: float | None,
        max_join_count: float | None,
    ) -> Overrides:
        count = count_threshold(len(data), min_support=min_support, min_count=min_count)
        join = count_threshold(len(data), allow_zero=True, max_join=max_join, max_join_count=max_join_count)
        probability = minimum(data.catalog, None, 1, min_probability).probability
        confidence = None if min_confidence is None else number("min_confidence", min_confidence, 0, 1)
        return cls(data, count or None, probability if data.is_uncertain else None, confidence, join)

    def described(self) -> dict[str, str]:
        """Each that was given, in words."""
        given = {
            "Minimum count": self.count
            and f"{self.count:,.10g} ({percent(self.count / max(len(self.data), 1))})",
            "Minimum confidence": self.confidence and f"{100 * self.confidence:.10g}%",
            "Most meetings of items that stay apart": self.join is not None and f"{self.join:,.10g}",
            "Minimum probability of holding": self.probability and f"{100 * self.probability:.10g}%",
        }
        return {meaning: text for meaning, text in given.items() if text}

    def applied_to(self, findings: list[Row]) -> list[Row]:
        """The findings that pass. On uncertain data each gains `holds`, where it is one rule."""
        rows = [row for row in findings if self._passes(row)]
        if self.data.is_uncertain:
            rows = [row | {"holds": self._holds(row)} for row in rows]
        return [
            row for row in rows if not self.probability or self._sureness(row) >= at_least(self.probability)
        ]

    def _rarest(self, row: Row) -> tuple[Item, float]:
        """The given item or else the rarest, with its count."""
        catalog = self.data.catalog
        rank = int(catalog.ranks_of(row["given"] or row["items"], "items")[0])
        return catalog.names[rank], float(catalog.counts[rank])

    def _passes(self, row: Row) -> bool:
        own, count = self._rarest(row)[1], row["count"]
        if row["kind"] == APART:
            return own >= at_least(self.count or 0) and (self.join is None or count <= at_most(self.join))
        return bool(count >= at_least(max(self.count or 0, (self.confidence or 0) * own)))

    def _holds(self, row: Row) -> float | None:
        """With no threshold of its own, a rule must come at least halfway from chance to what is expected."""
        (item, own), halfway = self._rarest(row), (row["count"] + row["chance_count"]) / 2
        others = [[other] for other in row["items"] if other != item]
        if len(others) > 1 and row["kind"] != ONE_OF_SEVERAL:
            return None
        rule: Row = {"antecedent": [[item]], "alternatives": [others]}
        limits: Row = {
            "min_confidence": min(halfway / own, 1) if self.confidence is None else self.confidence
        }
        if row["kind"] == APART:
            rule = {"antecedent": [[item]], "consequent": others, "join_count": [0]}
            limits = {"max_join_count": halfway if self.join is None else self.join}
        return float(
            add_probability(pl.DataFrame(rule), self.data, min_count=self.count, **limits)[
                "rule_probability"
            ][0]
        )

    def _sureness(self, row: Row) -> float:
        """A family is no one rule, so its rarest item must reach the count."""
        if row["holds"] is not None:
            return float(row["holds"])
        return support_distribution(self.data, self._rarest(row)[0]).at_least(self.count or 1)
