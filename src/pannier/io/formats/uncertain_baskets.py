"""Baskets that carry probabilities, as SPMF, PAMI and the DRMUD paper write them."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from pannier.ingest.baskets import by_entry, draft_lists
from pannier.ingest.draft import Draft
from pannier.ingest.probabilities import numbers
from pannier.ingest.unclear import Unclear
from pannier.io.infer.names import is_number
from pannier.io.options import Options
from pannier.io.text.cells import draft_in_blocks
from pannier.io.text.dialect import find_separator, head_lines, whole_lines
from pannier.io.text.grid import Grid
from pannier.io.text.quoting import unquoted
from pannier.model.arrays import offsets_of
from pannier.model.errors import InputError, LimitExceeded
from pannier.model.text import quoted

_CHANCE = r"(?:[-+]?(?:[0-9]*[.,][0-9]+|[0-9](?:[.,][0-9]*)?[eE]-?[0-9]+|[01]\.?)|[0-9.,]+ ?%)"
_BRACKETED = re.compile(rf"\(\s*{_CHANCE}\s*\)")
_DECIMAL_COMMA = re.compile(r"(\(\s*[0-9]*),(?=[0-9]+\s*%?\s*\))")
_NEXT_ENTRY = re.compile(rf"\(\s*{_CHANCE}\s*\)\s*[^\s(,;|]")


def draft_uncertain(text: bytes, lines_before: int, unit: str, options: Options) -> Draft | None:
    """The baskets of a text in one of these syntaxes, or None if it is in none."""
    lines = [line for line in head_lines(text) if not line.startswith("# ")]

    def grid(separator: str, *, quotes: bool = True) -> Grid:
        rows = Grid.of(text, separator, lines_before, unit, quotes)
        return rows.without(rows.blank_rows())

    if separator := _colon_separator(lines, options):
        timed = all(_has_time(line, separator) for line in lines)
        draft = _read(
            grid("\n", quotes=False), partial(_colon_lists, separator=separator, timed=timed), options
        )
        draft = draft.described("left out the timestamps") if timed else draft
        return draft.described("probabilities follow a colon", separator=separator)
    separator = _bracket_separator(text, lines, options)
    if separator is None:
        return None
    if separator == " ":
        spaced = 2 * sum(" (" in line for line in lines) > len(lines)
        draft = _read(grid(")", quotes=False), partial(_bracket_lists, names_have_spaces=spaced), options)
    else:
        draft = _read(grid(separator), _bracket_lists, options)
    return draft.described("probabilities stand in brackets", separator=separator)


def _read(grid: Grid, read_block: Callable[[Grid], Draft], options: Options) -> Draft:
    try:
        return draft_in_blocks(grid, read_block)
    except InputError as error:
        if options.certain or isinstance(error, LimitExceeded):
            raise
        raise Unclear(error.wording, {"probability": False}) from None


def _bracket_separator(text: bytes, lines: list[str], options: Options) -> str | None:
    """What parts the entries, if they are written `item(0.5)`."""
    if not any(map(_BRACKETED.search, lines)) and not re.search(rb'\.[0-9]+\)"', text[:4096]):
        return None
    lines = [_DECIMAL_COMMA.sub(r"\1.", line) for line in lines]
    separator = options.separator or find_separator("\n".join([*lines, ""]).encode())
    if separator == " ":
        if options.certain and not any(map(_NEXT_ENTRY.search, lines)):
            return None
        chances = sum(len(_BRACKETED.findall(line)) for line in lines)
        entries = sum(line.count(")") + (not line.rstrip().endswith(")")) for line in lines)
        return separator if chances and 2 * chances >= entries else None
    cells = [cell for row in Grid.of(whole_lines(text, 1 << 16), separator).sample() for cell in row if cell]
    if separator == "," and not options.certain and any(map(_DECIMAL_COMMA.search, head_lines(text))):
        raise Unclear(
            "Commas both part the cells and stand in numbers such as (0,5).", {"probability": False}
        )
    chances = sum(bool(_BRACKETED.fullmatch(cell, max(cell.rfind("("), 0))) for cell in cells)
    all_bracketed = all(cell.endswith(")") for cell in cells)
    fits = chances and chances >= len(cells) * (0.5 if all_bracketed else 0.9)
    return separator if fits and not options.certain else None


def _bracket_lists(rows: Grid, *, names_have_spaces: bool = True) -> Draft:
    offsets, cells = rows.raw_cells()
    locate = by_entry(offsets, rows.locate)
    if rows.separator == ")":  # every cell but the last of its line ended with a bracket
        cells = cells.str.strip_chars()
        is_closed = pl.Series(np.ones(len(cells), np.bool_)).scatter(offsets[1:] - 1, False)
    else:
        cells = unquoted(cells)
        is_closed, cells = cells.str.ends_with(")"), cells.str.strip_suffix(")")
    names, values = cells.str.splitn("(", 2).struct.unnest()
    if values.str.contains("(", literal=True).any():
        names, values = cells.str.extract_groups(r"(?s)^(.*)\((.*)$").struct.unnest()
    names = unquoted(names)
    is_entry = is_closed & values.is_not_null() & (names != "")
    if rows.separator == ")":  # `a(0.5) b c(0.3)` lacks a probability, and has no item "b c"
        gap = r"^[0-9]+\s+[0-9]+$" if names_have_spaces else r"\s"
        is_entry &= ~names.str.contains(gap) | cells.str.starts_with('"')
    if len(bad := (~is_entry.fill_null(False) & (is_closed | (cells != ""))).arg_true()):
        entry = cells[bad[0]] + ")" * is_closed[bad[0]]
        raise InputError(
            f"Expected one item with its probability in brackets in {locate(bad[0])}, not {quoted(entry)}."
        )
    return draft_lists(offsets, names.set(~is_closed, None), values, rows.locate)


def _colon_separator(lines: list[str], options: Options) -> str | None:
    """What parts the items, if lines are `items:probabilities` or `items:total:probabilities`."""
    parted = [line.strip().split(":") for line in lines if ":" in line]
    if (
        2 * len(parted) <= len(lines)
        or ":" not in lines[0]
        or re.search(r"[0-9]:[0-5][0-9](?![0-9.,%])", lines[0])
    ):  # a time
        return None
    separator = options.separator or ("\t" if any("\t" in line.strip() for line in lines) else " ")
    is_alone = not options.certain and not any(re.search("[,;|]", line) for line in lines)
    fitting = evidence = 0  # a line like `t:1` or `v:0.5` alone may well be a name
    for parts in parted:
        values = parts[-1].replace(separator, " ").split()
        is_paired = _size(parts[0], separator) == len(values) or _has_time(":".join(parts), separator)
        if (
            is_paired
            and all(is_number(total.strip()) for total in parts[1:-1])
            and any(re.fullmatch(_CHANCE, value) for value in values)
        ):
            fitting += 1
            evidence += len(values) > 1 or (is_alone and "." in values[0])
    return separator if evidence and 2 * fitting >= len(lines) else None


def _size(text: str, separator: str) -> int:
    return sum(bool(piece.strip()) for piece in text.split(separator))


def _has_time(line: str, separator: str) -> bool:
    """In PAMI's temporal databases a timestamp comes before the items, and has no probability."""
    items, values = line.strip().partition(":")[0], line.rpartition(":")[2]
    return (
        items.partition(separator)[0].isdigit()
        and _size(items, separator) == _size(values, separator) + 1 > 1
    )


def _colon_lists(rows: Grid, separator: str, timed: bool) -> Draft:
    lines = rows.lines().str.strip_chars()
    head, middle, tail = lines.str.splitn(":", 3).struct.unnest()
    item_lists, value_lists = (
        _pieces(part, separator) for part in (head, tail.fill_null(middle).fill_null(""))
    )
    item_lists = item_lists.list.slice(int(timed))
    sizes = item_lists.list.len()
    if len(
        bad := (
            (sizes != value_lists.list.len()) | (tail.is_not_null() & pl.Series(numbers(middle)).is_nan())
        ).arg_true()
    ):
        raise InputError(
            f"Expected as many probabilities after the colon as items before it in {rows.locate(bad[0])}: "
            f"{quoted(lines[bad[0]])}."
        )
    items, values = (lists.explode(empty_as_null=False) for lists in (item_lists, value_lists))
    return draft_lists(offsets_of(sizes.to_numpy()), items, values, rows.locate)


def _pieces(texts: pl.Series, separator: str) -> pl.Series:
    return texts.str.split(separator).list.filter(pl.element().str.strip_chars() != "")
