"""Messages on standard error."""

import shutil
import sys
import textwrap
from collections.abc import Mapping

from pannier.model.mentions import as_typed, flag_of
lazy from pannier.model.text import printable


def spell_changes(changes: Mapping[str, object]) -> str:
    """Changes to a command line, of which None means to leave the option out."""
    given = " ".join(as_typed(keyword, value) for keyword, value in changes.items() if value is not None)
    dropped = " and ".join(flag_of(keyword) for keyword, value in changes.items() if value is None)
    return ", ".join(filter(None, [given, dropped and f"without {dropped}"]))


def say(*lines: str) -> None:
    """Print on standard error. Whatever the lines quote cannot steer the terminal."""

    for line in map(printable, lines):
        if sys.stderr.isatty():  # a terminal would break the line within a word
            width = shutil.get_terminal_size().columns
            line = textwrap.fill(
                line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
        print(line, file=sys.stderr, flush=True)
