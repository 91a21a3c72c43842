"""Options within a message, kept as data so that Python and the command line each spell them their own way.

`option` returns a *mention*: plain text that fits into any f-string, and holds the option as JSON between
two NULs. Users' text cannot pass for one, because `quoted`, `printable` and `repr` all spell a NUL out.
Errors resolve their mentions themselves. Any other text that has some must go through `for_python`.

>>> message = f"Raise {option('min_count')}, or ask for {option('kind', 'closed')}"
>>> for_python(message)
"Raise min_count, or ask for kind='closed'"
>>> for_command(message, ["--min-count", "--kind"])
'Raise --min-count, or ask for --kind closed'
"""

import json
import re
import shlex
from collections.abc import Collection, Mapping

_MENTION = re.compile("\0(.*?)\0")


def option(keyword: str, value: object = ...) -> str:
    """Mention an option, alone or with a value."""
    if value is ...:
        return mention(keyword, {keyword: flag_of(keyword)})
    return mention(f"{keyword}={value!r}", {keyword: as_typed(keyword, value)})


def mentioning(sentence: str) -> str:
    """A sentence of our own in which each `{keyword}` becomes a mention."""
    return re.sub(r"\{(\w+)\}", lambda match: option(match[1]), sentence)


def mention(in_python: str, typed: Mapping[str, str]) -> str:
    """Text for Python, and by keyword what a command with those options shows in its place."""
    return f"\0{json.dumps([in_python, typed])}\0"


def for_python(message: str) -> str:
    """The message with keywords."""
    return _MENTION.sub(lambda match: json.loads(match[1])[0], message)


def for_command(message: str, flags: Collection[str]) -> str:
    """The message for a command that has these flags. An option that it lacks stays a keyword."""

    def resolve(match: re.Match[str]) -> str:
        in_python, typed = json.loads(match[1])
        return " ".join(typed.values()) if all(flag_of(each) in flags for each in typed) else str(in_python)

    return _MENTION.sub(resolve, message)


def flag_of(keyword: str) -> str:
    """How the command line spells a keyword."""
    return "-k" if keyword == "k" else "--" + keyword.replace("_", "-")


def as_typed(keyword: str, value: object) -> str:
    """A keyword and its value as they would be typed in a shell."""
    if isinstance(value, bool):
        return flag_of(keyword if value else f"no_{keyword}")
    if isinstance(value, tuple | list):
        return " ".join(as_typed(keyword, each) for each in value)
    text = "none" if value is None else str(value)
    is_sql = "'" in text and not re.search(r'["$`!\\]', text)  # shlex would spell each ' as '"'"'
    return f'{flag_of(keyword)} "{text}"' if is_sql else f"{flag_of(keyword)} {shlex.quote(text)}"
