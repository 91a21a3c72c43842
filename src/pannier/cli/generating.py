"""The command that makes data."""

import os
from typing import Any

import click

import pannier
from pannier.cli.command import command
from pannier.cli.files import STANDARD_STREAM, Source, check_target, deliver, given
from pannier.cli.options import READING_SECTION, options
from pannier.cli.waiting import interruptibly
from pannier.cli.wording import say
from pannier.model.errors import InputError
from pannier.model.mentions import flag_of
lazy from pannier import datasets

_EXAMPLES = {
    "bernecker-1": "bernecker_figure_1",
    "bernecker-2": "bernecker_figure_2",
    "drmud": "drmud_example",
    "morzy": "morzy_example",
    "either-or": "either_or_example",
}
_PLANTED = ("together", "either_or", "exclusive")
_SHOP_COLUMNS = {"transaction": "order_id", "item": "product"}


@command(
    [click.Argument(["file"], default="baskets", metavar="[WHAT]")],
    {
        "Data": options("transactions uncertain_share seed"),
        "Only for baskets": options(
            "items mean_size patterns mean_pattern_size together either_or exclusive"
        ),
        "Output": options("output"),
        **READING_SECTION,
    },
    "pannier generate shop -o shop.csv",
    "pannier generate --transactions 5000 --either-or 2 --exclusive 2 -o baskets.parquet",
    "pannier generate baskets.parquet --uncertain-share 50% -o uncertain.parquet",
)
def generate(output: str | None, seed: int, **settings: Any) -> None:
    """Seeded data with known patterns, as a long table.

    \b
    WHAT is one of:
      baskets  baskets in the manner of IBM Quest, with any patterns you plant (the default)
      shop     orders of groceries, with probabilities and patterns of all three kinds
      bernecker-1, bernecker-2, drmud, morzy, either-or
               a worked example
      FILE     its certain transactions, with generated probabilities
    """
    source, settings = Source.taken_from(settings), given(settings)
    is_named = source.path in ("baskets", "shop", *_EXAMPLES)
    check_target(output, *([] if is_named else source.paths))
    allowed = {"baskets": settings.keys(), "shop": {"transactions", "uncertain_share"}}
    if needless := sorted(settings.keys() - allowed.get(source.path, {"uncertain_share"})):
        raise InputError(f"{flag_of(needless[0])} does not apply to {source.path}")
    if source.reading.keys() & {"scheduler", "workers"}:
        raise InputError("generate works in one process, with no --scheduler or --workers")
    if is_named and source.reading:
        raise InputError(f"The options for reading a FILE do not apply to {source.path}")
    data, planted = interruptibly(lambda: _make(source, is_named, seed, settings))
    say(data.summary().line(), *(f"Planted: {pattern}" for pattern in planted))
    table = interruptibly(data.to_long)
    table = table if data.is_uncertain else table.drop("probability")
    deliver(table.rename(_SHOP_COLUMNS if source.path == "shop" else {}), output, "row")


def _make(
    source: Source, is_named: bool, seed: int, settings: dict[str, Any]
) -> tuple[pannier.Transactions, list[pannier.datasets.Planted]]:

    if source.path == "shop":
        return datasets.generate_shop(**settings, seed=seed), list(datasets.SHOP_PATTERNS)
    share = given({"uncertain_share": settings.pop("uncertain_share", None)})
    planted = datasets.planted_patterns(**{kind: settings.pop(kind, 0) for kind in _PLANTED})
    if source.path == "baskets":
        data = datasets.generate_baskets(**settings, planted=planted, seed=seed)
    elif is_named:
        data = getattr(datasets, _EXAMPLES[source.path])()
    elif source.path == STANDARD_STREAM or os.path.splitext(source.path)[1] or os.path.exists(source.path):
        data = source.load(remark=None)
    else:
        raise InputError(f"{source.path!r} is no file, and none of baskets, shop, {', '.join(_EXAMPLES)}")
    if share or not is_named:
        data = datasets.with_probabilities(data, **share, seed=seed)
    return data, planted
