"""Games that people played: stored with their puzzles, and scored by playing them again."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from ..canvas import Canvas
from ..env import ShapeAssemblyContinuousEnv, ShapeAssemblyEnv
from ..files.formats.geojson import reading as geojson
from ..files.formats.geojson.writing import puzzle_document
from ..files.interpretation.reading import stated_puzzle
from ..internal.checks import check_choice, check_positive
from ..internal.storage import append_line, check_format, read_records
from ..puzzle import Pose, Rotations
from ..puzzle_set import PuzzleEntry, PuzzleSet
from .result import Result
from .scenario import Scenario
from .trial import with_assembly, with_true_scores

FORMAT = 2
# The environment's own action or, in a continuous game, a fragment and the fields of its pose.
Action = tuple[Any, ...]


@dataclass(frozen=True)
class GameSettings:
    """The environment's arguments that still matter once the puzzle is given."""

    resolution: int
    rotations: Rotations
    flips: bool
    success_iou: float
    continuous: bool = False


@dataclass(frozen=True)
class Game:
    entry: PuzzleEntry
    settings: GameSettings
    actions: tuple[Action, ...] = ()
    hinted: bool = False
    seconds: float = 0.0

    def replay(self, obs_type: str = "pixels") -> tuple[ShapeAssemblyEnv, Any, dict[str, Any]]:
        """The environment, observation and info after the game's actions."""
        puzzles = PuzzleSet([self.entry.puzzle], [self.entry.solution])
        arguments = asdict(self.settings)
        kind = ShapeAssemblyContinuousEnv if arguments.pop("continuous") else ShapeAssemblyEnv
        env = kind(puzzles=puzzles, obs_type=obs_type, **arguments)
        obs, info = env.reset(seed=0)
        for action in self.actions:
            obs, _, _, _, info = env.step(as_played(env.canvas, action))
        return env, obs, info


def as_recorded(canvas: Canvas, fragment: int, pose: Pose) -> Action:
    if canvas.continuous:
        return (fragment, *astuple(pose))
    return tuple(canvas.action(fragment, pose).tolist())


def as_played(canvas: Canvas, action: Action) -> ArrayLike:
    return canvas.action(action[0], Pose(*action[1:])) if canvas.continuous else action


def append_game(path: Path, game: Game) -> None:
    record = {
        "format": FORMAT,
        "terms": asdict(game.settings),
        "actions": game.actions,
        "hinted": game.hinted,
        "seconds": game.seconds,
        "puzzle": puzzle_document(game.entry.puzzle, game.entry.solution),
    }
    append_line(path, json.dumps(record))


def load_games(path: Path) -> list[Game]:
    games = read_records(path, _game)
    if not games:
        raise ValueError(f"{path} holds no games. `shape-assembly play --record` writes them.")
    return games


def _game(record: dict[str, Any]) -> Game:
    check_format(record["format"], FORMAT, "games")
    check_choice("hinted", record["hinted"], (False, True))
    entry = PuzzleEntry(*stated_puzzle(geojson.as_drawing(record["puzzle"], "", "")))
    actions = tuple(map(tuple, record["actions"]))
    if len(actions) != len(entry.puzzle.fragments):
        raise ValueError("A finished game has one action for each fragment.")
    seconds = check_positive("seconds", record["seconds"])
    game = Game(entry, GameSettings(**record["terms"]), actions, record["hinted"], seconds)
    game.replay()  # So that a bad action is reported with its line.
    if len({action[0] for action in actions}) < len(actions) and game.settings.continuous:
        raise ValueError("The game places a fragment twice.")
    return game


def scenarios_of(games: Sequence[Game]) -> list[Scenario]:
    """The games' puzzles, for agents to play: one scenario for each set of settings."""
    return [scenario for scenario, _ in _by_settings(games)]


def human_results(games: Sequence[Game]) -> list[Result]:
    """The games' results, indexed like the puzzles of `scenarios_of(games)`."""
    results = []
    for scenario, own in _by_settings(games):
        for index, game in enumerate(own):
            blank = scenario.blank_result(index, "human (hinted)" if game.hinted else "human", "")
            played = replace(blank, reads="the screen", seconds=game.seconds)
            played = with_assembly(played, game.replay()[0].assembly)
            results.append(with_true_scores(played, game.entry.solution))
    return results


def _by_settings(games: Sequence[Game]) -> Iterator[tuple[Scenario, list[Game]]]:
    for number, settings in enumerate(dict.fromkeys(game.settings for game in games), 1):
        own = [game for game in games if game.settings == settings]
        puzzles = PuzzleSet([g.entry.puzzle for g in own], [g.entry.solution for g in own])
        name = "games" if number == 1 else f"games {number}"
        yield Scenario(name, {"puzzles": puzzles, **asdict(settings)}), own
