"""The `shape-assembly` command. Each subcommand's module has a `run(arguments)`."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from ..compiling import plain_interrupts

COMMANDS = {
    "compare": "put agents through the same puzzles, and report",
    "solve": "put your own pieces together",
    "play": "assemble by hand, or watch an agent",
    "train": "train a learned agent",
    "generate": "write a set of puzzles with their solutions",
}


def main(arguments: Sequence[str] | None = None) -> None:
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
    try:
        with plain_interrupts():
            importlib.import_module(f".{command}", __name__).run(words[1:])
    except BrokenPipeError:  # Whoever read the output, such as `head`, has seen enough.
        sys.exit(1)
    except (ValueError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", *interrupt.args, file=sys.stderr)
        sys.exit(130)
