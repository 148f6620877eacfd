"""The join environment by hand: the groups so far, and beside them what an action would make."""

from itertools import count

import numpy as np
import pygame

from ..drawing.frame import frames_of
from ..drawing.window import show_frame
from ..evaluation.agent import Agent
from ..joining.env import ShapeAssemblyJoinEnv
from ..puzzle import Assembly

_KEYS = "Left, Right: another action. Enter: take it. Backspace: undo. Space: stop. Esc: quit."
_SIDE, _FPS = 640, 30


def play_joins(env: ShapeAssemblyJoinEnv, agent: Agent, first_seed: int) -> None:
    """The action that is offered first is the agent's. Each finished puzzle's score is printed."""
    try:
        for seed in count(first_seed):
            env.reset(seed=seed)
            agent.reset(env.puzzle, None, np.random.default_rng())  # type: ignore[arg-type]
            if not _play_one(env, agent):
                return
            print(f"Seed {seed}: assembled {env.get_state().paid:.3f}", flush=True)
    finally:
        pygame.display.quit()


def _play_one(env: ShapeAssemblyJoinEnv, agent: Agent) -> bool:
    """Whether it was finished."""
    history, offset = [env.get_state()], 0
    while history[-1].steps_left:
        obs, before = env.set_state(history[-1]), env.assembly
        actions = [agent.act(obs, before), *np.flatnonzero(obs["mask"])]
        env.step(actions[offset % len(actions)])
        old, new = history[-1].position.groups, env.get_state().position.groups
        shown = np.isin(new, new[old != new]) | (old == new).all()
        poses = [
            pose if each else None for pose, each in zip(env.assembly.poses, shown, strict=True)
        ]
        both = before, Assembly(env.puzzle, poses)
        frames = [np.array(next(frames_of([each], _SIDE, tray=False))) for each in both]
        show_frame(np.hstack(frames), _FPS)
        pygame.display.set_caption(_KEYS)
        while (event := pygame.event.wait()).type not in (pygame.KEYDOWN, pygame.QUIT):
            pygame.display.flip()
        if event.type == pygame.QUIT or event.key == pygame.K_ESCAPE:
            return False
        offset += (event.key == pygame.K_RIGHT) - (event.key == pygame.K_LEFT)
        if event.key == pygame.K_SPACE:
            env.set_state(history[-1])
            env.step(len(obs["mask"]) - 1)
        if event.key in (pygame.K_RETURN, pygame.K_SPACE):
            history, offset = [*history, env.get_state()], 0
        elif event.key == pygame.K_BACKSPACE:
            history, offset = history[:-1] or history, 0
    return True
