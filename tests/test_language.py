"""The vision-language wrapper. No model takes part: every reply here is scripted."""

import json
import re

import numpy as np
import pytest
import shapely
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from helpers import make
from PIL import ImageColor

from shape_assembly_env import evaluate
from shape_assembly_env.drawing import palette
from shape_assembly_env.language import LanguageAgent, VisionLanguage

GOOD = '{"fragment": 0, "x": 50, "y": 50}'


def scripted_truth(env, fragment):
    """The reply that puts a fragment in its true place."""
    canvas, solution = env.unwrapped.canvas, env.unwrapped.solution
    x, y = 100 * (
        (solution.placed[fragment].centroid.coords[0] - canvas.centre) / canvas.side + 0.5
    )
    pose = solution.poses[fragment]
    action = {"fragment": fragment, "x": x, "y": y, "angle": pose.angle, "flip": pose.flip}
    return f"Not {GOOD}, but {{this}}:\n```json\n{json.dumps(action)}\n```"


def corners_in(text, start):
    (line,) = (line for line in text.splitlines() if line.startswith(start))
    return shapely.Polygon(np.array(re.findall(r"\((\S+), (\S+)\)", line), float))


@pytest.mark.parametrize(
    ("scenario", "least"),
    [({"rotations": 7}, 0.97), ({"continuous": True, "rotations": "free", "flips": True}, 0.9999)],
)
def test_scripted_true_replies_solve_the_puzzle(scenario, least):
    env, total = VisionLanguage(make(num_fragments=4, target="pentagon", **scenario)), 0
    env.reset(seed=0)
    for fragment in range(4):
        obs, reward, terminated, _, info = env.step(scripted_truth(env, fragment))
        total += reward
    assert terminated and least < info["iou"] == pytest.approx(total)
    assert obs in env.observation_space


def test_a_fragment_lands_where_the_text_says_that_it_will():
    env = VisionLanguage(make(True, num_fragments=2, rotations=4, flips=True))
    loose = corners_in(env.reset(seed=1)[0]["text"], "Fragment 1")
    text = env.step('{"fragment": 1, "x": 40, "y": 55, "angle": 90, "flip": true}')[0]["text"]
    expected = shapely.transform(loose, lambda points: (40, 55) - points[:, ::-1])
    assert corners_in(text, "Fragment 1").hausdorff_distance(expected) < 0.2


def test_loose_fragments_are_drawn_at_the_scale_of_the_board():
    env = VisionLanguage(make(True, num_fragments=4), coordinates=False)
    before = env.reset(seed=0)[0]
    after = env.step(scripted_truth(env, 2))[0]
    colour = ImageColor.getrgb(palette.fragment_colour(2))
    loose, placed = ((obs["picture"] == colour).all(2).nonzero() for obs in (before, after))
    assert np.ptp(loose, axis=1) == pytest.approx(np.ptp(placed, axis=1), abs=4)
    assert loose[1].min() > placed[1].max() and "(" not in before["text"]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ("{'fragment': 1}", "no valid JSON"),
        (GOOD, "Fragment 0 is placed already"),
        ('{"fragment": 2, "x": 1, "y": 1}', "from 0 to 1, not 2"),
        ('{"fragment": 0.5, "x": 1, "y": 1}', "whole number"),
        ('{"fragment": 1, "x": 1}', "lacks y"),
        ('{"fragment": 1, "x": NaN, "y": 1}', "x must be a number from 0 to 100, not NaN"),
        ('{"fragment": 1, "x": 1, "y": 1, "angle": 45}', "multiple of 90"),
        ('{"fragment": 1, "x": 1, "y": 1, "flip": true}', "nothing is mirrored"),
        ('{"fragment": 1, "x": 1, "y": 1, "回転": 0}', "is unknown"),
    ],
)
def test_a_bad_reply_gets_a_message_and_another_try(reply, message):
    env = VisionLanguage(make(num_fragments=2, rotations=4))
    env.reset(seed=0)
    env.step(GOOD)
    obs, reward, terminated, truncated, info = env.step(reply)
    assert message in info["error"] and info["error"] in obs["text"] and obs["text"].isascii()
    assert (reward, terminated, truncated) == (0, False, False)
    assert env.step('{"fragment": 1, "x": 50, "y": 50}')[2]


def test_only_bad_replies_in_a_row_end_the_episode():
    env = VisionLanguage(make(num_fragments=2), tries=2)
    env.reset(seed=0)
    assert [env.step(reply)[3] for reply in ("", GOOD, "", "")] == [False, False, False, True]
    with pytest.raises(ResetNeeded):
        env.step(GOOD)


@pytest.mark.filterwarnings("ignore:.*different from the unwrapped")
def test_gymnasiums_checker_passes():
    check_env(VisionLanguage(make(num_fragments=2)), skip_render_check=True)


def test_an_agent_passes_the_message_on_and_fails_after_its_tries():
    def scripted(picture, text):
        return GOOD if "no valid JSON" in text else "Let me think."

    (result,) = evaluate([LanguageAgent(scripted, "scripted")], num_fragments=2, episodes=1).results
    assert result.poses[0] and result.status == "failed" and "3 bad replies" in result.note
