"""FRN's aggregations at an equal, short budget, and how one trained on Square generalises.

Takes about 20 minutes on one core. The runs stay in runs/studies, and are not trained twice.
"""

from pathlib import Path

from recording import record

from shape_assembly_env import evaluate
from shape_assembly_env.cli import main
from shape_assembly_env.evaluation.table import with_margin

UPDATES = 700
PUZZLES = 200
PUBLISHED = {"fram": 0.882, "mean": 0.863, "max": 0.856, "none": 0.863}
ELSEWHERE = {
    "square, 8 fragments (as trained)": {},
    "pentagon": {"target": "pentagon"},
    "hexagon": {"target": "hexagon"},
    "square, 4 fragments": {"num_fragments": 4},
    "square, 16 fragments": {"num_fragments": 16},
}


def trained_on_square(aggregation):
    out = Path("runs", "studies", aggregation)
    if not (out / "weights.safetensors").exists():
        options = f"--aggregation {aggregation} --updates {UPDATES} --validations 1 --out {out}"
        resume = ["--resume"] * (out / "checkpoint.safetensors").exists()
        main(["train", "frn", "--target", "square", *options.split(), *resume])
    return f"frn(weights={out / 'weights.safetensors'})"


def score(agent, **scenario):
    (row,) = evaluate([agent], episodes=PUZZLES, **scenario).summary
    return with_margin(row.iou, row.iou_margin)


if __name__ == "__main__":
    agents = {name: trained_on_square(name) for name in PUBLISHED}
    rows = [(name, score(agent), PUBLISHED[name]) for name, agent in agents.items()]
    record("aggregation", ("Aggregation", "IoU", "Published (follow-up paper)"), rows)
    rows = [
        (name, score(agents["fram"], **scenario), score("random", **scenario))
        for name, scenario in ELSEWHERE.items()
    ]
    record("generalisation", ("Played on", "FRN trained on Square", "random"), rows)
