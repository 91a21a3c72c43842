"""Stay open to Ctrl-C, which Python hears only on its main thread and between calls into compiled code."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

_HEARTBEAT = 0.05


def interruptibly[Result](work: Callable[[], Result]) -> Result:
    """Do `work` on another thread. Ctrl-C abandons it as it is, so it must not write a user's file."""
    outcome: Future[Result] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=attempt, name="pannier-command", daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_HEARTBEAT)
    return outcome.result()


@contextmanager
def killed_by_ctrl_c() -> Iterator[None]:
    """For a call that keeps the GIL, during which no thread can answer. A shell shows this as 130 too."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
