"""Each miner as its definition. A result is a list of dicts, in no order, with itemsets as tuples."""

import math
from fractions import Fraction
from functools import cache
from itertools import combinations

from naive import chance as naive_chance
from naive.database import candidates, subsets, union


def reaches(value, threshold):
    return threshold == 0 or value >= threshold * (1 - 1e-10)


def stays_within(value, threshold):
    return threshold is None or value <= threshold * (1 + 1e-10)


def likely_enough(probability, min_probability):
    return (
        probability == 1
        if min_probability == 1
        else probability > 0 and reaches(probability, min_probability)
    )


def threshold_of(db, fraction, count, default=None):
    if fraction is None and count is None:
        return default
    value = count if fraction is None else fraction * db.size
    return round(value) if abs(value - round(value)) <= 1e-12 * value else value


class Minimum:
    """Says whether trials with given chances are frequent."""

    def __init__(self, db, min_support, min_count, min_probability=None):
        self.db, self.min_probability = db, min_probability
        self.count = threshold_of(db, min_support, min_count, 0)
        self.is_frequent = cache(lambda itemset: self.is_met_by(db.chances(itemset)))

    def probability(self, chances):
        return self.db.at_least(chances, math.ceil(self.count))

    def is_met_by(self, chances):
        if self.min_probability is not None:
            return likely_enough(self.probability(chances), self.min_probability)
        count = self.db.total(chances)
        return count > 0 and reaches(count, self.count)

    def columns(self, chances, name="probability"):
        return {} if self.min_probability is None else {name: self.probability(chances)}


def counted(db, count):
    return {"count": count, "support": count / db.size}


def frequent_itemsets(
    db,
    *,
    min_support=None,
    min_count=None,
    min_probability=None,
    min_size=1,
    max_size=None,
    kind="all",
    containing=(),
):
    minimum = Minimum(db, min_support, min_count, min_probability)
    frequent = db.satisfying(minimum.is_frequent)
    outdone = {
        smaller
        for larger in (frequent if kind != "all" else ())
        for smaller in subsets(larger, 1, len(larger) - 1)
        if kind == "maximal" or (db.chances(smaller) == db.chances(larger)).all()
    }
    rows = []
    for itemset in frequent:
        if itemset in outdone or not min_size <= len(itemset) <= (max_size or math.inf):
            continue
        if set(containing) <= set(itemset):
            chances = db.chances(itemset)
            spread = {"count_sd": math.sqrt((chances * (1 - chances)).sum())} if db.is_uncertain else {}
            rows.append(
                {"itemset": itemset} | counted(db, db.count(itemset)) | spread | minimum.columns(chances)
            )
    return rows


def negative_border(db, *, min_support=None, min_count=None):
    frequent = set(db.satisfying(Minimum(db, min_support, min_count).is_frequent))
    supported = [(item,) for item in db.items]
    for size in {len(itemset) for itemset in frequent}:
        supported += candidates([itemset for itemset in frequent if len(itemset) == size])
    return [{"itemset": each} | counted(db, db.count(each)) for each in supported if each not in frequent]


def association_rules(
    db,
    *,
    min_support=None,
    min_count=None,
    min_probability=None,
    min_confidence=0.5,
    min_lift=0,
    max_size=None,
    max_consequent_size=None,
    antecedent=None,
    consequent=None,
    prune_redundant=False,
):
    minimum = Minimum(db, min_support, min_count, min_probability)

    def confidence_of(left, right):
        return db.count(union(left, right)) / db.count(left)

    rows = []
    for itemset in db.satisfying(minimum.is_frequent, largest=max_size):
        for right in subsets(set(itemset) & set(consequent or itemset), 1, max_consequent_size):
            left = tuple(item for item in itemset if item not in right)
            if not left or not set(left) <= set(antecedent or left):
                continue
            confidence = confidence_of(left, right)
            lift = confidence * db.size / db.count(right)
            if not (reaches(confidence, min_confidence) and reaches(lift, min_lift)):
                continue
            shorter = subsets(left, 1, len(left) - 1)
            if prune_redundant and any(reaches(confidence_of(each, right), confidence) for each in shorter):
                continue
            rows.append(
                {"antecedent": left, "consequent": right}
                | counted(db, db.count(itemset))
                | {"confidence": confidence, "lift": lift}
                | {
                    "antecedent_support": db.count(left) / db.size,
                    "consequent_support": db.count(right) / db.size,
                }
                | minimum.columns(db.chances(itemset))
            )
    return rows


def disjunctive_rules(
    db,
    *,
    min_support=None,
    min_count=None,
    min_probability=None,
    min_alternative_support=None,
    min_alternative_count=None,
    min_confidence=0.5,
    min_gain=0.1,
    min_alternatives=2,
    max_alternatives=3,
    max_antecedent_size=1,
    max_alternative_size=1,
    minimal=False,
    antecedent=None,
    consequent=None,
):
    minimum = Minimum(db, min_support, min_count, min_probability)
    alternative_count = threshold_of(db, min_alternative_support, min_alternative_count, minimum.count / 10)

    def chances_of(left, alternatives):
        return db.chances(left) * db.chances_of_any(alternatives)

    @cache
    def confidence_of(left, alternatives):
        return db.total(chances_of(left, alternatives)) / db.count(left) if alternatives else 0

    def holds(left, alternatives):
        is_confident = reaches(confidence_of(left, alternatives), min_confidence)
        return is_confident and minimum.is_met_by(chances_of(left, alternatives))

    def choices_for(left):
        possible = db.satisfying(
            lambda right: reaches(db.count(union(left, right)), alternative_count),
            set(consequent or db.items) - set(left),
            max_alternative_size,
        )
        for choice in subsets(possible, min_alternatives, max_alternatives):
            if len(union(*choice)) == sum(map(len, choice)):
                yield choice

    rows = []
    for left in db.satisfying(minimum.is_frequent, antecedent, max_antecedent_size):
        for choice in choices_for(left):
            if not holds(left, choice):
                continue
            fewer = list(combinations(choice, len(choice) - 1))
            confidence = confidence_of(left, choice)
            gain = confidence - max(confidence_of(left, each) for each in fewer)
            if not reaches(gain, min_gain) or (minimal and any(each and holds(left, each) for each in fewer)):
                continue
            lift = confidence * db.size / db.total(db.chances_of_any(choice))
            rows.append(
                {"antecedent": left, "alternatives": choice}
                | counted(db, db.total(chances_of(left, choice)))
                | {"confidence": confidence, "lift": lift, "gain": gain}
                | minimum.columns(chances_of(left, choice))
            )
    return rows


def drmud(db, *, minsup1, minsup2, k):
    rows = []
    for left in subsets(db.items, 1, 1):
        pairs = {(item,): db.count(union(left, [item])) for item in db.items if (item,) != left}
        partners = [item for item in pairs if reaches(pairs[item], minsup1 * db.size)]
        for choice in combinations(partners, k - 1):
            summed = sum(pairs[item] for item in choice)
            if reaches(summed, minsup2 * db.size):
                count = db.total(db.chances(left) * db.chances_of_any(choice))
                rows.append(
                    {"antecedent": left, "alternatives": choice, "summed_count": summed}
                    | counted(db, count)
                    | {"confidence": count / db.count(left)}
                )
    return rows


@cache
def fisher(size, left, right, join):
    """The chance of at most `join` meetings, if the two sides were dealt out independently."""
    ways = sum(math.comb(left, met) * math.comb(size - left, right - met) for met in range(join + 1))
    return Fraction(ways, math.comb(size, right))


def dissociation_rules(
    db,
    *,
    min_support=None,
    min_count=None,
    max_join=None,
    max_join_count=None,
    min_probability=None,
    min_confidence=0,
    minimal=True,
    max_side_size=None,
    max_lift=1,
    max_p=None,
    chance="matched",
):
    minimum = Minimum(db, min_support, min_count, min_probability)
    join_limit = threshold_of(db, max_join, max_join_count)
    frequent = db.satisfying(minimum.is_frequent, largest=max_side_size)

    baskets = [[item for item in basket if basket[item]] for basket in db.baskets]

    def join_probability(itemset):
        return 1 - db.at_least(db.chances(itemset), math.floor(join_limit) + 1)

    @cache
    def is_rare(itemset):
        if min_probability is None:
            return stays_within(db.count(itemset), join_limit)
        return likely_enough(join_probability(itemset), min_probability)

    valid = {
        (left, right)
        for left in frequent
        for right in frequent
        if set(left).isdisjoint(right) and not db.share_a_column(left, right) and is_rare(union(left, right))
    }
    rows = []
    for left, right in valid:
        within = ((x, y) for x in subsets(left) for y in subsets(right) if (x, y) != (left, right))
        if minimal and not valid.isdisjoint(within):
            continue
        counts, join = (db.count(left), db.count(right)), db.count(union(left, right))
        expected = counts[0] * counts[1] / db.size
        row = {"antecedent": left, "consequent": right} | counted(db, min(counts))
        row |= {"join_count": join, "join_support": join / db.size, "chance_count": expected}
        row |= {"confidence": 1 - join / counts[0], "lift": join / expected}
        if not db.is_uncertain:
            p_value = fisher(db.size, *map(int, sorted(counts)), int(join))
            tests, in_force = math.comb(len(frequent), 2), p_value
            if (
                p_value * tests < 1
                and (own := naive_chance.in_force(chance, baskets)) != "independent"
                and not db.records
            ):
                in_force = max(
                    p_value, naive_chance.outcome(baskets, [([left], [right])], own, upward=False)[2]
                )
            row |= {"p_value": p_value, "p_adjusted": min(1, in_force * tests)}
        if min_probability is not None:
            row |= minimum.columns(db.chances(left), "antecedent_probability")
            row |= minimum.columns(db.chances(right), "consequent_probability")
            row["join_probability"] = join_probability(union(left, right))
        is_significant = max_p is None or stays_within(row["p_adjusted"], max_p)
        if (
            reaches(row["confidence"], min_confidence)
            and stays_within(row["lift"], max_lift)
            and is_significant
        ):
            rows.append(row)
    return rows
