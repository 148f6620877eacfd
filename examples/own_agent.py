"""Write an agent, and compare it with ours.

From this folder, `shape-assembly compare --agents own_agent:BigFirst,greedy` does the same.
"""

import numpy as np

from shape_assembly_env import evaluate


class BigFirst:
    """The largest fragment left, at the best of some random pixels."""

    obs_type = "pixels"
    reads, aids = "polygons", "search"

    def __init__(self, tries=500):
        self.tries = tries

    def reset(self, puzzle, canvas, rng):
        self.areas = [fragment.area for fragment in puzzle.fragments]
        self.canvas, self.rng = canvas, rng

    def act(self, obs, assembly):
        fragment = max(np.flatnonzero(obs["available"]), key=self.areas.__getitem__)
        pixels = self.rng.integers(self.canvas.resolution, size=(self.tries, 2))
        actions = [self.canvas.pack(fragment, row, column) for row, column in pixels]
        return actions[self.canvas.score(assembly, actions).argmax()]


if __name__ == "__main__":
    print(evaluate(["random", BigFirst(), "greedy"], episodes=10))
