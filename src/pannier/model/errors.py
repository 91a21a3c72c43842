"""The errors that pannier raises on purpose."""

import sys
import warnings

from pannier.model.mentions import for_python


class Worded(Exception):
    """An error or a warning whose message may mention options."""

    def __init__(self, message: object = "", *details: object) -> None:
        super().__init__(for_python(str(message)), *details)
        self.wording = str(message)
        """The message with its mentions, for a command to show, or to build a longer message from."""


class PannierError(Worded):
    """The base of pannier's errors.

    >>> issubclass(InputError, PannierError) and issubclass(TooManyResults, PannierError)
    True
    """


class InputError(PannierError, ValueError):
    """Bad data or a bad argument. The message names the cause.

    >>> import pannier
    >>> try:
    ...     pannier.frequent_itemsets([["tea"]], min_count=-1)
    ... except pannier.InputError as error:
    ...     print(error)
    min_count must be above 0, not -1
    """


class MissingExtra(InputError, ImportError):
    """An optional part of pannier is not installed. The message gives the command that installs it."""


class LimitExceeded(PannierError):
    """The work would pass a stated limit, or would not fit in memory.

    >>> issubclass(TooManyResults, LimitExceeded)
    True
    """


class TooManyResults(LimitExceeded):
    """A search went past `max_results`. The message says what to change.

    >>> import pannier
    >>> try:
    ...     pannier.frequent_itemsets([range(40)], min_count=1)
    ... except pannier.TooManyResults as error:
    ...     print(str(error).split(".")[0])
    There are more than 10,000,000 itemsets
    """


class PannierWarning(Worded, UserWarning):
    """A doubt that does not stop the work.

    >>> import warnings, pannier
    >>> with warnings.catch_warnings(record=True) as doubts:
    ...     _ = pannier.Transactions.from_baskets([["tea"]]).without("tee")
    >>> print(doubts[0].message)
    items names 'tee', which is not an item of the data. The nearest are 'tea'.
    """


def warn(*doubts: str) -> None:
    """Raise each as a warning about the first caller outside pannier."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("pannier.", "contextlib")):
        frame, level = frame.f_back, level + 1
    for doubt in doubts:
        warnings.warn(PannierWarning(doubt), stacklevel=level)
