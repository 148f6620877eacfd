import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from helpers import RING, STAR, make, solution_of
from torch.utils.data import DataLoader

from shape_assembly_env import Assembly, PuzzleData, neighbours

PLAIN = [
    {},
    {"target": ["pentagon", "l-shape"], "num_fragments": (3, 9), "rotations": 4, "flips": True},
    {"cuts": "crossing", "noise": 0.01, "missing": 1},
    {"cuts": "jigsaw", "num_fragments": 6},
    {"target": STAR, "cuts": "voronoi"},
    {"puzzles": [solution_of(seed, rotations=8) for seed in range(3)]},
]


def examples(data, **scenario):
    """Each example, beside an environment that has been reset to its puzzle."""
    env = make(**scenario).unwrapped
    for index, batch in enumerate(data):
        for row in range(data.batch_size):
            obs, _ = env.reset(seed=None if index or row else data.seed)
            yield {name: values[row] for name, values in batch.items()}, env, obs


@pytest.mark.parametrize("scenario", [*PLAIN, {"rotations": "free", "flips": True}])
def test_vertex_batches_hold_the_environments_puzzles_with_their_solutions(scenario):
    data, agreed, either = PuzzleData(4, 2, seed=3, **scenario), 0, 0
    for example, env, obs in examples(data, **scenario, continuous=True, obs_type="vertices"):
        puzzle, count = env.puzzle, len(env.puzzle.fragments)
        for name in ("vertices", "target"):
            np.testing.assert_allclose(example[name].ravel(), obs[name], atol=1e-7)
        assert np.array_equal(example["fragment_mask"], obs["available"])
        sizes = [len(each.exterior.coords) - 1 for each in (puzzle.target, *puzzle.fragments)]
        assert [example["target_mask"].sum(), *example["vertex_mask"].sum(1)[:count]] == sizes
        for name, values in data.inputs(puzzle).items():
            np.testing.assert_allclose(values[0], example[name], atol=1e-7)
        placed = Assembly(puzzle, data.poses(puzzle, example["poses"])).placed
        for ours, true in zip(placed, env.solution.placed, strict=True):
            assert ours.hausdorff_distance(true) < 1e-6 * env.canvas.side
        marked = set(map(tuple, np.argwhere(example["neighbours"]).tolist()))
        pairs = {way for pair in neighbours(env.solution) for way in (pair, pair[::-1])}
        agreed, either = agreed + len(marked & pairs), either + len(marked | pairs)
    assert agreed > 0.95 * either


@pytest.mark.parametrize("scenario", [*PLAIN[:3], {"target": RING}])
def test_pixel_batches_stop_the_teacher_part_of_the_way(scenario):
    data, stops = PuzzleData(6, 2, obs_type="pixels", resolution=32, **scenario), set()
    for example, env, obs in examples(data, **scenario, resolution=32):
        actions = [env.canvas.action(*each) for each in enumerate(env.solution.poses)]
        assert np.array_equal(example["actions"][: len(actions)], actions)
        played = np.flatnonzero(obs["available"] - example["available"])
        sizes = obs["fragments"].sum((1, 2))
        for fragment in played:
            obs = env.step(actions[fragment])[0]
        assert all(np.array_equal(example[name], values) for name, values in obs.items())
        following = example["action"][0]
        assert np.array_equal(example["action"], actions[following]) and obs["available"][following]
        assert sizes[following] == sizes[obs["available"] > 0].max()
        stops.add(len(played))
    assert len(stops) > 3


@pytest.mark.parametrize("obs_type", ["vertices", "pixels"])
def test_workers_give_the_same_batches_in_the_same_order(obs_type):
    data = PuzzleData(3, 4, obs_type=obs_type, resolution=16)
    expected = list(data)
    loader = DataLoader(pickle.loads(pickle.dumps(data)), batch_size=None, num_workers=1)
    loaded = [{name: values.numpy() for name, values in batch.items()} for batch in loader]
    assert data_equivalence(loaded, expected) and not data_equivalence(expected[0], expected[1])
    assert data_equivalence(data[-2], expected[2])


def test_puzzles_with_no_solution_and_bad_predictions_are_refused():
    puzzle = solution_of().puzzle
    with pytest.raises(ValueError, match="no whole solution"):
        PuzzleData(puzzles=[puzzle])[0]
    with pytest.raises(ValueError, match="5 finite numbers for each of the 8"):
        PuzzleData().poses(puzzle, np.zeros((8, 2)))
    with pytest.raises(ValueError, match="num_fragments=8"):
        PuzzleData(num_fragments=4).inputs(puzzle)
