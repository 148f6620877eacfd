"""What to do with each piece, in a few sentences."""

from collections import defaultdict
from collections.abc import Sequence

from ...answer import SURE_CONFIDENCE, Answer
from ...puzzle import Pose
from ...scans.scan import Scan

# In degrees: nobody turns a piece more finely by hand.
_TURN_STEP = 5


def directions_for(answer: Answer, scan: Scan | None, numbers: Sequence[str]) -> list[str]:
    neighbours: dict[int, dict[int, str]] = defaultdict(dict)
    for seam in answer.seams:
        doubt = "" if seam.confidence >= SURE_CONFIDENCE else " (doubtful)"
        for index, other in (seam.fragments, seam.fragments[::-1]):
            neighbours[index][other] = numbers[other] + doubt
    alone = {group[0] for group in answer.groups if len(group) == 1}
    directions = []
    for index, pose in enumerate(answer.poses):
        facts = scan.properties[index] if scan else {}
        sentences = [f"Piece {numbers[index]}" + (f", on {facts['sheet']}." if facts else ".")]
        if pose is None or (index in alone and answer.puzzle.target is None):
            sentences.append("No place was found for it.")
        else:
            sentences.append(_turning(pose))
        if beside := neighbours[index]:
            sentences.append(f"It joins {', '.join(beside[other] for other in sorted(beside))}.")
        if "doubt" in facts:
            sentences.append(f"Its outline may be wrong: {facts['doubt']}.")
        directions.append(" ".join(sentences))
    return directions


def _turning(pose: Pose) -> str:
    angle = round(pose.angle / _TURN_STEP) * _TURN_STEP % 360
    if not angle:
        return "Flip it over, left to right." if pose.flip else "It needs no turning."
    turn = f"{angle}° anticlockwise" if angle < 180 else f"{360 - angle}° clockwise"
    return f"Flip it over, left to right, then turn it {turn}." if pose.flip else f"Turn it {turn}."
