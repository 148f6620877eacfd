"""Draw a tangram as a vision-language model sees it, after two placements."""

from pathlib import Path

import gymnasium as gym
from PIL import Image

from shape_assembly_env.language import VisionLanguage

if __name__ == "__main__":
    env = VisionLanguage(gym.make("ShapeAssemblyContinuous-v0", puzzles="tangram"))
    env.reset(seed=0)
    env.step('{"fragment": 4, "x": 73.6, "y": 50}')
    obs = env.step('{"fragment": 2, "x": 27, "y": 27}')[0]
    Image.fromarray(obs["picture"]).save(Path(__file__).with_name("images") / "language.png")
