"""Write the report."""

import math
from itertools import chain
from typing import Any

import polars as pl

from pannier import plot
from pannier.analysis.explaining import why_nothing
from pannier.chance.null import ChanceName, Null
from pannier.data.transactions import Data, as_transactions
from pannier.execution.job import Job
from pannier.findings.compare import compare
from pannier.findings.discover import Discovery, discover
from pannier.ingest.table import Column, Columns
from pannier.io.atomic import PathLike, as_path, check_writable, replacing, shown
from pannier.model.errors import InputError
from pannier.model.mentions import for_command
from pannier.model.results import APART, ONE_OF_SEVERAL, TOGETHER
from pannier.plot.bars import item_counts
from pannier.plot.pages import render
from pannier.plot.pairs import heatmap_of
from pannier.plot.style import Row
from pannier.plot.wording import name_of
from pannier.reporting import notes
from pannier.reporting.explorer import explorer_of
from pannier.reporting.overrides import Overrides
from pannier.reporting.tables import comparison_table, finding_table

_SECTIONS = {"together": TOGETHER, "several": ONE_OF_SEVERAL, "apart": APART}
_LEVEL, _ROWS, _ROWS_TO_FILTER, _CHARTED, _ITEMS = 0.05, 20, 100, 6, 12


def report(
    data: Data,
    path: PathLike,
    *,
    chance: ChanceName = "matched",
    strata: Columns | None = None,
    unit: Columns | None = None,
    by: Column | None = None,
    min_support: float | None = None,
    min_count: float | None = None,
    min_probability: float | None = None,
    min_confidence: float | None = None,
    max_join: float | None = None,
    max_join_count: float | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> None:
    """Write what `discover` finds as one offline HTML page, on which any item can be looked up.

    `by` adds what `compare` finds. No threshold is needed, and one that is given leaves findings out.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "report.html")
    ...     report(20 * [["tea", "milk"], ["jam"]], path)
    ...     "never meet" in path.read_text(encoding="utf-8")
    True
    """
    if as_path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {shown(path)}: a report's name must end in .html")
    check_writable(path)
    summary, data = (data := as_transactions(data)).summary(), data.collect()
    given = Overrides.checked(
        data, min_support, min_count, min_probability, min_confidence, max_join, max_join_count
    )
    null = Null.checked(data, chance, strata, unit)
    options: dict[str, Any] = {
        "chance": chance,
        "strata": strata,
        "unit": unit,
        "threads": threads,
        "progress": progress,
    }
    differences = None if by is None else compare(data, by, **options)
    with Job(threads, progress) as job:
        top = _ROWS_TO_FILTER if given.described() else _ROWS
        discovery = Discovery.of(job, data, null, _LEVEL, top)
        findings = discovery.findings(top)
        passing = given.applied_to(findings.to_dicts())
        rows = {
            name: [row for row in passing if row["kind"] == kind][:_ROWS] for name, kind in _SECTIONS.items()
        }
        charts, explorer = _charts(discovery, rows, differences), explorer_of(discovery)
    page = render(
        "pannier.reporting",
        "report.html",
        title=notes.title_of(summary),
        facts=notes.facts_of(data, summary),
        reading=notes.reading_of(summary),
        examined=(examined := len(data.catalog) - discovery.chance.tester.bands.first),
        items=len(data.catalog),
        pairs=math.comb(examined, 2),
        chance=notes.chance_of(null, strata, unit),
        thresholds=given.described(),
        why_nothing=None
        if len(findings)
        else for_command(why_nothing(discover, data, **options), ["--chance", "--strata", "--unit"]),
        is_uncertain=data.is_uncertain,
        tables={name: finding_table(kind, rows[name]) for name, kind in _SECTIONS.items()},
        by=None if by is None else name_of(by),
        comparison=None
        if by is None or differences is None
        else comparison_table(differences.to_dicts(), name_of(by)),
        charts=charts,
        explorer=explorer,
    )
    with replacing(path) as temporary:
        temporary.write_bytes(page.encode())


def _charts(
    discovery: Discovery, rows: dict[str, list[Row]], differences: pl.DataFrame | None
) -> dict[str, Any]:
    """Vega-Lite by name. A chart with nothing to show is left out."""
    data = discovery.chance.data
    charts = {name: plot.against_chance(pl.DataFrame(own), top=_CHARTED) for name, own in rows.items() if own}
    if len(data.catalog):
        charts["items"] = plot.item_frequencies(data, top=8)
    if any(rows.values()):
        named = chain.from_iterable(row["items"][:3] for row in [*rows["apart"][:3], *rows["together"][:3]])
        examined = item_counts(data.catalog, len(data.catalog) - discovery.chance.tester.bands.first)
        items = list(dict.fromkeys([*named, *examined]))[:_ITEMS]
        charts["pairs"] = heatmap_of(
            discovery.chance, items, discovery.tests, "Items of the first findings, and common ones"
        )
    if differences is not None and len(differences):
        charts["compare"] = plot.group_shares(differences, top=12)
    # The tests check these against Vega-Lite's schema, so each report need not.
    return {name: chart.to_dict(validate=False) for name, chart in charts.items()}
