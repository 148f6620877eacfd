"""How many puzzles a second `PuzzleData` makes, in one process."""

from recording import record
from timing import rates

from shape_assembly_env import PuzzleData

BATCH = 64
MATCHING = {"step": 0.05, "anchored": True}
DATA = {
    "The paper's puzzles": {},
    "Crossing cuts, noise 0.005": {"cuts": "crossing", "noise": 0.005},
    "Fracture": {"cuts": "fracture"},
    "Jigsaw": {"cuts": "jigsaw"},
    "Fracture, with mates and an anchor": {"cuts": "fracture", **MATCHING},
    "Jigsaw, with mates and an anchor": {"cuts": "jigsaw", **MATCHING},
    "Fracture, 24 fragments": {"cuts": "fracture", "num_fragments": 24},
    "Jigsaw, 24 fragments": {"cuts": "jigsaw", "num_fragments": 24},
    "Fracture, chips 0.02": {"cuts": "fracture", "chips": 0.02},
    "Fracture, with mates and colours": {"cuts": "fracture", "picture": "generated", **MATCHING},
    "The paper's puzzles, `pixels_only`": {"pixels_only": True},
    "The paper's puzzles, as pictures": {"obs_type": "pixels"},
}


def worker(**arguments):
    size = 4 if "pixels_only" in arguments else BATCH
    batches = iter(PuzzleData(size, batches=10**9, **arguments))
    return lambda: next(batches) and size


if __name__ == "__main__":
    rate = rates({name: worker(**arguments) for name, arguments in DATA.items()}, 0.3, rounds=5)
    record("data_speed", ("Data", "Puzzles a second"), [(n, f"{r:,.0f}") for n, r in rate.items()])
