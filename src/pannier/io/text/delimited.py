"""Read delimited text in the layout that was asked for or inferred."""

import re
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from pannier.ingest.draft import Draft
from pannier.io.advice import advised
from pannier.io.formats.arff import draft_arff, looks_like_arff
from pannier.io.formats.spmf import without_spmf_remarks
from pannier.io.formats.uncertain_baskets import draft_uncertain
from pannier.io.infer.ambiguity import refuse_title
from pannier.io.infer.layout import fits_long, lists_after_ids, named_header
from pannier.io.infer.names import is_id_name
from pannier.io.infer.numbered_header import numbered_header
from pannier.io.layouts.long import read_long
from pannier.io.layouts.matrix import guessing, read_records
from pannier.io.options import Options
from pannier.io.tables import setting_aside
from pannier.io.text.baskets import read_baskets, read_baskets_after_ids, read_baskets_under_header
from pannier.io.text.dialect import find_separator, split_preamble, whole_lines
from pannier.io.text.grid import Grid
from pannier.io.text.header import MOST_TITLES, Headed, below_wide_titles, header_row, without_rules
from pannier.io.text.matrix import read_matrix_if_it_fits
from pannier.model.errors import InputError
from pannier.model.mentions import option
from pannier.model.text import counted

_TRIAL_BYTES = 1 << 18


def draft_text(text: bytes, given: Options, *, is_dat: bool = False, unit: str = "line") -> Draft:
    """`text` is UTF-8, and each of its lines ends with a line feed."""
    if looks_like_arff(text):
        return draft_arff(text, given)
    read = partial(_draft_lines, is_dat=is_dat, unit=unit)
    is_long = len(text) > 2 * _TRIAL_BYTES
    return advised(
        given,
        partial(read, text),
        (lambda tried: read(whole_lines(text, _TRIAL_BYTES), tried)) if is_long else None,
    )


def _draft_lines(text: bytes, given: Options, *, is_dat: bool, unit: str) -> Draft:
    names = None
    if given.separator in (None, " ") and given.allows("baskets"):
        text, names = without_spmf_remarks(text)
        given = replace(given, layout="baskets") if names else given
    start, comments, hinted = split_preamble(text)
    lines_before, text = text.count(b"\n", 0, start), text[start:]
    if not re.search(rb"\S", text):
        raise InputError("The file holds nothing but comments" if comments else "The file is empty")
    given = replace(given, separator=given.separator or hinted)
    draft = None
    if given.allows("baskets") and not given.names_columns:
        draft = draft_uncertain(text, lines_before, unit, given)
    if draft is None:
        separator = given.separator or find_separator(text)
        grid = Grid.of(text, separator, lines_before, unit)
        draft = _draft_grid(grid, given, is_dat).described(separator=separator)
        if given.ignore:
            draft = draft.having_met(given.ignore.intersection(chain(*grid[: 2 * MOST_TITLES].rows())))
    if names:
        draft = replace(draft, names=draft.names.replace(names)).described("the items have SPMF's names")
    return draft.described(f"skipped {counted(comments, 'comment line')}") if comments else draft


def _draft_grid(everything: Grid, given: Options, is_dat: bool) -> Draft:
    grid = without_rules(everything.without(blank := everything.blank_rows()))
    if not (sample := grid.sample()):
        raise InputError("The file is empty")
    if given.layout == "baskets" and given.probability is not None:
        raise InputError("In text, baskets have no column of probabilities. Write them as item(probability).")
    if given.has_ids_first:
        at = numbered_header(sample, is_ragged=grid.is_ragged)
        if at is not None or (sample[0][0] and is_id_name(sample[0][0])):
            given = replace(given, transaction=sample[at or 0][0])
        elif given.layout == "baskets" or grid.is_ragged or "0" not in sample[0]:
            return read_baskets_after_ids(grid, sample, given)
    named = None if given.layout == "baskets" and not given.names_columns else named_header(sample, given)
    headed = Headed(grid, sample, header_row(sample) if named is None else named)

    given = setting_aside(headed.names, headed.rows, given) if given.context.asked else given
    if given.allows("baskets") and given.item is None and lists_after_ids(headed.names, headed.rows):
        return read_baskets_under_header(headed, given)
    if given.layout == "baskets":
        return read_baskets(headed, given, is_sure=True)
    if given.wants_long or (
        given.layout is None and named is not None and fits_long(headed.names, headed.rows, given)
    ):
        return read_long(headed.table(), given).described(*headed.notes())
    if given.layout == "records":
        gaps = np.searchsorted(grid.firsts, everything.firsts[blank[: MOST_TITLES + 1]])
        if named is None and len(gaps := np.unique(gaps[(gaps > headed.at) & (gaps < len(grid))])):
            headed = below_wide_titles(headed, int(gaps[0]))
        (body := headed.body()).require_full_rows(len(headed.names))
        return read_records(body.table(headed.names), given).described(*headed.notes())
    with guessing(given, [headed.names, *headed.rows]):
        if matrix := read_matrix_if_it_fits(headed, everything, given):
            return matrix
    if given.transpose:
        raise headed.unclear(f"{option('transpose')} needs a matrix, and this is none.")
    draft = read_baskets(headed, given, is_sure=is_dat or given.list_separator is not None)
    if not draft.summary.notes:
        refuse_title(sample, blank[blank < 8].tolist(), draft)
    return draft
