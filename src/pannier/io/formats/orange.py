"""Orange's tab-separated files, whose names are followed by a row of types and a row of flags."""

import re
from dataclasses import replace

from pannier.io.options import Options

_TYPE = r"|c|continuous|d|discrete|s|string|text|t|time|basket"
_FLAG = r"(?:(?:c|class|m|meta|i|ignore|w|weight|[^\s=]+=(?:\\ |\S)*+)(?: +|$))*"
_NOT_A_FEATURE = r"(?:^| )(?:m|meta|i|ignore|w|weight)(?: |$)"


def as_orange_table(text: bytes, given: Options) -> tuple[bytes, Options] | None:
    """If the text is Orange's: with those two rows blank, and options that leave out what is no feature."""
    if not (head := re.match(rb"(.*)\n(.*)\n(.*)\n", text)):
        return None
    names, kinds, flags = ([cell.strip() for cell in line.decode().split("\t")] for line in head.groups())
    # In place of `discrete`, a type may list the values. So a space alone proves nothing.
    are_kinds = all(re.fullmatch(_TYPE, kind) or " " in kind for kind in kinds)
    is_marked = any(flags) or any(kind and " " not in kind for kind in kinds)
    is_whole = len(kinds) == len(names) and len(flags) >= min(len(names), 2)
    if not (are_kinds and is_marked and is_whole and all(re.fullmatch(_FLAG, each) for each in flags)):
        return None
    unread = {name for name, flag in zip(names, flags, strict=False) if re.search(_NOT_A_FEATURE, flag)}
    given, body = replace(given, separator="\t", ignore=given.ignore | unread | {"?"}), text[head.end() :]
    if given.layout is None and not given.names_columns and re.search(rb"[^01?\s]", body):
        given = replace(given, layout="records")
    return head[1] + b"\n\n\n" + body, given
