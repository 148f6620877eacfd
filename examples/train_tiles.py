"""A torch agent learns to lay 2 x 2 tiles of a picture, from the reward alone, by REINFORCE.

A small network judges how well two tiles' edges meet. An arrangement is as likely as its four
seams are good. Laying the tiles at random puts a quarter of them in place. Give a number of updates
to train for longer.
"""

import sys
from itertools import permutations

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import shape_assembly_env  # noqa: F401

ENVS = 64
UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 120
TILES = {"cuts": "tiles", "num_fragments": 4, "picture": "generated", "picture_size": 32}
ARGUMENTS = {**TILES, "obs_type": "colour", "reward_type": "in_place", "resolution": 32}
PLACES = [(8, 8), (8, 24), (24, 8), (24, 24)]  # The row and column of each one's middle.
ARRANGEMENTS = torch.tensor(list(permutations(range(4))))  # Which tile goes in each place.

torch.manual_seed(0)
judge = nn.Sequential(nn.Linear(6, 32), nn.ReLU(), nn.Linear(32, 1))
optimiser = torch.optim.Adam(judge.parameters(), 0.03)


def seam_scores(first, second):
    """(envs, tiles, tiles), from (envs, tiles, 3, length) edges."""
    facing = torch.cat(torch.broadcast_tensors(first[:, :, None], second[:, None]), dim=3)
    return judge(facing.transpose(3, 4)).mean((3, 4))


def policy(obs):
    tiles = torch.from_numpy(obs["fragments"]).view(ENVS, 4, 3, 32, 32)[..., 8:24, 8:24] / 64 - 2
    beside = seam_scores(tiles[..., -1], tiles[..., 0])
    above = seam_scores(tiles[..., -1, :], tiles[..., 0, :])
    a, b, c, d = ARRANGEMENTS.T
    logits = beside[:, a, b] + beside[:, c, d] + above[:, a, c] + above[:, b, d]
    return torch.distributions.Categorical(logits=logits)


def play(envs, choices):
    """Each environment's return, which is the share of its tiles that end up in place."""
    returns = np.zeros(ENVS)
    for tiles, place in zip(ARRANGEMENTS[choices].T, PLACES, strict=True):
        returns += envs.step(np.column_stack([tiles, [place] * ENVS]))[1]
    return torch.from_numpy(returns)


def validate():
    envs = gym.make_vec("ShapeAssembly-v0", ENVS, split="validation", **ARGUMENTS)
    starts = (envs.reset(seed=ENVS * batch)[0] for batch in range(4))
    return np.mean([play(envs, policy(obs).mode).mean() for obs in starts])


untrained = validate()
envs = gym.make_vec("ShapeAssembly-v0", ENVS, **ARGUMENTS)
for update in range(UPDATES):
    distribution = policy(envs.reset(seed=ENVS * update)[0])
    choices = distribution.sample()
    returns = play(envs, choices)
    optimiser.zero_grad()
    (-(returns - returns.mean()) * distribution.log_prob(choices)).mean().backward()
    optimiser.step()
print(f"In place: {untrained:.2f} untrained, and {validate():.2f} after {UPDATES * ENVS} puzzles")
