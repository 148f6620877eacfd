"""Progress, on standard error: a live display in a terminal, and plain lines in a pipe or a log."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

# When a log gets its first line of progress, and how often it gets more.
FIRST_LINE_SECONDS = 3.0
NEXT_LINE_SECONDS = 30.0
_DESCRIPTION = progress.TextColumn("{task.description}", markup=False)


def progress_bar(shown: bool) -> progress.Progress:
    """The commands' progress bar, which leaves nothing behind in a terminal when it ends."""
    share = progress.BarColumn(), progress.TaskProgressColumn()
    clocks = progress.TimeElapsedColumn(), progress.TimeRemainingColumn()
    return _Display(*share, *clocks, _DESCRIPTION, shown=shown)


@contextmanager
def waiting(text: str, limit: float | None = None) -> Iterator[None]:
    """Show a spinner and the elapsed time, with the `limit` in seconds if there is one."""
    note = progress.TextColumn("" if limit is None else f"of {limit:g} s at most")
    spinner, clock = progress.SpinnerColumn(), progress.TimeElapsedColumn()
    with _Display(spinner, _DESCRIPTION, clock, note, shown=True) as display:
        display.add_task(text, total=None)
        yield


class _Display(progress.Progress):
    """rich draws nothing outside a terminal, so there a thread writes a line now and then."""

    def __init__(self, *columns: progress.ProgressColumn, shown: bool) -> None:
        console = Console(stderr=True)
        live = shown and console.is_terminal
        super().__init__(
            *columns, console=console, disable=not live, transient=True, refresh_per_second=4
        )
        self._logs = shown and not live
        self._ended = threading.Event()

    def start(self) -> None:
        super().start()
        if self._logs:
            threading.Thread(target=self._write_lines, daemon=True).start()

    def stop(self) -> None:
        self._ended.set()
        if not self.disable:
            super().stop()

    def _write_lines(self) -> None:
        pause = FIRST_LINE_SECONDS
        while not self._ended.wait(pause):
            for task in self.tasks:
                share = "" if task.total is None else f"{task.percentage:.0f}% "
                line = f"{share}{task.description} ({task.elapsed or 0:.0f} s so far)"
                print(line, file=self.console.file, flush=True)
                pause = NEXT_LINE_SECONDS
