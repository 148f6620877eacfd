"""`frn-vertex` and `ppo-vertex` with continuous actions, beside an untrained network and others.

python benchmarks/corner_network.py DATA, where DATA holds puzzles/ and real/ as for real_pieces.py.
"""

import math
import sys
from pathlib import Path

import torch
from recording import record

from shape_assembly_agents.networks import CornerNetwork
from shape_assembly_env import evaluate, load_puzzles, make_agent
from shape_assembly_env.evaluation.table import with_margin

GENERATED = {
    "8 fragments": {"episodes": 500},
    "32 fragments": {"episodes": 100, "num_fragments": 32},
    "64 fragments": {"episodes": 50, "num_fragments": 64},
    "Voronoi, 8 fragments": {"episodes": 100, "cuts": "voronoi"},
    "Voronoi, 32 fragments": {"episodes": 50, "cuts": "voronoi", "num_fragments": 32},
}
FILES = ("puzzles/terashima-concave", "puzzles/terashima-turned", "real/crossing-light")


def scenarios(data):
    for name, arguments in GENERATED.items():
        yield name, arguments | {"rotations": "free"}
    for name in FILES:
        puzzles = load_puzzles(data / f"{name}.jsonl")
        yield Path(name).name, {"puzzles": puzzles, "episodes": len(puzzles)}


def cell(row):
    truth = [] if math.isnan(row.recall) else [f"{row.in_place:.0%} / {row.recall:.1%}"]
    lines = [with_margin(row.iou, row.iou_margin), *truth, f"{1000 * row.seconds:.0f} ms"]
    return "<br>".join(lines)


if __name__ == "__main__":
    torch.manual_seed(0)
    agents = {
        "`random`": "random",
        "untrained": make_agent("ppo-vertex", weights=CornerNetwork().eval()),
        "`ppo-vertex`": "ppo-vertex",
        "`frn-vertex`": "frn-vertex",
    }
    rows = []
    for name, arguments in scenarios(Path(sys.argv[1])):
        summary = evaluate(agents, continuous=True, **arguments).summary
        rows.append([name, summary[0].puzzles, *map(cell, summary)])
    heading = [f"{row.agent}<br>aids: {row.aids}" for row in summary]
    record("corner_network", ["Puzzles", "Count", *heading], rows)
