"""SPMF's transaction databases: integers among spaces, with comments and names.

The format is that of philippe-fournier-viger.com/spmf: a line that starts with #, % or @ holds no data.
"""

import re

from pannier.model.errors import InputError

_REMARK = re.compile(rb"^[#%@].*", re.MULTILINE)
_NAME = re.compile(rb"^@ITEM=(-?[0-9]+)=(.+)", re.MULTILINE)
_ITEMS = re.compile(rb"(?:\s*[0-9]++(?:\([0-9.]+\))?)+\s*")
_SEQUENCE = re.compile(rb"(?:[0-9 <>\[\]()]+ -1 +)+-2\b.*")
_UTILITIES = re.compile(rb"[0-9 ]+:-?[0-9]+:[-0-9 ]+(?::[0-9 ]+)?")


def without_spmf_remarks(text: bytes) -> tuple[bytes, dict[str, str]]:
    """If the text is SPMF's: with its remarks blank, and the names that they give the items."""
    head = re.match(rb"(?:[#%@].*\n|\s*\n)*+((?:.*\n){0,200})", text)
    assert head is not None
    lines = [line.strip() for line in head[1].split(b"\n") if line.strip() and line[:1] not in b"#%@"]
    if not lines or (not any(b" " in line for line in lines) and not _NAME.search(text, 0, head.start(1))):
        return text, {}
    if all(map(_SEQUENCE.fullmatch, lines)):
        raise InputError(
            "This is an SPMF sequence database. pannier reads transactions, which have no order."
        )
    if all(map(_UTILITIES.fullmatch, lines)) and any(
        re.search(rb"[2-9]|[01]{2}", line.split(b":")[2]) for line in lines
    ):
        raise InputError(
            "This is an SPMF utility database. pannier mines no utilities: "
            "for the items alone, cut each line at its first colon."
        )
    if not all(map(_ITEMS.fullmatch, lines)):
        return text, {}
    names = {code.decode(): name.decode().strip() for code, name in _NAME.findall(text, 0, head.start(1))}
    before, data = text[: head.start(1)], text[head.start(1) :]
    if any(mark in data for mark in (b"#", b"%", b"@")):
        data = _REMARK.sub(b"", data)
    elif not before:
        return text, names
    return _REMARK.sub(b"# ", before) + data, names
