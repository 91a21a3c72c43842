"""A bar on standard error, for work that outlasts a second."""

import sys
import time

lazy from rich import progress as bars
lazy from rich.console import Console

_PATIENCE = 1.0


class Progress:
    """`wanted` forces the bar on or off. With None, it shows on a terminal and in a notebook."""

    def __init__(self, wanted: bool | None) -> None:
        self._wanted = wanted
        self._due = time.monotonic() + _PATIENCE
        self._bar: bars.Progress | None = None

    def show(self, doing: str, done: int, total: int) -> None:
        if self._wanted is False or time.monotonic() < self._due:
            return
        if self._bar is None:
            self._wanted = self._wanted or sys.stderr.isatty() or "ipykernel" in sys.modules
            if not self._wanted:
                return
            self._bar = _open_bar()
        self._bar.update(self._bar.task_ids[0], description=doing, completed=done, total=total, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


def _open_bar() -> bars.Progress:

    console = Console(stderr=True)
    bar = bars.Progress(
        "{task.description}",
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        auto_refresh=False,
        transient=console.is_terminal or console.is_jupyter,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
