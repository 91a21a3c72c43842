"""The Mutation Annotation Format, by the GDC's specification and with the defaults of maftools' read.maf."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from pannier.ingest.draft import Draft
from pannier.ingest.labels import clean_text
from pannier.ingest.table import Table, as_text
from pannier.io.options import Options
from pannier.model.mentions import option
from pannier.model.text import folded, listed

_GENE, _SAMPLE, _EFFECT = "hugo_symbol", "tumor_sample_barcode", "variant_classification"
_CHANCE = "probability"  # a MAF's `Score` is none
_CODING = [
    "frame_shift_del",
    "frame_shift_ins",
    "in_frame_del",
    "in_frame_ins",
    "missense_mutation",
    "nonsense_mutation",
    "nonstop_mutation",
    "splice_site",
    "translation_start_site",
]
_OTHER = [
    "silent",
    "3'utr",
    "5'utr",
    "3'flank",
    "5'flank",
    "igr",
    "intron",
    "rna",
    "lincrna",
    "splice_region",
    "targeted_region",
    "de_novo_start_inframe",
    "de_novo_start_outofframe",
]


def is_maf(names: Sequence[Any]) -> bool:
    """Whether the header has a MAF's columns."""
    return {_GENE, _SAMPLE, _EFFECT} <= set(map(folded, names))


def read_maf(table: Table, given: Options, read_rows: Callable[[Table, Options], Draft]) -> Draft:
    """Genes by sample. A sample without a variant that counts was still sequenced, so it stays."""
    context, notes, doubts = given.context, [], []
    if context.where is None:
        context = replace(context, where=f"LOWER(TRIM({_EFFECT})) IN {tuple(_CODING)}")
        notes.append("a MAF: silent and non-coding variants are left out")
        effects = clean_text(as_text(table.column(table.find(_EFFECT, "where"))).unique()).drop_nulls().sort()
        if len(odd := effects.filter(~effects.str.to_lowercase().is_in(_CODING + _OTHER))):
            doubts.append(
                f"Variants classed as {listed(odd, 5)} are left out, as the MAF format has no such class. "
                f"To choose the variants yourself, add {option('where')}."
            )
    has_chances = not given.certain and _CHANCE in map(folded, table.names)
    picks_samples = table.find(_SAMPLE, "transaction") in context.columns_tested(table.names)
    given = replace(
        given,
        layout="long",
        transaction=given.transaction or [_SAMPLE],
        item=_GENE if given.item is None else given.item,
        probability=given.probability or (_CHANCE if has_chances else None),
        certain=given.probability is None and not has_chances,
        context=replace(context, keep_empty=context.keep_empty or not picks_samples),
    )
    return read_rows(table, given).described(*notes).doubted(*doubts)
