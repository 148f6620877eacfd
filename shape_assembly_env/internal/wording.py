"""Helpers for wording messages."""

import re
import zlib
from collections.abc import Iterable

# The folders of a path that starts outside the working one, up to where another such path starts.
_PATH_START = r"""(^|[=,\s'"(])(?:[A-Za-z]:|~\w*|\.\.)?[\\/]"""
_FOLDERS = re.compile(rf"{_PATH_START}(?:(?:(?!{_PATH_START}).)*[\\/])?(?=[^\\/\s])")


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], most: int = 20) -> str:
    """Join the distinct names with commas. After `most` of them, only count the rest."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more


def without_folders(text: str) -> str:
    """Shorten each path outside the working folder to ".../name", for files that get shared."""
    return _FOLDERS.sub(r"\1.../", text)


def shareable_name(name: str) -> str:
    """`without_folders`, plus a checksum if it removed any, so that names stay distinct."""
    short = without_folders(name)
    return name if short == name else f"{short} #{zlib.crc32(name.encode(errors='replace')):08x}"
