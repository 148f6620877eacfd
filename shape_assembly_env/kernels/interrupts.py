"""Ctrl-C during a kernel."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Raise Ctrl-C as the KeyboardInterrupt that it is.

    numba calls into Python to return an array, so the interrupt lands there, and comes out as the
    cause of a SystemError, or of a chain of them.
    """
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
