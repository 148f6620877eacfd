"""From a model's reply to an action, or to a message that tells the model what was wrong.

It reads JSON as models really write it, among prose, drafts and LaTeX.
"""

import json
import re
from itertools import islice
from typing import Any

from ..canvas import Canvas
from ..internal.arrays import Array
from ..puzzle import Assembly, Pose
from .coordinates import SIDE, grid_of, pose_for

_COMMENT = r"(?://|\#)[^\n]*+|/\*(?s:.*?)(?:\*/|$)"
_STRING = r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\\n])*+'|“[^”\n]*+”"""
# A brace and then a name. Bare names count only if they are ours, as mathematics has {x: x > 0}.
_OPENING = re.compile(rf"""\{{(?:\s|{_COMMENT})*+["'“]|\{{[^{{}}]*?\bfragment\W?\s*[:=]""", re.I)
_TOKEN = re.compile(rf"({_COMMENT}|\\)|({_STRING})|([\w.+-]+)|\S")
_LATEX = re.compile(r"\\(?:text|math)\w*\{([^{}:=]*)\}|\\[ ,;]|\\quad")
_ANOTHER_ANSWER = re.compile(r"""\bfragment["']?\s*[:=]\s*\d|\\boxed\{\s*[^\s}]""", re.I)
_WORDS = {"true": "true", "false": "false", "none": "null", "null": "null", "nan": "NaN", "=": ":"}
# A model that is stuck in a loop may open objects without end.
_MAX_TOKENS, _DEEPEST = 500, 8
_MEMBERS = ("fragment", "x", "y", "row", "column", "angle", "flip")
_TURN_OR_MIRROR = re.compile(r"(rot|turn|orient|mirror|reflect|flip|angle|deg|theta)[a-z]*")
_REMARK = re.compile("confiden|probab|score|iou|step")
# In degrees: a step such as 360 / 7 can only be written roughly.
_ANGLE_TOLERANCE = 0.5
_LARGEST_ANGLE = 720
_LONGEST_QUOTE = 40


class BadReply(ValueError):
    """A reply that gives no valid action. Its message is written for the model."""

    def added_to(self, description: str) -> str:
        return f"{description}\nYour last reply placed nothing. {self} Try again."


def _last_object(reply: str) -> dict[str, Any]:
    """Parse the reply's last JSON object. If it is broken, earlier drafts are not used."""
    reply, at = _LATEX.sub(r"\1", reply), 0
    found: dict[str, Any] | str = "It holds no valid JSON object."
    while opening := _OPENING.search(reply, at):
        found, at = _object_at(reply, opening.start())
    if isinstance(found, str):
        raise BadReply(found)
    if _ANOTHER_ANSWER.search(reply, at):
        raise BadReply("It gives another answer after its last JSON object. End with the JSON.")
    return found


def _object_at(reply: str, start: int) -> tuple[dict[str, Any] | str, int]:
    """The object or what is wrong with it, and where to look for the next."""
    tokens: list[str] = []
    ends, depth = [], 0
    for match in islice(_TOKEN.finditer(reply, start), _MAX_TOKENS):
        if match[1]:
            continue
        if match[0] in ("}", "]") and tokens[-1] == ",":
            tokens[-1] = ""
        tokens.append(_as_json(match))
        ends.append(match.end())
        depth += {"{": 1, "}": -1}.get(match[0], 0)
        if not 0 < depth <= _DEEPEST:
            break
    try:
        # A token to a line, so that an error's line says which token it is.
        return json.loads("\n".join(tokens)), ends[-1]
    except json.JSONDecodeError as error:
        near = ends[error.lineno - 1]
        fault = f"{error.msg} near {json.dumps(reply[max(start, near - 20) : near])}"
        resume = ends[max(0, error.lineno - 2)] if depth else ends[-1]
        return f"Its last JSON object is {'not closed' if depth else 'broken'}: {fault}.", resume


def _as_json(token: re.Match[str]) -> str:
    if token[2]:
        return json.dumps(token[2][1:-1])
    if token[3] and re.fullmatch(r"[+-]?(\d++\.?\d*+|\.\d+)(e[+-]?\d+)?", token[3], re.I):
        number = float(token[3])
        return json.dumps(int(number) if number.is_integer() else number)
    return _WORDS.get(token[0].lower(), json.dumps(token[3]) if token[3] else token[0])


def action_in(reply: object, canvas: Canvas, assembly: Assembly) -> Array:
    """The action of the last JSON object in the reply, which may reason before it answers."""
    if reply is None:  # As a model's client gives for a refusal, or for a reply that was cut short.
        raise BadReply("It was empty.")
    if not isinstance(reply, str):
        raise TypeError(f"A reply must be text, not {type(reply).__name__}.")
    members = _members(_last_object(reply))
    fragment = _whole_number(members, "fragment", 0, len(assembly.poses) - 1)
    if assembly.poses[fragment]:
        raise BadReply(f"Fragment {fragment} is placed already.")
    wanted = Pose(*_place(members, canvas), _angle(members, canvas), _flip(members, canvas))
    return canvas.action(fragment, pose_for(canvas, fragment, wanted))


def _place(members: dict[str, Any], canvas: Canvas) -> tuple[float, float]:
    grid, by_cell = grid_of(canvas), members.keys() & {"row", "column"}
    if by_cell and not grid:
        raise BadReply("This target has no rows and columns. Give x and y.")
    if not grid or members.keys() & {"x", "y"}:
        if by_cell:
            raise BadReply("Give row and column, or x and y, but not both.")
        return _number(members, "x", 0, SIDE), _number(members, "y", 0, SIDE)
    row = _whole_number(members, "row", 1, grid.rows)
    return grid.middle(row, _whole_number(members, "column", 1, grid.columns))


def _members(given: dict[str, Any]) -> dict[str, Any]:
    """Normalise the keys. Unknown ones are ignored, unless they look like part of a move."""
    members = {name.lower(): value for name, value in given.items() if value is not None}
    inner = [each for each in members.values() if isinstance(each, dict) and "fragment" in each]
    if "fragment" not in members and len(inner) == 1:
        return _members(inner[0])
    for name in sorted(members.keys() - _MEMBERS):
        numeric = isinstance(members[name], int | float)
        if _TURN_OR_MIRROR.fullmatch(name) or (numeric and not _REMARK.search(name)):
            raise BadReply(f"{_quoted(name)} is unknown. The members are {', '.join(_MEMBERS)}.")
    return members


def _number(members: dict[str, Any], name: str, least: float, most: float) -> float:
    if name not in members:
        raise BadReply(f"It lacks {name}.")
    value = members[name]
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise BadReply(f"{name} must be a number from {least} to {most}, not {_quoted(value)}.")
    return value


def _whole_number(members: dict[str, Any], name: str, least: int, most: int) -> int:
    value = _number(members, name, least, most)
    if value % 1:
        raise BadReply(f"{name} must be a whole number, not {value}.")
    return int(value)


def _angle(members: dict[str, Any], canvas: Canvas) -> float:
    angle = _number({"angle": 0} | members, "angle", -_LARGEST_ANGLE, _LARGEST_ANGLE)
    if canvas.free:
        return angle
    step = 360 / canvas.rotations
    nearest = step * round(angle / step)
    if abs(angle - nearest) > _ANGLE_TOLERANCE:
        rule = f"be a multiple of {step:g}" if canvas.rotations > 1 else "be 0: nothing turns here"
        raise BadReply(f"angle must {rule}.")
    return nearest


def _flip(members: dict[str, Any], canvas: Canvas) -> bool:
    flip = members.get("flip", False)
    if not isinstance(flip, bool):
        raise BadReply(f"flip must be true or false, not {_quoted(flip)}.")
    if flip and not canvas.flips:
        raise BadReply("flip must be false: nothing is mirrored here.")
    return flip


def _quoted(value: object) -> str:
    """Short and in ASCII, whatever the model wrote."""
    return json.dumps(value)[:_LONGEST_QUOTE]
