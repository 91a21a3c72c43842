"""The errors that pannier raises on purpose."""


class PannierError(Exception):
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
