"""Orange's tab-separated files, whose names are followed by a row of types and a row of flags."""

import re
from dataclasses import replace

from pannier.io.options import Options

_TYPE = r"|c|continuous|d|discrete|s|string|text|t|time|basket"
_FLAG = r"(?:(?:c|class|m|meta|i|ignore|w|weight|[^\s=]+=(?:\\ |\S)*+)(?: +|$))*"
_NOT_A_FEATURE = r"(?:^| )(?:m|meta|i|ignore|w|weight)(?: |$)"


def without_orange_rows(text: bytes, given: Options) -> tuple[bytes, Options]:
    """If the text is Orange's: with those two rows blank, and options that leave out what is no feature."""
    if not (head := re.match(rb"(.*\n)(.*)\n(.*)\n", text)):
        return text, given
    names, kinds, flags = ([cell.strip() for cell in line.decode().split("\t")] for line in head.groups())
    # In place of `discrete`, a type may list the values.
    are_kinds = any(kinds) and all(re.fullmatch(_TYPE, kind) or " " in kind for kind in kinds)
    if (
        len(kinds) < min(len(names), 2)
        or not are_kinds
        or not all(re.fullmatch(_FLAG, each) for each in flags)
    ):
        return text, given
    unread = {name for name, flag in zip(names, flags, strict=False) if re.search(_NOT_A_FEATURE, flag)}
    given = replace(given, separator="\t", ignore=given.ignore | unread | {"?"})
    return head[1] + b"\n\n" + text[head.end() :], given
