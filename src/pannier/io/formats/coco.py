"""COCO's results and annotations (cocodataset.org/#format-data): images, with their categories as items."""

from dataclasses import replace
from typing import Any

from pannier.ingest.draft import Draft
from pannier.ingest.table import as_table
from pannier.io.infer.layout import suggests_long
from pannier.io.infer.names import usual
from pannier.io.options import Options
from pannier.io.tables import draft_typed
from pannier.model.errors import InputError

_IMAGE, _CATEGORY = "image_id", "category_id"


def is_coco(content: Any) -> bool:
    """Whether parsed JSON is a list of detections, or a data set."""
    if isinstance(content, dict):
        return isinstance(content.get("annotations"), list) and bool({"images", "categories"} & set(content))
    first = content[0] if isinstance(content, list) and content else None
    if not isinstance(first, dict) or suggests_long(list(first), Options()):
        return False
    return all(isinstance(first.get(name), int | str) for name in (_IMAGE, _CATEGORY))


def draft_coco(content: Any, given: Options) -> Draft:
    """An image without an annotation is an empty transaction. A category's other fields are columns too."""
    data_set = content if isinstance(content, dict) else {"annotations": content}
    try:
        categories = {each["id"]: each for each in data_set.get("categories", ())}
        rows = [
            {**categories.get(part[_CATEGORY], {}), **part, _IMAGE: each[_IMAGE]}
            for each in data_set["annotations"]
            for part in each.get("segments_info", [each])  # a panoptic annotation lists its segments
        ]
        seen = {row[_IMAGE] for row in rows}
        empty = [{_IMAGE: image["id"]} for image in data_set.get("images", ())]
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"This COCO file lacks the ids of images or categories ({error})") from None
    names = dict.fromkeys([_IMAGE, _CATEGORY, *(name for row in rows[:1000] for name in row)])
    rows += [row for row in empty if row[_IMAGE] not in seen]
    if categories:
        for row in rows:
            if _CATEGORY in row:
                row["name"] = str(row.get("name", row[_CATEGORY]))

    given = replace(
        given,
        layout=given.layout or "long",
        transaction=given.transaction or [_IMAGE],
        item=given.item or ("name" if categories else _CATEGORY),
        certain=given.certain or not (given.probability or usual(list(names), "probability")),
    )
    table = as_table({name: [row.get(name) for row in rows] for name in names})
    return draft_typed(replace(table, locate=lambda row: f"annotation {row + 1}"), given).described("COCO")
