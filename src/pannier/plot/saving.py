"""Charts to files, with no browser and no network."""

import altair as alt
import vl_convert

from pannier.io.atomic import PathLike, as_path, check_writable, replacing, shown
from pannier.model.errors import InputError
from pannier.plot.pages import render
from pannier.plot.vega import VEGA_LITE

_PIXELS_TO_A_POINT = 2


def save(chart: alt.TopLevelMixin, path: PathLike) -> None:
    """Write an Altair chart as `.png`, `.svg` or `.html`, whole or not at all. The page works offline.

    >>> import pannier, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "items.svg")
    ...     save(pannier.plot.item_frequencies([["tea", "milk"], ["tea"]]), path)
    ...     path.read_text(encoding="utf-8")[:4]
    '<svg'
    """
    if not isinstance(chart, alt.TopLevelMixin):
        raise InputError(f"Expected a chart, not {type(chart).__name__}. chart_of makes one of a result.")
    suffix = as_path(path).suffix.lower()
    if suffix not in (".png", ".svg", ".html", ".htm"):
        raise InputError(f"Cannot write {shown(path)}: a chart's name must end in .png, .svg or .html")
    check_writable(path)
    spec = chart.to_dict()
    if suffix == ".png":
        content = vl_convert.vegalite_to_png(spec, VEGA_LITE, _PIXELS_TO_A_POINT, allowed_base_urls=[])
    elif suffix == ".svg":
        content = vl_convert.vegalite_to_svg(spec, VEGA_LITE, allowed_base_urls=[]).encode()
    else:
        title = spec.get("title", "Chart")
        title = title["text"] if isinstance(title, dict) else title
        title = " ".join(title) if isinstance(title, list) else title
        content = render("pannier.plot", "chart.html", title=title, charts={"chart": spec}).encode()
    with replacing(path) as temporary:
        temporary.write_bytes(content)
