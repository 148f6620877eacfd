"""The kernels against shapely, and the generator's promises."""

import numpy as np
import pytest
import shapely
from helpers import RING, SCENARIOS, STAR, make, shapely_iou, solution_of
from shapely import Polygon

from shape_assembly_baselines.fit.maps import Footprint, Surface
from shape_assembly_baselines.fit.pictures import erased
from shape_assembly_env import Assembly, Canvas, Pose, Puzzle
from shape_assembly_env.geometry import box_centre

SLIVER = Polygon([(0, 0), (3, 1e-7), (0, 2e-7)])
AWKWARD = [
    RING,
    RING,
    shapely.box(0, 0, 1, 1),
    shapely.box(0, 0, 1, 1),
    SLIVER,
    Polygon(np.divide(STAR, 5)),
]


@pytest.mark.parametrize("on_lattice", [True, False])
def test_iou_equals_shapelys(on_lattice):
    """On the lattice, edges are shared and identical fragments are stacked."""
    puzzle, rng = Puzzle(RING, AWKWARD), np.random.default_rng(0)
    for _ in range(150):
        values = rng.integers(3, size=(6, 3)) if on_lattice else rng.uniform(-1, 3, (6, 3))
        poses = [Pose(x, y, 90 * turn, rng.random() < 0.3) for x, y, turn in values]
        assembly = Assembly(puzzle, poses)
        assert assembly.iou == pytest.approx(shapely_iou(RING, assembly.placed), abs=1e-9)


@pytest.mark.parametrize("spread", [0, 1e-15, 0.05])
def test_a_heap_of_round_fragments_fits_the_clipping_buffers(spread):
    rng, disc = np.random.default_rng(0), shapely.Point(0, 0).buffer(1, 100)
    poses = [Pose(*rng.normal(0, spread, 2), 7 * index) for index in range(5)]
    heap = Assembly(Puzzle(disc, [disc] * 5, "free"), poses)
    assert heap.iou == pytest.approx(shapely_iou(disc, heap.placed), abs=1e-9)


@pytest.mark.parametrize("scenario", [*SCENARIOS[:7], {"target": RING}, {"num_fragments": 64}])
def test_fragments_tile_the_target(scenario):
    for seed in range(8):
        solution = solution_of(seed, **scenario)
        target = solution.puzzle.target
        assert shapely.area(solution.placed).sum() == pytest.approx(target.area)
        assert shapely_iou(target, solution.placed) == pytest.approx(1, abs=1e-9)


def test_the_papers_cut_joins_the_middle_halves_of_opposite_edges():
    ends = []
    for seed in range(100):
        points = shapely.get_coordinates(solution_of(seed, num_fragments=2).placed[0])[:-1].round(9)
        cut = points[((points % 1) != 0).any(1)]
        assert np.ptp(cut, axis=0).max() == 1
        ends += cut[cut % 1 != 0].tolist()
    assert 0.25 <= min(ends) < 0.27 and 0.73 < max(ends) <= 0.75


def test_mondrian_cuts_are_axis_aligned():
    fragments = solution_of(cuts="mondrian", num_fragments=16).puzzle.fragments
    assert shapely.area(fragments) == pytest.approx(shapely.area(shapely.envelope(fragments)))


@pytest.mark.parametrize("kind", ["eroded", "distorted"])
def test_damage_takes_its_share_and_stays_inside(kind):
    solution = solution_of(**{kind: 8}, damage=0.2)
    assert shapely.area(solution.placed).sum() == pytest.approx(0.8)
    assert solution.iou == pytest.approx(0.8)


@pytest.mark.parametrize("scenario", [{}, {"cuts": "voronoi"}, {"rotations": 4, "flips": True}])
def test_neither_order_of_fragments_nor_of_vertices_tells_the_solution(scenario):
    places = []
    for seed in range(120):
        solution = solution_of(seed, num_fragments=4, **scenario)
        places.append([box_centre(shape) for shape in solution.placed])
        for fragment in solution.puzzle.fragments:
            assert box_centre(fragment) == pytest.approx([0, 0], abs=1e-12)
            assert fragment.exterior.is_ccw
            assert fragment.exterior.coords[0][1] == pytest.approx(fragment.bounds[1])
    # An unshuffled slot would lie about 0.25 off the centre.
    assert np.abs(np.mean(places, axis=0) - 0.5).max() < 0.08


def test_splits_share_no_puzzle():
    areas = {
        round(solution_of(seed, split=split).puzzle.fragments[0].area, 12)
        for split in ("train", "validation", "test")
        for seed in range(30)
    }
    assert len(areas) == 90


def test_a_pixel_is_set_if_its_centre_is_inside():
    solution = solution_of(target="l-shape", rotations=12, flips=True)
    canvas, centres = Canvas(solution.puzzle, 64), (np.arange(64) + 0.5) / 64 - 0.5
    x, y = np.meshgrid(
        centres * canvas.side + canvas.centre[0], -centres * canvas.side + canvas.centre[1]
    )
    for fragment, shape in enumerate(solution.puzzle.fragments):
        placed = canvas.pose([fragment, 32, 32, 3 * fragment + 1]).apply(shape)
        assert np.array_equal(
            canvas.picture(fragment, 3 * fragment + 1) > 0, shapely.contains_xy(placed, x, y)
        )


def test_poses_mirror_then_turn_then_move():
    pose = Pose(10, 0, 90, True)
    assert pose.apply(Polygon([(1, 0), (2, 0), (1, 3)])).exterior.coords[:3] == [
        (10, -1),
        (10, -2),
        (7, -1),
    ]
    for each in (pose, Pose(1, 2, 30)):
        assert each.followed_by(each.inverse()).apply(RING).equals_exact(RING, 1e-12)


def test_the_overlap_map_counts_what_a_placement_would_cover():
    env = make()
    env.reset(seed=0)
    obs = env.step([0, 60, 60])[0]
    free, footprint = obs["remaining"][0], Footprint(obs["fragments"][1])
    overlap = Surface(free).maps(footprint, 0, 0, 128, 128)[0]
    for row, column in np.random.default_rng(0).integers(128, size=(30, 2)):
        covered = np.count_nonzero(free) - np.count_nonzero(
            erased(free, footprint.picture, row, column)
        )
        assert overlap[row, column] * footprint.area == pytest.approx(covered, abs=0.01)
