"""Draw the manual's pictures. benchmarks/learning_curves.py draws its own."""

import io
import os
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pygame
from PIL import Image, ImageOps

from shape_assembly_agents import solve
from shape_assembly_env import Puzzle, load_puzzles, make_agent
from shape_assembly_env.cli.play import games_of
from shape_assembly_env.drawing.animation import as_gif, stages_of
from shape_assembly_env.evaluation.scenario import Scenario
from shape_assembly_env.files import SHIPPED
from shape_assembly_env.game.app import App
from shape_assembly_env.game.session import Session
from shape_assembly_env.pictures import answer_png, read_scan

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


def before_and_after(height=420):
    """The shipped sheet, beside what the solver makes of it."""
    scan = read_scan(SHIPPED["sheet"])
    answer = solve(Puzzle(None, scan.outlines, "free"), 60)
    sources = SHIPPED["sheet"], io.BytesIO(answer_png(answer, scan))
    halves = [ImageOps.contain(Image.open(each).convert("RGB"), (9999, height)) for each in sources]
    return Image.fromarray(np.hstack(halves))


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
    before_and_after().save(IMAGES / "sheet.jpg", quality=88)
    pentagon = Scenario("", {"target": "pentagon"})
    pygame.image.save(game_screen(pentagon, "frn", 3), IMAGES / "game.png")
