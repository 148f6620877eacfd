"""The processor time that each built-in agent takes for one of the paper's puzzles."""

from statistics import median

from recording import record

from shape_assembly_env import evaluate
from shape_assembly_env.evaluation.suites import SUITES

# The median leaves out the first puzzle's imports and compiling.
PUZZLES = 9

if __name__ == "__main__":
    agents = [name for name in SUITES["paper"].agents if name not in ("random", "oracle")]
    results = evaluate(agents, episodes=PUZZLES).results
    seconds = [
        median(each.cpu_seconds for each in results if each.agent == name) for name in agents
    ]
    row = ["Milliseconds", *(f"{1000 * each:,.0f}" for each in seconds)]
    record("agent_speed", ["Agent", *(f"`{name}`" for name in agents)], [row])
