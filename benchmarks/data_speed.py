"""How many puzzles a second `PuzzleData` makes, by the processor time of one process."""

import statistics
import time

from recording import record

from shape_assembly_env import PuzzleData

BATCH, ROUNDS = 256, 5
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


def rate(**arguments):
    """The median of several batches, after one that loads the kernels."""
    size, seconds = 8 if "pixels_only" in arguments else BATCH, []
    data = PuzzleData(size, **arguments)
    for index in range(1 + ROUNDS):
        began = time.process_time()
        data[index]
        seconds.append(time.process_time() - began)
    return size / statistics.median(seconds[1:])


if __name__ == "__main__":
    rows = [(name, f"{rate(**arguments):,.0f}") for name, arguments in DATA.items()]
    record("data_speed", ("Data", "Puzzles a second"), rows)
