"""Draw the manual's pictures of episodes and of the game."""

import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pygame

from shape_assembly_agents import solve
from shape_assembly_env import load_puzzles, make_agent
from shape_assembly_env.cli.play import games_of
from shape_assembly_env.drawing.frame import as_gif, stages_of
from shape_assembly_env.evaluation.scenario import Scenario
from shape_assembly_env.game.app import App
from shape_assembly_env.game.session import Session

IMAGES = Path(__file__).with_name("images")


def played(name, **scenario):
    env, agent = gym.make("ShapeAssembly-v0", **scenario).unwrapped, make_agent(name)
    obs, _ = env.reset(seed=0)
    agent.reset(env.puzzle, env.canvas, np.random.default_rng(0))
    stages = [env.assembly]
    for _ in env.puzzle.fragments:
        obs = env.step(agent.act(obs, env.assembly))[0]
        stages.append(env.assembly)
    return stages


def half_placed():
    env = gym.make("ShapeAssemblyContinuous-v0", rotations="free", cuts="voronoi").unwrapped
    env.reset(seed=0)
    for fragment, pose in enumerate(env.solution.poses[:4]):
        env.step(env.canvas.action(fragment, pose))
    return env.assembly


def half_joined():
    env = gym.make("ShapeAssemblyJoin-v0", cuts="fracture", num_fragments=12, chips=0.03).unwrapped
    env.reset(seed=0)
    for _ in range(6):
        env.step(env.true_action())
    return env.assembly


def game_screen(scenario, agent, placed):
    session = Session(games_of(scenario), [agent], watching=True)
    app, screen = App(session, (900, 580)), pygame.Surface((900, 580))
    while len(session.state.shown) < placed or not session.hint:
        if session.hint:
            session.confirm()
        time.sleep(0.05)
        app.frame(screen, [])
    return screen


if __name__ == "__main__":
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    episodes = [
        played("frn-paper", target="hexagon"),
        played("frn-vertex", num_fragments=16, rotations=20),
        stages_of(solve(load_puzzles("jigsaw")[0])),
    ]
    (IMAGES / "assembly.gif").write_bytes(as_gif(episodes))
    (IMAGES / "episode.png").write_bytes(played("random", target="hexagon")[4]._repr_png_())
    (IMAGES / "continuous.png").write_bytes(half_placed()._repr_png_())
    (IMAGES / "joining.png").write_bytes(half_joined()._repr_png_())
    pentagon = Scenario("", {"target": "pentagon"})
    pygame.image.save(game_screen(pentagon, "frn", 3), IMAGES / "game.png")
