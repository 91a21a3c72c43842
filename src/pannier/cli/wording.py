"""Messages on standard error, in which the library's keywords read as flags."""

import re
import shutil
import sys
import textwrap
from collections.abc import Collection, Mapping

from pannier.model.mentions import as_typed, flag_of

_VALUE = r"""(?:"[^"]*"|'[^']*'|[\w.+-]*\w)"""
_PHRASE = re.compile(
    rf"""
    (?:\w+={_VALUE}(?:,\ )?)+ \ \((?P<flags>--(?:'[^']*'|[^)])*)\)  # both spellings, as the readers give them
    | (?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")                # a quotation from the data stays as it is
    | (?<![\w./\\-])(?P<keyword>[a-z]\w*)(?:=(?P<value>{_VALUE})?|(?![\w/\\-]|\.\w))
    """,
    re.VERBOSE,
)
# A keyword that is also a plain word, such as `top` or `item`, is a flag only in such company.
_BEFORE_A_FLAG = re.compile(r"(?:\b(?:[Ss]et|[Rr]aise|[Ll]ower)|_\w+ or|_\w+,) $")
_AFTER_A_FLAG = re.compile(r" (?:must|names|is empty)\b")


def spell_changes(changes: Mapping[str, object]) -> str:
    """Changes to a command line, of which None means to leave the option out."""
    given = " ".join(as_typed(keyword, value) for keyword, value in changes.items() if value is not None)
    dropped = " and ".join(flag_of(keyword) for keyword, value in changes.items() if value is None)
    return ", ".join(filter(None, [given, dropped and f"without {dropped}"]))


def with_flags(message: str, flags: Collection[str]) -> str:
    """A message of the library, for a command that has these flags."""

    def translate(match: re.Match[str]) -> str:
        keyword, value = match["keyword"], match["value"]
        if keyword is None or flag_of(keyword) not in flags:
            return match["flags"] or match[0]
        if value is not None:
            constants = {"True": True, "False": False, "None": None}
            return as_typed(keyword, constants.get(value, value.strip("'\"")))
        before = message[: match.start()]
        opens_a_sentence = not before or before.endswith((". ", ": "))
        is_flag = (
            not keyword.isalpha()
            or len(keyword) == 1
            or match[0].endswith("=")
            or _BEFORE_A_FLAG.search(before)
            or (opens_a_sentence and _AFTER_A_FLAG.match(message, match.end()))
        )
        return flag_of(keyword) if is_flag else match[0]

    return _PHRASE.sub(translate, message)


def say(*lines: str) -> None:
    """Print on standard error. Whatever the lines quote cannot steer the terminal."""
    from pannier.model.text import printable

    for line in map(printable, lines):
        if sys.stderr.isatty():  # a terminal would break the line within a word
            width = shutil.get_terminal_size().columns
            line = textwrap.fill(
                line, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
        print(line, file=sys.stderr, flush=True)
