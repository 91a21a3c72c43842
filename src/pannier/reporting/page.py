"""Write the report."""

from pannier.data.transactions import Data, as_transactions
from pannier.io.atomic import PathLike, as_path, check_writable, replacing, shown
from pannier.model.errors import InputError
from pannier.plot.pages import render
from pannier.reporting import notes
from pannier.reporting.charts import chart_specs
from pannier.reporting.evidence import FEW_TRANSACTIONS
from pannier.reporting.findings import find
from pannier.reporting.settings import Overrides, Running
from pannier.reporting.tables import apart_table, itemset_table, rule_table


def report(
    data: Data,
    path: PathLike,
    *,
    min_support: float | None = None,
    min_count: float | None = None,
    min_probability: float | None = None,
    min_confidence: float | None = None,
    max_join: float | None = None,
    max_join_count: float | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> None:
    """Write one offline HTML page on what goes together, with one of several things, and apart.

    Thresholds that are not given are chosen to yield a readable number of patterns, and the page shows them.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "report.html")
    ...     report([["tea", "milk"], ["tea", "milk"], ["jam"], ["jam"]], path)
    ...     "never meet" in path.read_text(encoding="utf-8")
    True
    """
    if as_path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"Cannot write {shown(path)}: a report's name must end in .html")
    check_writable(path)
    data, running = as_transactions(data), Running(threads=threads, progress=progress)
    given = Overrides.checked(
        data.catalog, min_support, min_count, min_probability, min_confidence, max_join, max_join_count
    )
    found, summary = find(data, given, running), data.summary()
    itemsets = itemset_table(found.itemsets, data, found.count)
    page = render(
        "pannier.reporting",
        "report.html",
        title=notes.title_of(summary),
        facts=notes.facts_of(data, summary),
        reading=notes.reading_of(summary),
        thresholds=notes.thresholds_of(found, given, len(data)),
        is_uncertain=data.is_uncertain,
        is_tested=len(data) >= FEW_TRANSACTIONS,
        is_records=data.catalog.columns is not None,
        itemsets=itemsets,
        together=rule_table(found.together),
        several=rule_table(found.several),
        apart=apart_table(found.apart.pairs),
        charts=chart_specs(data, found, itemsets, running),
        histograms=[line.histogram._asdict() for line in itemsets.lines if line.histogram],
    )
    with replacing(path) as temporary:
        temporary.write_bytes(page.encode())
