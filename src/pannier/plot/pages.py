"""Pages that hold their own scripts, and fetch nothing."""

from typing import Any

import jinja2

from pannier.plot.vega import script


def render(package: str, template: str, **values: Any) -> str:
    """Fill a template from the assets of `package`. It may extend `offline.html`. All text is escaped."""
    loaders = [jinja2.PackageLoader(name, "assets") for name in (package, "pannier.plot")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template(template).render(vega=script(), **values)
