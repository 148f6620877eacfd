"""Pictures of puzzles and assemblies. Only `window` imports pygame."""
