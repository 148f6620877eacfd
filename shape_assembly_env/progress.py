"""Progress, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    SpinnerColumn,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

__all__ = ["progress_bar"]


def progress_bar(shown: bool) -> Progress:
    """The commands' progress bar, which leaves nothing behind when it ends."""
    return Progress(
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        disable=not shown,
        transient=True,
        refresh_per_second=2,
    )


@contextmanager
def waiting(text: str, limit: float | None = None) -> Iterator[None]:
    """A spinner and a clock, for work that ends with its answer or after `limit` seconds."""
    console = Console(stderr=True)
    note = TextColumn("" if limit is None else f"of {limit:g} s at most")
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
        note,
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        bar.add_task(text, total=None)
        yield
