"""File handling that all stored formats share: size limits, versions, locks and atomic writes."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from .limits import MAX_FILE_BYTES

Record = TypeVar("Record")
_LOCK_FILE = ".lock"


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}. Check the path.")
    if (size := path.stat().st_size) > limit:
        raise ValueError(
            f"{path.name} is {size / 2**20:,.0f} MiB; the limit is {limit // 2**20} MiB. "
            "Split or simplify it."
        )
    return path.read_bytes()


def check_format(version: object, newest: int, kind: str) -> None:
    """Refuse a stored format's version if it is no whole number from 1 to `newest`."""
    number = version if isinstance(version, int | float) and not isinstance(version, bool) else 0
    if number % 1 or number < 1:
        raise ValueError(
            f"The {kind} format must be a whole number such as {newest}, not {version!r}."
        )
    if number > newest:
        raise ValueError(
            f"This is {kind} format {version}, and this release reads up to format {newest}. "
            "Upgrade shape-assembly."
        )


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Re-raise any parsing error in the block as a ValueError that starts with `place`."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{place}: the member {error} is missing.") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{place}: {error}") from None


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and move it onto `path` if the block succeeds."""
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = _temporary(path)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Fail early if `path` cannot be written. Permissions alone would miss a read-only disk."""
    with _writing(path):
        first_new = next(each for each in (path, *path.parents) if each.parent.exists())
        first_new.parent.mkdir(exist_ok=True)  # Which fails if it is a file.
        _temporary(first_new).touch()
        _temporary(first_new).unlink()


def _temporary(path: Path) -> Path:
    return path.with_name(f".{os.getpid()}.{path.name}")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and keep other runs out of it. The lock ends with its process."""
    import filelock  # Slow to import, and most commands need no lock.

    lock = filelock.FileLock(folder / _LOCK_FILE, timeout=0)
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise ValueError(
                f"Another run is using {folder}. Wait for it, or choose another output folder."
            ) from None
    try:
        check_writable(folder / _LOCK_FILE)  # An old lock file opens even in a read-only folder.
        yield
    finally:
        lock.release()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Make an OSError name `path`, instead of a temporary file or nothing."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, FileExistsError):  # From mkdir.
            cause = f"{error.filename} is a file, not a folder"
        named = type(error)(f"Could not write {path}: {cause}.")
        named.errno = error.errno
        raise named from None


def write_file(path: Path, content: str | bytes) -> None:
    """Write the file whole or not at all. Text is written as UTF-8."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    with atomic_write(path) as temporary:
        temporary.write_bytes(data)


def append_line(path: Path, line: str) -> None:
    """Append a JSON Lines record. A partial last line from a killed process is replaced."""
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            _end_last_line(file)
            file.write(line.encode() + b"\n")


def _end_last_line(file: BinaryIO) -> None:
    file.seek(max(0, file.tell() - 1))
    if file.read(1) not in (b"", b"\n"):
        file.seek(0)
        *_, last = file
        if _is_cut_short(last):
            file.truncate(file.tell() - len(last))
        else:
            file.write(b"\n")


def read_records(path: Path, parse: Callable[[dict[str, Any]], Record]) -> list[Record]:
    """Parse the records that `append_line` wrote, ignoring a partial last line."""
    records = []
    for number, line in enumerate(read_bytes(path, 2**32).splitlines(keepends=True), 1):
        if line.strip() and not _is_cut_short(line):
            with errors_at(f"{path}, line {number}"):
                try:
                    record = json.loads(line)
                except json.JSONDecodeError as error:
                    raise ValueError(
                        f"This is not JSON ({error.msg}). Mend or remove it."
                    ) from None
                if not isinstance(record, dict):
                    raise ValueError("Each line must hold one JSON object.")
                records.append(parse(record))
    return records


def _is_cut_short(line: bytes) -> bool:
    start = b'{"format": '
    if line.endswith(b"\n") or not start.startswith(line[: len(start)]):
        return False
    try:
        json.loads(line)
    except ValueError:
        return True
    return False
