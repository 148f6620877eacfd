"""The `shape-assembly` command. Each subcommand's module has a `run`, which takes its flags."""

import argparse
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_type_hints

from ..internal.compiling import plain_interrupts
from ..internal.launch import INTERRUPTED, safe_interrupts

COMMANDS = {
    "compare": "put agents through the same puzzles, and report",
    "solve": "put your own pieces together",
    "serve": "take photos, solve and build in a browser",
    "matches": "list the likeliest joins of each piece",
    "locate": "find where pieces go on the box's picture",
    "show": "draw how a file is read",
    "play": "assemble by hand, or watch an agent",
    "train": "train a learned agent",
    "generate": "write a set of puzzles with their solutions",
    "export": "write a task's inputs, to solve them elsewhere",
    "score": "score a file of poses for a task",
    "tiles": "run the published tile benchmarks on your pictures",
}


def main(arguments: Sequence[str] | None = None) -> None:
    # A name that the output's encoding lacks must not end a command that has done its work.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    listing = "\n".join(f"  {name:10}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="shape-assembly",
        usage="%(prog)s COMMAND [OPTIONS]",
        description=f"Cut a polygon into fragments, and put them back.\n\ncommands:\n{listing}",
        epilog="Example: shape-assembly compare --agents greedy,frn --episodes 20",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=version("shape-assembly"))
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="each has its --help")
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    command = parser.parse_args(words[:1]).command
    sys.path.append(str(Path.cwd()))  # So that module:Class finds the user's own file.
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from .flags import parse  # Slow to import, and --help needs none of it.

    run = importlib.import_module(f".{command}", __name__).run
    flags = get_type_hints(run).get("options")  # Those of `train` depend on its first word.
    try:
        with safe_interrupts(), plain_interrupts(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            run(parse(flags, command, words[1:]) if flags else words[1:])
    except BrokenPipeError:  # Whoever read the output, such as `head`, has seen enough.
        sys.exit(1)
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", *interrupt.args, file=sys.stderr)
        sys.exit(INTERRUPTED)
    except (ImportError, RuntimeError) as error:  # What Ctrl-C becomes while a library loads.
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        sys.exit(INTERRUPTED)


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    """Without the line of source code, which means nothing to a command's user."""
    print(f"Warning: {message}", file=sys.stderr)
