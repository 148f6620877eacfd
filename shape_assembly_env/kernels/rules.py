"""The rules of the game, for one board. They know nothing of Gymnasium or of actions."""

from ..internal.arrays import Floats
from ..internal.compiling import tight_kernel
from .boards import NEW_EPISODE, NOT_PLACED, Board, Rules
from .coverage import Workspace, measure_shape, newly_covered, overlap_ratio
from .raster import INK, blank, paint, paint_and_move
from .rings import centre, copy_points, shift, turn
from .shapes import TARGET, orient, shape_area, shape_points

# Fragments are rounded to a fine grid, so a perfect assembly may lack this share of its IoU.
IOU_ROUNDING = 1e-10


@tight_kernel
def begin(board: Board, rules: Rules) -> None:
    """Start an episode on the shapes that the board holds. Further slots are unavailable."""
    loose, table, tally = board.loose, board.table, board.tally
    fragments, fragments_area = tally["fragments"], 0.0
    copy_points(shape_points(loose, TARGET), table.shapes.points)
    measure_shape(table, TARGET)
    for shape in range(len(table.placed)):
        table.placed[shape] = False
        area = shape_area(loose, shape) if shape <= fragments else 0.0
        if shape == TARGET:
            tally["target_area"] = area
        else:
            fragments_area += area
            board.available[shape - 1] = shape <= fragments
            for field in range(board.poses.shape[1]):
                board.poses[shape - 1, field] = 0
        if rules.pixels:
            picture, middle = board.pictures[shape], rules.resolution // 2
            blank(picture, board.inked[shape])
            shown = shape <= fragments
            board.inked[shape] = paint(loose, shape, picture, middle, middle, INK) if shown else 0

    # Surplus fragments can be stacked, so only a lack of area lowers the best IoU.
    best_iou = min(1.0, fragments_area / tally["target_area"])
    tally["success_at"] = rules.success_iou * best_iou * (1 - IOU_ROUNDING)
    tally["inside"] = tally["covered"] = tally["iou"] = tally["coverage"] = tally["reward"] = 0.0
    tally["steps"], tally["left"], tally["loaded"] = 0, fragments, True
    tally["painted"] = tally["judged"] = NEW_EPISODE
    tally["is_success"] = tally["invalid_action"] = False
    tally["terminated"] = tally["truncated"] = False


@tight_kernel
def play_recorded(board: Board, rules: Rules, work: Workspace) -> None:
    """Play what is new in the history."""
    tally = board.tally
    while tally["steps"] < min(tally["recorded"], len(board.history)):
        placement = board.history[tally["steps"]]
        valid, iou_before = _can_place(board, placement), tally["iou"]
        if valid:
            _place(board, rules, placement, work)
        else:
            placement[0] = NOT_PLACED
        tally["steps"] += 1
        tally["invalid_action"] = not valid
        tally["terminated"] = tally["left"] == 0
        tally["truncated"] = tally["left"] > 0 and tally["steps"] == len(board.history)
        if rules.sparse:
            tally["reward"] = tally["iou"] if tally["terminated"] or tally["truncated"] else 0.0
        else:
            tally["reward"] = tally["iou"] - iou_before
        tally["truncated"] |= tally["steps"] >= rules.step_limit


@tight_kernel
def _can_place(board: Board, placement: Floats) -> bool:
    """Whether its fragment is available. A state's history may hold any numbers at all."""
    on_canvas = abs(placement[1]) <= 1 and abs(placement[2]) <= 1 and abs(placement[3]) <= 360
    known = 0 <= placement[0] < board.tally["fragments"]
    return bool(on_canvas and known and board.available[int(placement[0])])


@tight_kernel
def _place(board: Board, rules: Rules, placement: Floats, work: Workspace) -> None:
    fragment, x, y, flip = int(placement[0]), placement[1], placement[2], placement[4] != 0
    table, shape = board.table, fragment + 1
    orient(board.loose, shape, placement[3], flip, table.shapes)
    points = shape_points(table.shapes, shape)
    centre(points)
    if rules.pixels:
        paint_and_move(table.shapes, shape, x, y, board.pictures[TARGET], 0)
    else:
        shift(points, x, y)
    measure_shape(table, shape)
    inside, covered = newly_covered(table, shape, work)

    table.placed[shape] = True
    board.available[fragment] = 0
    if rules.pixels:
        blank(board.pictures[shape], board.inked[shape])
        board.inked[shape] = 0
    else:
        pose, (cos, sin) = board.poses[fragment], turn(placement[3])
        pose[0], pose[1], pose[2], pose[3], pose[4] = x, y, cos, sin, flip
    tally = board.tally
    tally["left"] -= 1
    tally["inside"] += inside
    tally["covered"] += covered
    tally["iou"] = overlap_ratio(tally["target_area"], tally["inside"], tally["covered"])
    tally["coverage"] = min(1.0, tally["inside"] / tally["target_area"])
    tally["is_success"] = tally["iou"] >= tally["success_at"]
