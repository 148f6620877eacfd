"""The puzzles that the confidences are fitted on. All are generated, and from the train split.

Each kind is a function from a generator of random numbers to a solution.
"""

from dataclasses import replace

import numpy as np
import printing
import shapely
from regression_puzzles import picture, wavering

from shape_assembly_agents.frn_join.dataset import SCENARIOS
from shape_assembly_agents.matcher.augmentation import augmented
from shape_assembly_env import Assembly, Face, Pose, Puzzle, PuzzleSource


def generated(rng, outline=0.0, **arguments):
    """It keeps its outline with this probability."""
    source = PuzzleSource(**{"rotations": "free", "target": "random"} | arguments)
    solution = source.next_entry(source.seeded(int(rng.integers(10**6, 10**9)))).solution
    target = solution.puzzle.target if rng.random() < outline else None
    return Assembly(replace(solution.puzzle, target=target), solution.poses)


def worn_fragments(rng):
    scenario = SCENARIOS[rng.integers(len(SCENARIOS))]
    count = scenario.get("missing", 0) + int(rng.integers(9, 33))
    solution = generated(rng, 0.15, **scenario | {"num_fragments": count})
    return solution if scenario.keys() & {"noise", "chips"} else augmented(solution, rng)


def lightly_worn(rng):
    cuts, missing = rng.choice(["fracture", "voronoi", "jigsaw"]), int(rng.choice([0, 0, 3]))
    wear = rng.choice([{"chips": rng.uniform(0.005, 0.035)}, {"noise": rng.uniform(0, 0.01)}, {}])
    solution = generated(rng, 0.3, cuts=str(cuts), num_fragments=(9, 36), missing=missing, **wear)
    return solution if wear else augmented(solution, rng)


def worn_prints(rng):
    cuts, chips = str(rng.choice(["voronoi", "voronoi", "fracture"])), rng.uniform(0.03, 0.055)
    return generated(rng, cuts=cuts, num_fragments=(12, 32), chips=chips, picture="generated")


def worn_polygons(rng):
    cuts = str(rng.choice(["bsp", "bsp", "crossing"]))
    noise = rng.uniform(-0.002, 0.014 if cuts == "bsp" else 0.024)
    missing = int(rng.choice([0, 0, 0, 2]))
    wear = {"noise": max(0.0, noise), "missing": missing}
    return generated(rng, 0.5, cuts=cuts, num_fragments=(10, 32), **wear)


def mixed(rng):
    """Parts of several puzzles, down to one fragment of each."""
    arguments = rng.choice(
        [
            {"cuts": "fracture", "chips": rng.uniform(0, 0.04)},
            {"cuts": "fracture", "noise": rng.uniform(0, 0.006)},
            {"cuts": "jigsaw", "noise": rng.uniform(0, 0.006)},
        ]
    )
    target, each = str(rng.choice(["square", "random"])), int(rng.choice([1, 1, 5, 12]))
    fragments, poses = [], []
    for number in range(max(2, int(rng.integers(8, 24)) // each)):
        one = generated(rng, target=target, num_fragments=(12, 16), **arguments)
        fragments += one.puzzle.fragments[:each]
        poses += [pose.followed_by(Pose(10 * number, 0)) for pose in one.poses[:each]]
    return Assembly(Puzzle(None, fragments, "free"), poses)


def parts(rng):
    """A square puzzle less a band across it, or whole, and a few strangers."""
    arguments = {"target": "square", "cuts": str(rng.choice(["jigsaw", "jigsaw", "fracture"]))}
    arguments |= {"num_fragments": int(rng.integers(3, 7)) ** 2, "chips": rng.uniform(0, 0.02)}
    own, other = (generated(rng, **arguments) for _ in range(2))
    across = shapely.get_coordinates(shapely.centroid(own.placed)) @ rng.dirichlet((1, 1))
    kept = np.flatnonzero(np.abs(across - 0.5) >= rng.choice([0, 0.1, 0.17]))
    strangers = int(rng.integers(1, 5))
    fragments = [*(own.puzzle.fragments[i] for i in kept), *other.puzzle.fragments[:strangers]]
    poses = [own.poses[i] for i in kept]
    poses += [pose.followed_by(Pose(10, 0)) for pose in other.poses[:strangers]]
    return Assembly(Puzzle(None, fragments, "free"), poses)


def jigsaws(rng):
    count, arguments = int(rng.integers(3, 11)) ** 2, {}
    arguments |= rng.choice([{"chips": rng.uniform(0, 0.05)}, {"noise": rng.uniform(0, 0.012)}])
    arguments |= rng.choice([{}, {}, {"picture": "generated"}, {"missing": count // 6}])
    return generated(rng, 0.15, target="square", cuts="jigsaw", num_fragments=count, **arguments)


def repeating_dies(rng):
    columns, error = int(rng.integers(4, 12)), rng.choice([0.001, 0.003, 0.005, 0.012, 0.024])
    pixels = picture(rng, columns, int(rng.choice([2, 3, 8, 32])))
    solution = printing.repeating_die(pixels, rng, columns, int(rng.integers(4, columns + 1)))
    dimming, puzzle = rng.choice([0, 0.2, 0.7]), solution.puzzle
    faces = [
        Face((face.image * (1 - dimming * rng.random())).astype(np.uint8), face.transform)
        for face in puzzle.faces
    ]
    fragments = [wavering(each, rng, error) for each in puzzle.fragments]
    faces = faces if rng.random() < 0.65 else None
    return Assembly(replace(puzzle, fragments=fragments, faces=faces), solution.poses)


def tiles(rng):
    across, turned, frame = int(rng.integers(3, 15)), *(rng.random(2) < 0.5).tolist()
    if rng.random() < 0.3:
        arguments = {"target": "square", "cuts": "tiles", "picture": "generated", "rotations": 4}
        return generated(rng, 1, num_fragments=min(across, 7) ** 2, noise=0.005, **arguments)
    worn = int(rng.choice([0, 0, 1, 2]))
    return printing.tiles(picture(rng, across, printing.TILE), rng, turned, worn, frame)


def rounded(rng):
    """Exact fragments, as a file with few digits holds them."""
    cuts = str(rng.choice(["bsp", "bsp", "voronoi", "crossing"]))
    solution, digits = generated(rng, 1, cuts=cuts, num_fragments=(6, 64)), rng.integers(5, 12)
    fragments = shapely.transform(solution.puzzle.fragments, lambda points: points.round(digits))
    return Assembly(replace(solution.puzzle, fragments=list(fragments)), solution.poses)


KINDS = (
    [worn_fragments] * 3 + [lightly_worn, worn_polygons, mixed, parts] * 2 + [parts, worn_polygons]
)
KINDS += [jigsaws, repeating_dies, tiles] * 2 + [repeating_dies, rounded, rounded, worn_prints]
