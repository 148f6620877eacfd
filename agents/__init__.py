"""The learned agents and the solver. Make agents by name, with `shape_assembly_env.make_agent`."""

__all__: list[str] = []
