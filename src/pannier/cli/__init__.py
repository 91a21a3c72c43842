"""The command line. Polars, Numba and Rich are imported only once a command needs them."""

import atexit
import errno
import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

lazy from pannier.cli.app import run

BAD_INPUT, OVER_LIMIT, INTERRUPTED = 2, 3, 130
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run one command and exit with its status.

    >>> try:
    ...     main(["--version"])
    ... except SystemExit as stop:
    ...     print(stop.code)  # doctest: +ELLIPSIS
    pannier ...
    0
    """
    if arguments is None:  # the process is ours
        _spare_the_collector()
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, _interrupt_once)
    try:
        status = run(sys.argv[1:] if arguments is None else list(arguments))
        sys.stdout.flush()
    except KeyboardInterrupt:
        _leave_at_once()
    except OSError as error:
        status = _after_failed_output(error)
    sys.exit(status)


def _after_failed_output(error: OSError) -> int:
    """Python would try the rest of its buffer again on exit, so that now goes nowhere."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # The reader, such as `head`, has all that it wants. Windows calls that an invalid argument.
    if isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL):
        return 0
    with suppress(OSError):
        print(f"pannier: {error}", file=sys.stderr)
    return BAD_INPUT


def _spare_the_collector() -> None:
    """On a small file, searching the imported modules for garbage would take longer than the work."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _interrupt_once(*_: object) -> None:
    """Polars raises an interrupt of its own, and a second one would abort the removal of a partial file."""
    if not isinstance(sys.exception(), KeyboardInterrupt):
        raise KeyboardInterrupt


def _leave_at_once() -> NoReturn:
    """An ordinary exit would wait for any thread that is still compiling."""
    with suppress(OSError, KeyboardInterrupt):
        erase_bar_and_show_cursor = "\r\x1b[2K\x1b[?25h" if sys.stderr.isatty() else ""
        print(f"{erase_bar_and_show_cursor}pannier: interrupted", file=sys.stderr, flush=True)
    os._exit(INTERRUPTED)
