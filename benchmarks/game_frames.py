"""The game's time per frame with 64 fragments, while a whole puzzle is dragged into place."""

import os
import time

import numpy as np
import pygame
from recording import record

from shape_assembly_env.cli.play import games_of
from shape_assembly_env.evaluation.scenario import Scenario
from shape_assembly_env.game.app import FIRST_SIZE, App
from shape_assembly_env.game.session import Session
from shape_assembly_env.geometry import box_centre

PUZZLES = {
    "plain": {},
    "jigsaw": {"cuts": "jigsaw", "picture": "generated", "picture_size": 720, "continuous": True},
}


def frame_times(size, arguments):
    session = Session(games_of(Scenario("", {"num_fragments": 64, **arguments})), ["random"])
    app, screen = App(session, size), pygame.display.set_mode(size)
    times = {"moving": [], "placing": []}

    def frame(kind, event_type, point):
        event = pygame.Event(event_type, pos=tuple(map(int, point)), button=pygame.BUTTON_LEFT)
        began = time.perf_counter()
        app.frame(screen, [event])
        pygame.display.flip()
        times[kind].append(1000 * (time.perf_counter() - began))

    app.frame(screen, [])
    for cell, shape in zip(app.layout.cells, session.state.game.entry.solution.placed, strict=True):
        goal = app.layout.on_board.to_pixels(box_centre(shape))
        frame("moving", pygame.MOUSEBUTTONDOWN, cell.center)
        for point in np.linspace(cell.center, goal, 10):
            frame("moving", pygame.MOUSEMOTION, point)
        frame("placing", pygame.MOUSEBUTTONUP, goal)
    assert session.state.finished
    return times


if __name__ == "__main__":
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    rows = [
        (name, f"{size[0]} x {size[1]}", kind, *(f"{np.quantile(ms, q):.1f}" for q in (0.5, 0.95)))
        for name, arguments in PUZZLES.items()
        for size in (FIRST_SIZE, (1920, 1080))
        for kind, ms in frame_times(size, arguments).items()
    ]
    record("game_frames", ("Puzzle", "Window", "Frames", "Median, ms", "95th percentile, ms"), rows)
