"""Nothing that an agent gets of a fragment depends on where it lay."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import RING, command, make, solution_of

from shape_assembly_env import Assembly, Pose, Puzzle, evaluate, load_puzzles, save_puzzles
from shape_assembly_env.episodes.source import PuzzleSource
from shape_assembly_env.generation.scramble import scramble, scramble_puzzle
from shape_assembly_env.geometry import box_centre
from shape_assembly_env.kernels.rings import lowest_vertex


class Onlooker:
    def __init__(self):
        self.seen = []

    def assemble(self, puzzle, rng):
        self.seen.append(puzzle)
        return [None] * len(puzzle.fragments)


class SteppingOnlooker:
    obs_type = "vertices"

    def __init__(self):
        self.seen = []

    def reset(self, puzzle, canvas, rng):
        self.seen.append(canvas.puzzle)

    def act(self, obs, assembly):
        return [obs["available"].argmax(), 0, 0, 0][: 3 + (assembly.puzzle.rotations != 1)]


def told_of_distance(puzzles, solutions):
    """R² of the fragments' distances from the origin, fitted to their coordinates' denominators."""
    bits, distances = [], []
    for puzzle, solution in zip(puzzles, solutions, strict=True):
        for fragment, placed in zip(puzzle.fragments, solution.placed, strict=True):
            values = shapely.get_coordinates(fragment).ravel().tolist()
            own = [value.as_integer_ratio()[1].bit_length() for value in values]
            bits.append([1, max(own), np.median(own), min(own)])
            distances.append(np.log(np.hypot(*box_centre(placed))))
    fit = np.array(bits) @ np.linalg.lstsq(bits, distances)[0]
    return 1 - np.var(distances - fit) / np.var(distances)


def given(agent, **arguments):
    comparison = evaluate([agent], **arguments)
    assert not comparison.summary[0].failed
    return agent.seen, list(map(comparison.solution, comparison.results))


def with_last_bits_that_tell(solution):
    """As earlier releases stored a puzzle. Scaling it fills the last bits."""
    target, *placed = shapely.transform([solution.puzzle.target, *solution.placed], lambda p: p / 3)
    poses = [Pose(*box_centre(shape)) for shape in placed]
    fragments = [pose.inverse().apply(shape) for pose, shape in zip(poses, placed, strict=True)]
    return Assembly(Puzzle(target, fragments), poses)


@pytest.mark.parametrize(
    "scenario",
    [
        {},
        {"cuts": "fracture", "chips": 0.03, "rotations": "free", "continuous": True},
        {"cuts": "voronoi", "target": RING, "rotations": 4, "flips": True},
    ],
)
def test_the_last_bits_of_generated_fragments_do_not_tell_where_they_lay(scenario):
    assert told_of_distance(*given(Onlooker(), num_fragments=32, episodes=8, **scenario)) < 0.1


def test_nor_do_those_of_an_export():
    command("export --task worn-bsp-v2 --episodes 8 -o inputs.jsonl")
    _, solutions = given(Onlooker(), task="worn-bsp-v2", episodes=8)
    assert told_of_distance(load_puzzles("inputs.jsonl"), solutions) < 0.1


@pytest.mark.parametrize("agent", [Onlooker, SteppingOnlooker])
def test_nor_do_those_of_a_stored_puzzle_or_its_names(agent):
    stored = [with_last_bits_that_tell(solution_of(seed, num_fragments=32)) for seed in range(8)]
    assert told_of_distance([each.puzzle for each in stored], stored) > 0.3
    labels = [{"id": number, "sheet": "a"} for number in range(33)]
    named = [replace(s, puzzle=replace(s.puzzle, name="seed-1", properties=labels)) for s in stored]
    seen, solutions = given(agent(), puzzles=named)
    assert told_of_distance(seen, solutions) < 0.1
    assert (seen[0].name, seen[0].properties) == ("", ({"sheet": "a"},) * 33)
    assert evaluate([agent()], puzzles=named[:1]).results[0].puzzle == "seed-1"


def test_nor_do_those_of_a_file_whose_pieces_lie_assembled():
    solutions = []
    for seed in range(8):
        cut = solution_of(seed, num_fragments=32)
        save_puzzles(Path("cut.geojson"), [Puzzle(cut.puzzle.target, cut.placed)])
        solutions += load_puzzles("cut.geojson", seed=seed).solutions
    assert told_of_distance([each.puzzle for each in solutions], solutions) < 0.1


def test_a_shape_is_given_in_the_same_bytes_wherever_and_however_it_was_drawn():
    shell = [(0, 0), (0.3, 0), (0.3, 0.2), (0.15, 0.3), (0, 0.2)]
    holes = [shapely.box(x, 0.05, x + 0.05, 0.1).exterior.coords for x in (0.05, 0.2)]
    rng, seen = np.random.default_rng(0), set()
    for trial in range(20):
        way = (-1) ** trial
        shape = shapely.Polygon(np.roll(shell, trial, axis=0)[::way], holes[::way])
        pose = Pose(*rng.uniform(-1, 1, 2), 18 * trial)
        (scrambled,) = scramble([pose.apply(shape)], 20, False, np.array([0, (trial + 0.5) / 20]))
        seen.add(scrambled.shape.wkb)
    assert len(seen) == 1


def test_a_puzzle_far_from_the_origin_keeps_its_shapes():
    cut = solution_of()
    target, *placed = map(Pose(1e5, -1e5).apply, [cut.puzzle.target, *cut.placed])
    assert scramble_puzzle(Puzzle(target, placed), 1, 0).iou == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("cuts", ["mondrian", "tiles"])
def test_observations_hold_no_rounding_errors_beside_zero(cuts):
    env = make(cuts=cuts, num_fragments=9, rotations=8, flips=True, obs_type="vertices")
    triangles = make(target=[(0, 0), (1, 0), (0.5, 1)], num_fragments=1, obs_type="vertices")
    seen = [each.reset(seed=seed)[0] for each in (env, triangles) for seed in range(5)]
    values = np.concatenate([obs["vertices"].ravel() for obs in seen])
    near_zero = values[np.abs(values) < 1e-9]
    assert len(near_zero) and not near_zero.any() and not np.signbit(near_zero).any()


def test_the_kernels_rings_start_at_their_lowest_vertex():
    source = PuzzleSource(cuts="jigsaw", num_fragments=9, rotations=4, flips=True)
    points, starts = source.generator.ring_puzzle(
        source.seeded(0).random(source.draw_size), 9
    ).rings
    assert [lowest_vertex(ring) for ring in np.split(points, starts[1:-1])[1:]] == [0] * 9


def test_the_solution_of_many_fragments_is_still_a_success():
    played = evaluate("oracle", num_fragments=512, episodes=1, success_iou=1, continuous=True)
    assert played.results[0].is_success and played.results[0].iou > 1 - 1e-11
