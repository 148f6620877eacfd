"""`python -m shape_assembly_env` is the `shape-assembly` command, as torchrun needs it."""

from .cli import main

if __name__ == "__main__":
    main()
