"""Training runs that a benchmark keeps, so that it can be stopped and started again."""

from shape_assembly_env.cli import main


def trained(agent, options, out):
    """The agent, as `compare` names it. A finished run resumes to its end at once."""
    resume = ["--resume"] * (out / "checkpoint.safetensors").exists()
    main(["train", agent, *options.split(), "--out", str(out), *resume])
    return f"{agent}(weights={out / 'weights.safetensors'})"
