"""`python -m shape_assembly_env` is the `shape-assembly` command, in the form that torchrun takes."""

from .cli import main

if __name__ == "__main__":
    main()
