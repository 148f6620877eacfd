"""Let a vision-language model play: any function from a picture and a text to a text.

`scripted` is no model. It is a few lines that stand in for one, so that this runs offline. Put your
own call in its place, or name it: `python examples/language_model.py my_module:ask`.
"""

import json
import pkgutil
import re
import sys

import gymnasium as gym
import numpy as np
import shapely

from shape_assembly_env import evaluate
from shape_assembly_env.language import LanguageAgent, VisionLanguage


def scripted(picture, text):
    """Reads only the text, and puts a fragment's corner on the known corner where it fits best."""
    shapes = {
        line: np.array(corners, float)
        for line in text.splitlines()
        if (corners := re.findall(r"\((\S+), (\S+)\)", line))
    }
    target, *placed = (corners for line, corners in shapes.items() if "loose" not in line)
    free = shapely.Polygon(target) - shapely.union_all([shapely.Polygon(each) for each in placed])
    line = next(line for line in shapes if "loose" in line)
    dots = (np.concatenate([target, *placed])[:, None] - shapes[line]).reshape(-1, 2).clip(0, 100)
    x, y = max(dots, key=lambda dot: (shapely.Polygon(shapes[line] + dot) & free).area)
    return f"It fits in a corner. {json.dumps({'fragment': int(line.split()[1]), 'x': x, 'y': y})}"


if __name__ == "__main__":
    name = sys.argv[1] if len(sys.argv) > 1 else "scripted"
    model = scripted if name == "scripted" else pkgutil.resolve_name(name)

    env = VisionLanguage(gym.make("ShapeAssemblyContinuous-v0", num_fragments=4))
    obs, info = env.reset(seed=0)
    print(obs["text"], end="\n\n")
    over = False
    while not over:
        reply = model(obs["picture"], obs["text"])
        obs, reward, terminated, truncated, info = env.step(reply)
        print(reply, info["error"])
        over = terminated or truncated
    print(f"Final IoU {info['iou']:.3f}\n")

    agents = {name: LanguageAgent(model, name), "random": "random"}
    print(evaluate(agents, num_fragments=4, episodes=2, continuous=True))
