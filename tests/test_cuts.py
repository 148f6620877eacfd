"""Crossing cuts, fractures, jigsaws, wear, one's own cuts, and numbers of fragments that vary."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import shapely
from gymnasium.utils.env_checker import data_equivalence
from helpers import RING, STAR, command, make, shapely_iou, solution_of
from scipy.spatial import KDTree

from shape_assembly_env import Assembly, Puzzle, PuzzleSource, load_puzzles
from shape_assembly_env.canvas import diameter
from shape_assembly_env.generation.generator import PuzzleGenerator
from shape_assembly_env.generation.settings import CUTS, GeneratorSettings
from shape_assembly_env.geometry import ring_of
from shape_assembly_env.kernels import streams

TEE = [(1, 0), (2, 0), (2, 2), (3, 2), (3, 3), (0, 3), (0, 2), (1, 2)]


def strips(target, count, rng):
    left, bottom, right, top = target.bounds
    edges = [left, *np.sort(rng.uniform(left, right, count - 1)), right]
    return shapely.intersection(target, shapely.box(edges[:-1], bottom, edges[1:], top))


@pytest.mark.parametrize("target", ["square", "pentagon", STAR, TEE])
@pytest.mark.parametrize(
    ("cuts", "gaps"), [("crossing", 1e-9), ("fracture", 4e-3), ("jigsaw", 2e-3)]
)
def test_any_number_of_fragments_tiles_the_target(cuts, gaps, target):
    for count in (1, 2, 3, 7, 12, 16):
        arguments = {"cuts": cuts, "target": target, "num_fragments": count}
        solution = solution_of(count, **arguments)
        puzzle = solution.puzzle
        assert len(puzzle.fragments) == count
        assert shapely_iou(puzzle.target, solution.placed) > 1 - gaps
        assert sum(shapely.area(puzzle.fragments)) == pytest.approx(puzzle.target.area, rel=gaps)
        room = PuzzleSource(**arguments).max_vertices
        assert max(len(ring_of(fragment)) for fragment in puzzle.fragments) <= room


def test_crossing_cuts_run_through_the_whole_target():
    placed = solution_of(cuts="crossing", num_fragments=20).placed
    corners = np.concatenate([ring_of(fragment) for fragment in placed])
    inner = corners[(np.abs(corners - 0.5) < 0.5 - 1e-9).all(1)]
    assert set(KDTree(inner).query_ball_point(inner, 1e-9, return_length=True)) == {4}


@pytest.mark.parametrize("cuts", ["fracture", "jigsaw"])
def test_neither_the_order_nor_the_spacing_of_vertices_gives_neighbours_away(cuts):
    solution = solution_of(cuts=cuts, num_fragments=12, rotations="free")
    for fragment in solution.puzzle.fragments:
        assert fragment.exterior.is_ccw and fragment.exterior.coords[0][1] == fragment.bounds[1]
    rings = [ring_of(fragment) for fragment in solution.placed]
    middles = np.concatenate([(ring + np.roll(ring, 1, 0)) / 2 for ring in rings])
    assert len(middles) > 400 and len(KDTree(middles).query_pairs(1e-6)) < 3


@pytest.mark.parametrize(
    "scenario",
    [{}, {"cuts": "crossing"}, {"cuts": "fracture"}, {"cuts": "jigsaw"}, {"target": RING}],
)
def test_wear_is_uneven_inward_and_bounded(scenario):
    whole, worn = (solution_of(**scenario, noise=noise) for noise in (0, 0.005))
    most, depths = 0.005 * diameter(whole.puzzle.target), []
    for before, after in zip(whole.placed, worn.placed, strict=True):
        assert after.difference(before).area < 1e-12 and after.area < 0.999 * before.area
        corners = shapely.points(shapely.get_coordinates(after))
        depths += shapely.distance(corners, before.boundary).tolist()
    assert min(depths) < most / 4 and most / 2 < max(depths) <= most


@pytest.mark.parametrize(
    "scenario",
    [
        {"cuts": "voronoi", "target": "pentagon", "noise": 0.01},
        {"target": "l-shape", "num_fragments": 11},
        {"target": STAR},
        {"cuts": "crossing", "noise": 0.01},
        {"cuts": "voronoi", "missing": 1, "noise": 0.002, "chips": 0.02},
    ],
)
def test_the_kernels_cut_and_wear_as_shapely_does(scenario):
    generator, rng, compared = (
        PuzzleGenerator(GeneratorSettings(**scenario)),
        np.random.default_rng(0),
        0,
    )
    count = generator.num_fragments
    for _ in range(10):
        cutter, _, uniforms = generator.split_draw(rng.random(generator.draw_size), count)
        if rings := cutter.rings(count, uniforms):
            fast = map(shapely.Polygon, np.split(rings.points, rings.starts[1:-1]))
            for ours, theirs in zip(fast, cutter.by_shapely(count, uniforms, None), strict=True):
                np.testing.assert_allclose(ring_of(ours), ring_of(theirs), rtol=0, atol=1e-10)
            compared += 1
    assert compared >= 8


@pytest.mark.parametrize(
    ("box", "count", "sides"),
    [
        ((0, 0, 1, 1), 9, (1 / 3, 1 / 3)),
        ((0, 0, 1, 1), 8, (1 / 4, 1 / 2)),
        ((0, 0, 1, 1), 7, (1 / 7, 1)),
        ((0.1, -7, 20.1, 23), 54, (10 / 3, 10 / 3)),
    ],
)
def test_tiles_are_equal_to_the_last_bit(box, count, sides):
    solution = solution_of(cuts="tiles", target=shapely.box(*box), num_fragments=count)
    (tile,) = set(solution.puzzle.fragments)
    assert tile.equals(tile.envelope) and np.multiply(tile.bounds[2:], 2) == pytest.approx(sides)
    assert shapely_iou(solution.puzzle.target, solution.placed) == pytest.approx(1)


@pytest.mark.parametrize("chips", [0.002, 0.02, 0.1])
@pytest.mark.parametrize(
    "scenario",
    [
        *({"cuts": cuts} for cuts in (*CUTS, strips)),
        {"cuts": "jigsaw", "target": STAR, "noise": 0.005, "rotations": "free", "flips": True},
        {"cuts": "fracture", "missing": 1, "eroded": 1, "distorted": 1},
        {"target": RING},
    ],
)
def test_chips_take_from_every_fragment_of_the_same_cut(scenario, chips):
    whole, chipped = (solution_of(**scenario, chips=each) for each in (0, chips))
    depth, losses = chips * (whole.puzzle.target.area / 8) ** 0.5, []
    for before, after in zip(whole.placed, chipped.placed, strict=True):
        assert after.difference(before).area < 1e-12 and before.area / 4 < after.area < before.area
        losses.append((before.area - after.area) / before.length / depth)
    assert (0.1 if chips == 0.1 else 0.4) < np.median(losses) < 0.9
    room = PuzzleSource(**scenario, chips=chips).max_vertices
    assert shapely.get_num_coordinates(chipped.puzzle.fragments).max() <= room + 1


def test_chips_round_corners_and_bite_edges():
    depth, turns, bites = 0.02 / 3, [], []
    for tile in solution_of(cuts="tiles", num_fragments=9, chips=0.02).puzzle.fragments:
        ways = np.diff(ring_of(tile) @ (1, 1j), append=ring_of(tile)[0] @ (1, 1j))
        turns.append(np.angle(ways / np.roll(ways, 1), deg=True).max())
        corners = shapely.points(ring_of(tile))
        bites.append(shapely.distance(corners, tile.convex_hull.exterior).max())
    assert np.median(turns) < 55 and 0.8 * depth < np.median(bites) < 2.5 * depth


@pytest.mark.parametrize("seed", [0, 7, 2**32 + 5, 2**53 - 1])
def test_a_stream_gives_numpys_uniforms(seed):
    stream, drawn = streams.seeded_stream(seed), np.empty(50)
    streams.fill_uniforms(stream, drawn)
    resumed = streams.generator_of(stream).random(5)
    assert [*drawn, *resumed] == np.random.default_rng(seed).random(55).tolist()


def test_an_own_cut_function_plugs_in_itself_or_by_name():
    sources = [PuzzleSource(cuts=cuts, target=STAR) for cuts in (strips, "test_cuts:strips")]
    first, second = (source.next_entry(source.seeded(0)) for source in sources)
    assert first == second and first.solution.iou == pytest.approx(1)
    assert sources[0].describe() == sources[1].describe()
    json.dumps(sources[0].describe())

    def edited(target, count, rng):
        return strips(target, count, np.random.default_rng(1))

    edited.__qualname__ = "strips"
    assert PuzzleSource(cuts=edited, target=STAR).describe() != sources[0].describe()


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ([shapely.box(0, 0, 1, 1)], "returned 1 fragments when asked for 2"),
        ([shapely.box(0, 0, 0.4, 1), shapely.box(0.5, 0, 1, 1)], "leave 10% of it bare"),
        ([shapely.box(0, 0, 0.7, 1), [(0.5, 0), (1, 0), (1, 1), (0.5, 1)]], "overlap by 20%"),
        ([shapely.box(0, 0, 0.5, 1), shapely.box(0.5, 0, 2, 1)], "overhang by 100%"),
        (["left", "right"], "fragment 0 must be a Polygon"),
        (None, "must return a list"),
        (
            np.array([shapely.box(0, y, 1, y + 0.5).segmentize(0.05) for y in (0, 0.5)]),
            "max_vertices=6",
        ),
    ],
)
def test_an_own_cut_that_is_wrong_is_told_how(returned, cause):
    with pytest.raises(ValueError, match=cause):
        make(cuts=lambda *_: returned, num_fragments=2, obs_type="vertices").reset()


@pytest.mark.parametrize("scenario", [{}, {"cuts": "voronoi"}, {"target": RING}])
def test_counts_vary_and_each_gives_the_puzzle_of_that_fixed_count(scenario):
    env, counts = make(**scenario, num_fragments=(3, 5), resolution=32).unwrapped, set()
    for seed in range(10):
        obs, _ = env.reset(seed=seed)
        counts.add(count := int(obs["available"].sum()))
        fixed = make(**scenario, num_fragments=count, resolution=32).unwrapped
        assert np.array_equal(fixed.reset(seed=seed)[0]["fragments"], obs["fragments"][:count])
        assert fixed.puzzle == env.puzzle and not obs["fragments"][count:].any()
    assert counts == {3, 4, 5}


def test_a_count_set_at_reset_holds_until_another_or_a_seed():
    envs = gym.make_vec("ShapeAssembly-v0", 4, obs_type="vertices")
    envs.reset(seed=0, options={"num_fragments": 1})
    envs.step([[0, 9, 9]] * 4)
    assert envs.step([[0, 9, 9]] * 4)[0]["available"].sum(1).tolist() == [1] * 4
    assert set(envs.reset(options={"num_fragments": (2, 3)})[0]["available"].sum(1)) == {2, 3}
    assert envs.reset(seed=0)[0]["available"].all()
    env = make().unwrapped
    obs, _ = env.reset(seed=0, options={"num_fragments": 3})
    state = env.get_state()
    assert env.reset()[0]["available"].sum() == 3
    assert env.reset(seed=0)[0]["available"].all()
    assert data_equivalence(env.set_state(state), obs)
    with pytest.raises(ValueError, match="hold 8 fragments, not 9"):
        env.reset(options={"num_fragments": 9})


def test_given_assemblies_keep_their_solutions_and_max_vertices_makes_room():
    solution = solution_of(target="hexagon")
    env = make(puzzles=[solution]).unwrapped
    env.reset()
    assert env.solution == solution
    env = make(obs_type="vertices", max_vertices=7).unwrapped
    assert env.reset(options={"puzzle": solution})[0]["target"].shape == (14,)
    assert env.solution == solution


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"cuts": "torn"}, "Unknown cuts 'torn'. Choose from .*tiles, or module:function"),
        ({"cuts": "nowhere:cut"}, "Cannot load the cuts"),
        ({"cuts": "jigsaw", "target": RING}, "no holes"),
        ({"cuts": "tiles", "target": "hexagon"}, "needs an upright rectangle"),
        ({"chips": 0.5}, "chips, unless 0, must be .* at most 0.1"),
        ({"noise": -0.1}, "noise, unless 0, must be"),
        ({"noise": 0.01, "puzzles": "tangram"}, "noise cannot apply"),
        ({"num_fragments": (5, 3)}, "from 5 to"),
        ({"num_fragments": (2, 8), "eroded": 3}, "3 of 2 fragments"),
        ({"max_vertices": 5, "cuts": "voronoi"}, "can give a shape 11 vertices"),
    ],
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        make(**arguments)


def test_the_flags_reach_the_generator():
    command("generate --cuts crossing --noise 0.01 --num-fragments 3-6 --count 8 --out set.jsonl")
    puzzles = load_puzzles(Path("set.jsonl"))
    assert len({len(puzzle.fragments) for puzzle in puzzles} & {3, 4, 5, 6}) > 1
    assert all(0.9 < solution.iou < 0.995 for solution in puzzles.solutions)


def test_two_target_files_of_one_name_are_both_used():
    for folder, width in (("a", 2), ("b", 3)):
        Path(folder).mkdir()
        rectangle = f'<svg><rect width="{width}" height="1"/></svg>'
        Path(folder, "target.svg").write_text(rectangle)
    command("generate --target a/target.svg,b/target.svg --count 8 --out set.jsonl")
    assert len({puzzle.target for puzzle in load_puzzles("set.jsonl")}) == 2


def test_a_partly_placed_assembly_is_no_solution_unless_the_rest_is_foreign():
    solution = solution_of()
    with pytest.raises(ValueError, match="7 of 8 fragments placed"):
        make(puzzles=[Assembly(solution.puzzle, [None, *solution.poses[1:]])])
    puzzle = Puzzle(
        solution.puzzle.target, [*solution.puzzle.fragments, shapely.box(0, 0, 0.3, 0.3)]
    )
    make(puzzles=[Assembly(puzzle, [*solution.poses, None])]).reset()
