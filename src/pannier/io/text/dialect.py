"""The comments before delimited text, and its separator."""

import re

from pannier.ingest.unclear import Unclear
from pannier.model.text import quoted

_SEPARATORS = "\t;|,"
"""In order of precedence: a tab is rarely part of a cell, and a comma often."""
_HEAD_BYTES = 1 << 16
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"')
_COMMA_IN_CELL = re.compile(r", |(?<![\d,.])\d+,\d+(?![\d,.])")
_INTEGERS = re.compile(r"-?[0-9]+(?:[ \t]+-?[0-9]+)+")
_EXCEL_HINT = re.compile(rb'"?sep=([\t;|, ])"?[\t;|,]*\n', re.IGNORECASE)
_COMMENT = re.compile(rb'[ \t]*"?(?:(?:#+|%+|//+)(?:[\s,;!=*-]|"?$)|##|@[A-Z_]{4,}(?:=|$))')
_HASH_WORD = re.compile(rb"[ \t]*(?:#|%|//)")


def split_preamble(text: bytes) -> tuple[int, int, str | None]:
    """How many bytes come before the data, how many comments they hold, and any separator that they name."""
    hint = _EXCEL_HINT.match(text)
    position = start = hint.end() if hint else 0
    comments = 0
    while position < len(text):
        end = text.index(b"\n", position) + 1
        line = text[position:end].rstrip()
        if _is_comment(line, text[end : end + _HEAD_BYTES]):
            start, comments = end, comments + 1
        elif line.strip(b" \t,;") or position - start > _HEAD_BYTES:
            break
        position = end
    return start, comments, hint[1].decode() if hint else None


def _is_comment(line: bytes, after: bytes) -> bool:
    """`# note` is one. `#,item`, `#1 combo,fries` and a line of hashtags are data."""
    if re.match(rb'"?[#%]"?[\t,;|][\t,;|]*[^\t,;|]', line):
        return False
    if _COMMENT.match(line):
        return True
    if not _HASH_WORD.match(line) or re.search(rb"[\t;|]|,\S", line.rstrip(b"\t;|,")):
        return False
    data = re.sub(rb"\A(?:[ \t]*[#%/].*\n)*", b"", after)
    return bool(data.strip()) and not re.search(rb'(?:^|[\s,;|"])' + re.escape(line.strip()[:1]), data)


def head_lines(text: bytes) -> list[str]:
    """The first lines that are not blank, with each quoted cell reduced to a letter."""
    head = text[: text.rfind(b"\n", 0, _HEAD_BYTES) + 1 or _HEAD_BYTES].decode(errors="ignore")
    return [line.strip(" ") for line in _QUOTED.sub("q", head).split("\n") if line.strip()][:500]


def find_separator(text: bytes) -> str:
    """The sign that most lines hold, or else a space."""
    lines = head_lines(text)
    if 2 * sum(" " in line and bool(_INTEGERS.fullmatch(line.strip())) for line in lines) > len(lines):
        return " "
    holding = {sign: [line for line in lines if sign in line] for sign in _SEPARATORS}
    holding["\t"] = [line for line in lines if "\t" in line.strip()] or (holding["\t"] * (not holding[","]))
    plain_commas = sum("," in _COMMA_IN_CELL.sub("", line) for line in holding[","])
    scores = {sign: float(len(holding[sign])) for sign in _SEPARATORS}
    scores[","] = (scores[","] + plain_commas) / 2  # those of `salt, fine` and `0,85` count half
    best, second = sorted(_SEPARATORS, key=lambda sign: -scores[sign])[:2]
    if not scores[best]:
        unseen = text[_HEAD_BYTES // 2 :] if len(lines) < 500 else text
        return next((sign for sign in ",;|" if sign.encode() in unseen and b'"' not in unseen), " ")
    is_doubtful = scores[second] >= 0.75 * scores[best] and (second != "," or plain_commas > 0)
    is_doubtful |= (
        len(holding[second]) == len(lines) > 2 and best not in lines[0] and _is_regular(lines, second)
    )
    if is_doubtful and not _is_regular(lines, best):
        if _is_regular(lines, second):
            return second
        raise Unclear(
            f"Both {quoted(best)} and {quoted(second)} could separate the cells.",
            {"separator": _name(best)},
            {"separator": _name(second)},
        )
    return best


def _is_regular(lines: list[str], sign: str) -> bool:
    """Whether the sign comes equally often in every line from the first that has it."""
    counts = [line.count(sign) for line in lines]
    counts = counts[next(row for row, count in enumerate(counts) if count) :]
    return len(set(counts)) == 1 and 2 * len(counts) > len(lines)


def _name(sign: str) -> str:
    return "tab" if sign == "\t" else sign


def whole_lines(text: bytes, size: int) -> bytes:
    """The start of the text, cut at the end of a line where no quote is open."""
    end = text.find(b"\n", min(size, len(text) - 1)) + 1
    if text.count(b'"', 0, end) % 2:
        end = text.find(b"\n", text.find(b'"', end) if b'"' in text[end : end + size] else end - 1) + 1
    return text[:end]
