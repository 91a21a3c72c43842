"""Rules as a graph in three columns: antecedents, rules, and what they lead to.

Every name has a line of its own, so that labels cannot overlap however the rules share items.
"""

from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean

import altair as alt
import polars as pl

from pannier.model.errors import InputError
from pannier.model.text import require_frame
from pannier.plot import style
from pannier.plot.bars import checked_top
from pannier.plot.wording import Rule, amount, part_of, percent, rules_of

_CROSS = "M-1,-.6L-.6,-1L0,-.4L.6,-1L1,-.6L.4,0L1,.6L.6,1L0,.4L-.6,1L-1,.6L-.4,0Z"
_LOOKS = {  # colour, shape, dashes
    "and": (style.TOGETHER, "circle", [1, 0]),
    "or": (style.SEVERAL, "diamond", [6, 3]),
    "apart": (style.APART, _CROSS, [2, 3]),
}
_LABELS = 0.38  # of the width, on either side
_SWEEPS = 8
_ROWS_FOR_A_RULE = 20  # how far to look for rules that are not rearrangements of better ones


def rule_graph(*results: pl.DataFrame, top: int = 12) -> style.Chart:
    """The first rules of one or more results: association, disjunctive, dissociation or exclusive pairs.

    Of the rules that join the same items in the same way only the first is drawn.

    >>> import pannier
    >>> baskets = [["tea", "milk"], ["tea", "milk"], ["jam"], ["jam"]]
    >>> together = pannier.association_rules(baskets, min_count=2)
    >>> apart = pannier.dissociation_rules(baskets, min_count=2, max_join=0)
    >>> rule_graph(together, apart).title.subtitle
    ['The first 3 of 6 rules', 'that each join different items']
    """
    top = checked_top(top)
    if not results:
        raise InputError("Give at least one result to draw")
    for result in results:
        require_frame(result)
    in_turns = zip_longest(*(rules_of(result[: top * _ROWS_FOR_A_RULE]) for result in results))
    candidates = [rule for turn in in_turns for rule in turn if rule]
    distinct: dict[tuple[str, frozenset[str]], Rule] = {}
    for rule in candidates:
        distinct.setdefault((rule.relation, frozenset(rule.left + rule.right)), rule)
    rules = list(distinct.values())[:top]
    if not rules:
        return style.nothing("Rules", "There are no rules.")
    subtitle = [part_of(len(rules), sum(map(len, results)), "rule")]
    if rules != candidates[: len(rules)] or len(rules) < min(top, len(candidates)):
        subtitle.append("that each join different items")
    rules, lefts, rights = _untangled(rules)
    sides = (len(names) * (style.height_of(map(style.wrapped, names)) + 2) for names in (lefts, rights))
    height = max((style.ROW_HEIGHT + 2) * len(rules), *sides)
    return style.finished(_layers(rules), _rows(rules, lefts, rights), "Rules", subtitle, height)


def _untangled(rules: list[Rule]) -> tuple[list[Rule], dict[str, float], dict[str, float]]:
    """Order each column by the mean height of its neighbours, which undoes most crossings."""
    rules = _grouped(rules)
    for _ in range(_SWEEPS):
        lefts, rights = _heights([rule.left for rule in rules]), _heights([rule.right for rule in rules])
        pulls = [fmean([*map(lefts.__getitem__, r.left), *map(rights.__getitem__, r.right)]) for r in rules]
        rules = _grouped([rules[number] for number in sorted(range(len(rules)), key=pulls.__getitem__)])
    return rules, _heights([rule.left for rule in rules]), _heights([rule.right for rule in rules])


def _grouped(rules: list[Rule]) -> list[Rule]:
    """The rules that shared items connect side by side, and otherwise in the same order."""
    groups: list[tuple[list[int], set[str]]] = []
    for number, rule in enumerate(rules):
        numbers, names = [number], {*rule.left, *rule.right}
        for touched in [group for group in groups if group[1] & names]:
            groups.remove(touched)
            numbers, names = numbers + touched[0], names | touched[1]
        groups.append((sorted(numbers), names))
    return [rules[number] for numbers in sorted(group[0] for group in groups) for number in numbers]


def _heights(sides: Sequence[list[str]]) -> dict[str, float]:
    """Evenly spaced heights for the names on one side, each near its rules."""
    rules_by_name: dict[str, list[int]] = {}
    for number, side in enumerate(sides):
        for name in side:
            rules_by_name.setdefault(name, []).append(number)
    names = sorted(rules_by_name, key=lambda name: fmean(rules_by_name[name]))
    return {name: (position + 0.5) / len(names) for position, name in enumerate(names)}


def _rows(rules: list[Rule], lefts: dict[str, float], rights: dict[str, float]) -> list[style.Row]:
    rows: list[style.Row] = []
    for x, heights in ((-1, lefts), (1, rights)):
        rows += [
            {"part": "item", "x": x, "y": y, "item": name, "lines": style.wrapped(name)}
            for name, y in heights.items()
        ]
    for number, rule in enumerate(rules):
        y, figures = (number + 0.5) / len(rules), rule.figures
        measures = [f"confidence {percent(figures['confidence'])}"] if "confidence" in figures else []
        measures += [f"lift {amount(figures['lift'])}"] if "lift" in figures else []
        described = {"rule": rule.text, "measures": ", ".join(measures)}
        rows.append({"part": "rule", "x": 0, "y": y, "relation": rule.relation, **described})
        for x, ends in ((-1, [lefts[n] for n in rule.left]), (1, [rights[n] for n in rule.right])):
            for end in ends:
                edge = {"part": "edge", "edge": len(rows), "colour": rule.relation}
                # The items of an antecedent are always all needed, so only the right side is dashed.
                edge["dashes"] = "and" if x < 0 and rule.relation == "or" else rule.relation
                bends = ((0, y), (0.25 * x, y), (0.75 * x, end), (x, end))
                rows += [edge | {"x": across, "y": down} for across, down in bends]
    return rows


def _layers(rules: list[Rule]) -> list[alt.Chart]:
    present = [relation for relation in _LOOKS if any(rule.relation == relation for rule in rules)]
    colours, shapes, _ = zip(*(_LOOKS[relation] for relation in present), strict=True)
    # Vega-Lite merges the legends of equal domains, and a hidden one would win: hence the extra "".
    dashes = {"domain": [*_LOOKS, ""], "range": [look[2] for look in _LOOKS.values()]}
    span = [{"expr": f"{_LABELS} * width"}, {"expr": f"{1 - _LABELS} * width"}]
    base = style.layer().encode(
        alt.X("x:Q", axis=None, scale={"domain": [-1, 1], "range": span}),
        alt.Y("y:Q", axis=None, scale={"domain": [1, 0]}),
    )
    legend = {
        "title": None,
        "symbolOpacity": 1,
        "columns": 2,
        "labelExpr": "{and: 'and: all of these', or: 'or: any of these', apart: 'apart'}[datum.value]",
    }
    colour = alt.Color("relation:N", scale={"domain": present, "range": list(colours)}, legend=legend)
    items = base.transform_filter("datum.part == 'item'").encode(tooltip=style.tooltips("item"))
    names = items.mark_text(
        align={"expr": "datum.x < 0 ? 'right' : 'left'"},
        dx={"expr": "8 * datum.x"},
        dy={"expr": f"{-style.LINE_HEIGHT / 2} * (length(split(datum.lines, '\\n')) - 1)"},
        lineBreak="\n",
        lineHeight=style.LINE_HEIGHT,
        fontSize=11,
        color=style.INK,
        aria=False,
    )
    edges = base.transform_filter("datum.part == 'edge'").encode(
        alt.Stroke("colour:N", scale={"domain": [*present, ""], "range": list(colours)}, legend=None),
        alt.StrokeDash("dashes:N", scale=dashes, legend=None),
        detail="edge:N",
    )
    junctions = base.transform_filter("datum.part == 'rule'").encode(
        colour,
        alt.Shape("relation:N", scale={"domain": present, "range": list(shapes)}, legend=legend),
        description="rule:N",
        tooltip=style.tooltips("rule", "measures"),
    )
    return [
        edges.mark_line(interpolate="basis", strokeWidth=1.5, opacity=0.6, aria=False),
        items.mark_circle(size=28, color=style.MUTED, opacity=1, aria=False),
        names.encode(text="lines:N"),
        junctions.mark_point(filled=True, size=130, opacity=1),
    ]
