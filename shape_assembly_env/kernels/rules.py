"""The rules of the game, for one board. They know nothing of Gymnasium or of actions."""

from ..internal.arrays import Floats
from ..internal.compiling import tight_kernel
from .boards import NEW_EPISODE, NOT_PLACED, BoardView, RuleSet
from .coverage import Buffers, index_shape, iou_from_areas, newly_covered
from .raster import INK, clear_rows, paint, paint_and_move
from .rings import centre, copy_points, shift, turn
from .shapes import TARGET, orient, shape_area, shape_points

# Fragments are rounded to a fine grid, so a perfect assembly may lack this share of its IoU.
IOU_ROUNDING = 1e-10


@tight_kernel
def begin(board: BoardView, rules: RuleSet) -> None:
    """Start an episode on the shapes that the board holds. Spare slots are unavailable."""
    given, scene, stats = board.given, board.scene, board.stats
    fragments, fragments_area = stats["fragments"], 0.0
    copy_points(shape_points(given, TARGET), scene.shapes.points)
    index_shape(scene, TARGET)
    for shape in range(len(scene.placed)):
        scene.placed[shape] = False
        area = shape_area(given, shape) if shape <= fragments else 0.0
        if shape == TARGET:
            stats["target_area"] = area
        else:
            fragments_area += area
            board.available[shape - 1] = shape <= fragments
            for field in range(board.poses.shape[1]):
                board.poses[shape - 1, field] = 0
        if rules.pixels:
            picture, middle = board.pictures[shape], rules.resolution // 2
            clear_rows(picture, board.spans[shape])
            shown = shape <= fragments
            board.spans[shape] = paint(given, shape, picture, middle, middle, INK) if shown else 0

    # Surplus fragments can be stacked, so only a lack of area lowers the best IoU.
    best_iou = min(1.0, fragments_area / stats["target_area"])
    stats["success_iou"] = rules.success_iou * best_iou * (1 - IOU_ROUNDING)
    stats["inside"] = stats["covered"] = stats["iou"] = stats["coverage"] = stats["reward"] = 0.0
    stats["steps"], stats["left"], stats["loaded"] = 0, fragments, True
    stats["painted"] = stats["rewarded"] = NEW_EPISODE
    stats["is_success"] = stats["invalid_action"] = False
    stats["terminated"] = stats["truncated"] = False


@tight_kernel
def play_recorded(board: BoardView, rules: RuleSet, work: Buffers) -> None:
    """Play what is new in the history."""
    stats = board.stats
    while stats["steps"] < min(stats["recorded"], len(board.history)):
        placement = board.history[stats["steps"]]
        valid, iou_before = _can_place(board, placement), stats["iou"]
        if valid:
            _place(board, rules, placement, work)
        else:
            placement[0] = NOT_PLACED
        stats["steps"] += 1
        stats["invalid_action"] = not valid
        stats["terminated"] = stats["left"] == 0
        stats["truncated"] = stats["left"] > 0 and stats["steps"] == len(board.history)
        if rules.sparse:
            stats["reward"] = stats["iou"] if stats["terminated"] or stats["truncated"] else 0.0
        else:
            stats["reward"] = stats["iou"] - iou_before
        stats["truncated"] |= stats["steps"] >= rules.step_limit


@tight_kernel
def _can_place(board: BoardView, placement: Floats) -> bool:
    """Whether its fragment is available. A state's history may hold any numbers at all."""
    on_canvas = abs(placement[1]) <= 1 and abs(placement[2]) <= 1 and abs(placement[3]) <= 360
    known = 0 <= placement[0] < board.stats["fragments"]
    return bool(on_canvas and known and board.available[int(placement[0])])


@tight_kernel
def _place(board: BoardView, rules: RuleSet, placement: Floats, work: Buffers) -> None:
    fragment, x, y, flip = int(placement[0]), placement[1], placement[2], placement[4] != 0
    scene, shape = board.scene, fragment + 1
    orient(board.given, shape, placement[3], flip, scene.shapes)
    points = shape_points(scene.shapes, shape)
    centre(points)
    if rules.pixels:
        paint_and_move(scene.shapes, shape, x, y, board.pictures[TARGET], 0)
    else:
        shift(points, x, y)
    index_shape(scene, shape)
    inside, covered = newly_covered(scene, shape, work)

    scene.placed[shape] = True
    board.available[fragment] = 0
    if rules.pixels:
        clear_rows(board.pictures[shape], board.spans[shape])
        board.spans[shape] = 0
    else:
        pose, (cos, sin) = board.poses[fragment], turn(placement[3])
        pose[0], pose[1], pose[2], pose[3], pose[4] = x, y, cos, sin, flip
    stats = board.stats
    stats["left"] -= 1
    stats["inside"] += inside
    stats["covered"] += covered
    stats["iou"] = iou_from_areas(stats["target_area"], stats["inside"], stats["covered"])
    stats["coverage"] = min(1.0, stats["inside"] / stats["target_area"])
    stats["is_success"] = stats["iou"] >= stats["success_iou"]
