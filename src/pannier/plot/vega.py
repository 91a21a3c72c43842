"""Vega's JavaScript, kept on disk because bundling it takes longer than the rest of a report."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from pannier.io.atomic import replacing
from pannier.model.errors import InputError

VEGA_LITE = ".".join(alt.VEGALITE_VERSION.split(".")[:2])


@cache
def script() -> str:
    """Vega, Vega-Lite and Vega-Embed. Like the kernels, they are cached in the package or else at home."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folders = [Path(__file__).with_name("__pycache__"), Path(home, "pannier")]
    return cached_bundle([folder for folder in folders if folder.is_absolute()])


def cached_bundle(folders: list[Path]) -> str:
    """The bundle from the first folder that has it, or a new one, left in the first that takes it."""
    converter: Any = vl_convert  # its type stubs lack the version, and demand an optional argument
    paths = [folder / f"vega-lite-{VEGA_LITE}-{converter.__version__}.js" for folder in folders]
    for path in paths:
        with suppress(OSError, UnicodeError):
            if kept := path.read_bytes().decode():
                return kept
    bundle: str = converter.javascript_bundle(vl_version=VEGA_LITE)
    for path in paths:
        with suppress(OSError, InputError):
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as temporary:
                temporary.write_bytes(bundle.encode())
            break
    return bundle
