"""Signal handling, and the command's set-up for Ctrl-C and for garbage collection.

The command cannot begin before this package has loaded, which takes a while, so the package
imports this module first. A program that merely imports the package keeps its own handling.
"""

import atexit
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

INTERRUPTED = 130
# Python looks for garbage after every 700 new objects, and libraries load by the 100,000.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def on_signals(numbers: Iterable[int], handler: Callable[..., None]) -> Iterator[None]:
    """Install a signal handler for the block. Off the main thread, it does nothing."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.getsignal(number) for number in numbers if on_main_thread}
    try:
        for number in before:
            signal.signal(number, handler)
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@contextmanager
def safe_interrupts(*, sigterm: bool = False) -> Iterator[None]:
    """Make Ctrl-C, and optionally SIGTERM, raise KeyboardInterrupt only where that is safe.

    A signal for which the program has installed its own handler is left alone.
    """
    stock: dict[int, list[object]] = {
        signal.SIGINT: [signal.default_int_handler, _exit_quietly],
        signal.SIGTERM: [signal.SIG_DFL] if sigterm else [],
    }
    with on_signals((each for each in stock if signal.getsignal(each) in stock[each]), _interrupt):
        yield


def _interrupt(number: int, frame: FrameType | None) -> None:
    if number == signal.SIGTERM:  # `timeout` sends two, and the second must not stop the saving.
        signal.signal(number, signal.SIG_IGN)
    raise_interrupt(frame)


def raise_interrupt(frame: FrameType | None) -> None:
    """For a signal's handler: raise KeyboardInterrupt now, or else as soon as that is safe.

    numba calls into Python to build a kernel's result, and can crash if that call raises.
    """

    def raise_once_outside(frame: FrameType, *_: object) -> None:
        if not _builds_a_result(frame):
            raise KeyboardInterrupt  # Which also unsets this profiler.

    if not (frame and _builds_a_result(frame)):
        raise KeyboardInterrupt
    sys.setprofile(raise_once_outside)


def _builds_a_result(frame: FrameType) -> bool:
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    return any(name == "numba.core.serialize" or name.startswith("namedtuple_") for name in modules)


def _exit_quietly(*_: object) -> None:
    os._exit(INTERRUPTED)  # A library that is loading would turn an exception into another.


def _is_the_command() -> bool:
    if sys.argv[:1] == ["-m"]:  # Python replaces "-m" only after importing the package.
        return sys.orig_argv[-len(sys.argv)].removeprefix("-m") == "shape_assembly_env"
    return any(Path(program).stem == "shape-assembly" for program in sys.argv[:1])


if _is_the_command() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
    signal.signal(signal.SIGINT, _exit_quietly)
if _is_the_command() and sys.argv[1:2] in (["solve"], ["show"]):  # They are over in seconds.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Skip the final collection; the system frees memory faster.
