"""Games that people played: stored with their puzzles, and scored by playing them again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..env import ShapeAssemblyEnv
from ..files import geojson
from ..files.reading import stated_puzzle
from ..files.storage import append_line, check_format, read_records
from ..limits import check_choice, check_positive
from ..puzzle_set import PuzzleSet
from ..source import Deal
from .result import Result
from .scenario import Scenario

FORMAT = 1
Action = tuple[int, ...]


@dataclass(frozen=True)
class Terms:
    """The environment's arguments that still matter once the puzzle is given."""

    resolution: int
    rotations: int
    flips: bool
    success_iou: float


@dataclass(frozen=True)
class Game:
    deal: Deal
    terms: Terms
    actions: tuple[Action, ...] = ()
    hinted: bool = False
    seconds: float = 0.0

    def replay(self, obs_type: str = "pixels") -> tuple[ShapeAssemblyEnv, Any, dict[str, Any]]:
        """The environment, observation and info after the game's actions."""
        puzzles = PuzzleSet([self.deal.puzzle], [self.deal.solution])
        env = ShapeAssemblyEnv(puzzles=puzzles, obs_type=obs_type, **asdict(self.terms))
        obs, info = env.reset(seed=0)
        for action in self.actions:
            obs, _, _, _, info = env.step(action)
        return env, obs, info


def append_game(path: Path, game: Game) -> None:
    record = {
        "format": FORMAT,
        "terms": asdict(game.terms),
        "actions": game.actions,
        "hinted": game.hinted,
        "seconds": game.seconds,
        "puzzle": geojson.puzzle_document(game.deal.puzzle, game.deal.solution),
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
    deal = Deal(*stated_puzzle(geojson.as_drawing(record["puzzle"], "", "")))
    actions = tuple(map(tuple, record["actions"]))
    if len(actions) != len(deal.puzzle.fragments):
        raise ValueError("A finished game has one action for each fragment.")
    seconds = check_positive("seconds", record["seconds"])
    game = Game(deal, Terms(**record["terms"]), actions, record["hinted"], seconds)
    game.replay()  # So that a bad action is reported with its line.
    return game


def scenarios_of(games: Sequence[Game]) -> list[Scenario]:
    """The games' puzzles, for agents to play: one scenario for each set of terms."""
    by_terms = defaultdict(list)
    for game in games:
        by_terms[game.terms].append(game.deal)
    scenarios = []
    for number, (terms, deals) in enumerate(by_terms.items(), 1):
        puzzles = PuzzleSet([deal.puzzle for deal in deals], [deal.solution for deal in deals])
        name = "games" if number == 1 else f"games {number}"
        scenarios.append(Scenario(name, {"puzzles": puzzles, **asdict(terms)}))
    return scenarios


def human_results(games: Sequence[Game]) -> list[Result]:
    """Numbered as the puzzles of `scenarios_of(games)` are."""
    results = []
    all_terms = dict.fromkeys(game.terms for game in games)
    for terms, scenario in zip(all_terms, scenarios_of(games), strict=True):
        for index, game in enumerate(game for game in games if game.terms == terms):
            env, _, info = game.replay()
            blank = scenario.blank_result(index, "human (hinted)" if game.hinted else "human", "")
            scores = {name: info[name] for name in ("iou", "coverage", "is_success")}
            played = replace(blank, reads="the screen", puzzle=env.puzzle.name, **scores)
            results.append(replace(played, seconds=game.seconds, poses=tuple(env.assembly.poses)))
    return results
