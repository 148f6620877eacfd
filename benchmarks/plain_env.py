"""The environment as one would first write it, with shapely and Pillow: the speed baseline."""

import gymnasium as gym
import numpy as np
import shapely
from PIL import Image, ImageDraw
from shapely.affinity import translate

SIDE, ROUNDS = 128, 3


class PlainEnv(gym.Env):
    def __init__(self):
        self.target = shapely.box(-0.5, -0.5, 0.5, 0.5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rings = [shapely.get_coordinates(self.target)[:4]]
        for _ in range(ROUNDS):
            rings = [half for ring in rings for half in self._cut(ring)]
        self.fragments = [shapely.Polygon(r - (r.min(0) + r.max(0)) / 2) for r in rings]
        self.pictures = np.array(
            [_drawn(Image.new("L", (SIDE, SIDE)), f, 255) for f in self.fragments]
        )
        self.remaining = Image.new("L", (SIDE, SIDE), 255)
        self.available, self.placed, self.iou = np.ones(len(rings), np.int8), shapely.Polygon(), 0
        return self._observation(), {}

    def step(self, action):
        fragment, row, column = action
        shape = translate(self.fragments[fragment], column / SIDE - 0.5, 0.5 - row / SIDE)
        self.placed = self.placed.union(shape)
        inside, before = self.placed.intersection(self.target).area, self.iou
        self.iou = inside / (self.placed.area + self.target.area - inside)
        _drawn(self.remaining, shape, 0)
        self.pictures[fragment], self.available[fragment] = 0, 0
        return self._observation(), self.iou - before, not self.available.any(), False, {}

    def _cut(self, ring):
        a, b, c, d = np.roll(ring, self.np_random.integers(2), axis=0)
        first, second = self.np_random.uniform(0.25, 0.75, 2)
        start, end = a + first * (b - a), c + second * (d - c)
        return np.array([a, start, end, d]), np.array([start, b, c, end])

    def _observation(self):
        return {
            "remaining": np.array(self.remaining)[None],
            "fragments": self.pictures.copy(),
            "available": self.available.copy(),
        }


def _drawn(image, shape, ink):
    points = (shapely.get_coordinates(shape) * (1, -1) + 0.5) * SIDE
    ImageDraw.Draw(image).polygon(points.ravel().tolist(), fill=ink)
    return image
