"""Where a command's data comes from, and where its result goes."""

import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
lazy import polars as pl
lazy from distributed import Client

import pannier
from pannier.cli.options import CHOOSING, READING
from pannier.cli.waiting import interruptibly, killed_by_ctrl_c
from pannier.cli.wording import say
from pannier.model.errors import InputError
lazy from pannier.cli.table import show_findings, show_table
lazy from pannier.cluster import connect, local_cluster
lazy from pannier.io.atomic import replacing
lazy from pannier.io.results.files import SUFFIXES, check_output, write, write_csv
lazy from pannier.model.text import counted

STANDARD_STREAM = "-"
CHART_SUFFIXES = (".png", ".svg", ".html")


@dataclass(frozen=True)
class Source:
    """FILE, and the options that say how to read it."""

    path: str
    reading: dict[str, Any]

    @classmethod
    def taken_from(cls, settings: dict[str, Any]) -> Source:
        """Remove FILE and its options from a command's settings."""
        reading = {option.name: settings.pop(option.name) for option in READING + CHOOSING if option.name}
        for switch in [name for name in reading if name.startswith("no_")]:
            keyword = switch.removeprefix("no_")
            if reading.pop(switch):
                if reading[keyword] is not None:
                    raise InputError(f"Give --{keyword} or --no-{keyword}, not both")
                reading[keyword] = False
        reading |= {switch: reading[switch] or None for switch in ("keep_empty", "ignore_case")}
        if reading["scheduler"] is not None and reading["workers"] is not None:
            raise InputError("Give --scheduler or --workers, not both")
        # Records have their columns anyway, and cut numbers into intervals that make better groups.
        by = None if reading["layout"] == "records" else settings.get("by")
        named = [settings.get("unit"), by, *settings.get("strata", ())]
        reading["keep"] += tuple(name for name in named if name and not _is_made(name, reading["keep"]))
        return cls(settings.pop("file"), given(reading))

    @property
    def paths(self) -> list[str]:
        """Every file that is read."""
        return [self.path, *(self.reading[name] for name in self.reading if name.endswith("_table"))]

    def load(self, *, remark: str | None = "") -> pannier.Transactions:
        """Read the data, and say how in one line that ends in `remark`. With None, say nothing."""
        reading = dict(self.reading)
        client = _client(reading.pop("scheduler", None), reading.pop("workers", None))
        data = interruptibly(lambda: pannier.read(self.path, client=client, **reading))
        if remark is not None:
            say("; ".join(filter(None, [data.summary().line(), remark])))
        return data


def _is_made(name: str, keep: tuple[str, ...]) -> bool:
    """Whether --keep has SQL of this name, which is then no column of the file."""
    return any(
        re.search(rf"""\sAS\s+["`]?{re.escape(name)}["`]?\s*$""", entry, re.IGNORECASE) for entry in keep
    )


def _client(scheduler: str | None, workers: int | None) -> Client | None:
    """The client of the cluster that was asked for, which is closed when the command ends."""
    if scheduler is None and workers is None:
        return None

    cluster = local_cluster(workers) if workers is not None else connect(str(scheduler))
    return click.get_current_context().with_resource(cluster)


def given(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings that have a value."""
    return {keyword: value for keyword, value in settings.items() if value is not None and value != ()}


def typed_like(data: pannier.Transactions, items: tuple[str, ...]) -> list[str | int] | None:
    """Items from the command line, where all is text, as integers if that is what the data has."""
    is_numbered = data.catalog.labels.dtype.is_integer()
    return [
        int(item) if is_numbered and item.removeprefix("-").isdecimal() else item for item in items
    ] or None


def check_target(path: str | None, *inputs: str, suffixes: tuple[str, ...] | None = None) -> None:
    """Refuse a path that cannot be written, before any work is done. By default it is for a table."""

    if path is not None and (suffixes or path != STANDARD_STREAM):
        check_output(path, inputs, suffixes or SUFFIXES)


def goes_to_terminal(output: str | None) -> bool:
    """Whether a person will read the result here and now."""
    return output is None and sys.stdout.isatty()


def deliver(result: pl.DataFrame, output: str | None, noun: str) -> None:
    """Write a result to the file, the terminal or the pipe. `noun` says what one row is."""

    total = counted(len(result), noun)
    if goes_to_terminal(output):
        if "finding" in result.columns:
            show_findings(result)
        elif len(result):
            show_table(result, total)
    elif output is None or output == STANDARD_STREAM:
        write_csv(result, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        write(result, output)
        say(f"Wrote {total} to {output}")


def deliver_drawing(draw: Callable[[Path], None], path: str, noun: str) -> None:
    """Have `draw` write a chart or a page. It works on a copy elsewhere, which Ctrl-C may abandon."""

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        draft = Path(folder, Path(path).name)
        draw(draft)
        with replacing(path) as temporary:
            shutil.copyfile(draft, temporary)
    say(f"Wrote {noun} to {path}")


def deliver_chart(make: Callable[[], Any], path: str | None) -> None:
    """Save the chart that `make` returns, if one is asked for."""

    def draw(draft: Path) -> None:
        chart = interruptibly(make)
        with killed_by_ctrl_c():
            pannier.plot.save(chart, draft)

    if path is not None:
        deliver_drawing(draw, path, "a chart")
