"""Whole games, played by injected events."""

import threading
import time
from pathlib import Path

import numpy as np
import pygame
import pytest
from helpers import STORED, command, complaint
from PIL import Image

from shape_assembly_env import Pose
from shape_assembly_env.cli.play import games_of
from shape_assembly_env.evaluation.games import human_results, load_games
from shape_assembly_env.evaluation.scenario import Scenario
from shape_assembly_env.game.app import App
from shape_assembly_env.game.session import Session
from shape_assembly_env.game.snapping import Proposal, moved_to
from shape_assembly_env.game.state import GameState
from shape_assembly_env.geometry import box_centre


class Stalling:
    obs_type, released = "pixels", threading.Event()

    def reset(self, puzzle, canvas, rng):
        pass

    def act(self, obs, assembly):
        self.released.wait(30)
        raise RuntimeError("no idea")


class Knowing:
    def assemble(self, puzzle, rng):
        return self.poses


class Player:
    def __init__(self, agents=("greedy",), watching=False, size=(900, 600), **scenario):
        games = games_of(Scenario("", {"num_fragments": 4, **scenario}))
        self.session = Session(games, agents, watching, None if watching else Path("games.jsonl"))
        self.app, self.screen = App(self.session, size), pygame.Surface(size)
        self.truth = self.state.game.entry.solution

    @property
    def state(self):
        return self.session.state

    def send(self, kind, **fields):
        self.app.frame(self.screen, [pygame.Event(kind, **fields)])

    def keys(self, *names, shift=False):
        for name in names:
            self.send(
                pygame.KEYDOWN, key=getattr(pygame, f"K_{name}"), mod=pygame.KMOD_SHIFT * shift
            )

    def drag(self, start, end):
        self.send(pygame.MOUSEBUTTONDOWN, pos=start, button=1)
        self.send(pygame.MOUSEMOTION, pos=end)
        self.send(pygame.MOUSEBUTTONUP, pos=end, button=1)

    def click(self, point):
        self.drag(point, point)

    def cell(self, fragment):
        return self.app.layout.cells[fragment].center

    def home(self, fragment, off=0):
        point = self.app.layout.on_board.to_pixels(box_centre(self.truth.placed[fragment]))
        return tuple(np.rint(point + off).astype(int).tolist())

    def wait(self, condition):
        for _ in range(6000):
            self.app.frame(self.screen, [])
            if condition():
                return
            time.sleep(0.01)
        pytest.fail("The game never got there.")


def test_a_game_by_mouse_is_recorded_replayed_and_compared(capsys):
    player = Player()
    for fragment in (0, 1):
        player.drag(player.cell(fragment), player.home(fragment))
        player.click(player.cell(fragment + 2))
        player.click(player.home(fragment + 2))
    assert player.state.finished and player.state.iou > 0.97
    player.wait(player.session.rivals["greedy"].done)
    (result,) = human_results(load_games(Path("games.jsonl")))
    assert (result.agent, result.poses) == ("human", player.state.assembly.poses)
    assert (result.iou, result.in_place, result.recall) == (player.state.iou, 1, 1)
    command("compare --games games.jsonl --agents greedy")
    human, greedy = capsys.readouterr().out.splitlines()[2:4]
    assert "human" in human and f"{result.iou:.3f}" in human
    assert f"{player.session.rivals['greedy'].result().iou:.3f}" in greedy


def test_a_game_by_keyboard_alone_with_turns_and_mirrors():
    player = Player(rotations=4, flips=True, resolution=32, num_fragments=2)
    for fragment, pose in enumerate(player.truth.poses):
        _, row, column, orientation = player.state.canvas.action(fragment, pose)
        player.keys("TAB", *"f" * (orientation // 4), *"q" * (orientation % 4))
        player.keys("UP", "UP", "LEFT", "LEFT", shift=True)
        player.keys(*["DOWN"] * row, *["RIGHT"] * column)
        foreseen = player.state.iou_if_placed(player.state.held)
        player.keys("RETURN")
        assert player.state.iou == pytest.approx(foreseen)
    assert player.state.finished and player.state.iou > 0.9


def test_undo_redo_lifting_restart_and_next():
    player = Player()
    for fragment in (0, 1):
        player.drag(player.cell(fragment), player.home(fragment))
    both = player.state.game.actions
    player.keys("z")
    assert player.state.loose == [1, 2, 3]
    player.keys("y", "l", "ESCAPE")
    assert player.state.shown == both
    player.drag(player.home(0), player.cell(0))
    assert player.state.loose == [0, 2, 3]
    player.click(player.app.layout.buttons["Restart"].center)
    assert player.state.iou == 0
    player.keys("z", "z")
    assert player.state.shown == both
    player.keys("n")
    assert player.state.puzzle.name == "seed 1" and not player.state.shown


def test_snapping_mends_a_near_miss_unless_it_is_off():
    scores = []
    for keys in ((), ("s",)):
        player = Player()
        player.keys(*keys)
        for fragment in range(4):
            player.drag(player.cell(fragment), player.home(fragment, off=8))
        scores.append(player.state.iou)
    assert scores[0] > 0.97 > 0.95 > scores[1]


def test_the_wheel_turns_and_the_right_button_mirrors():
    player = Player(rotations=8, flips=True)
    player.click(player.cell(0))
    player.send(pygame.MOUSEWHEEL, y=1)
    assert player.state.canvas.orientation(player.state.held.pose) == 1
    player.send(pygame.MOUSEBUTTONDOWN, pos=player.home(0), button=3)
    assert player.state.canvas.orientation(player.state.held.pose) == 15


@pytest.mark.parametrize(
    ("scenario", "angles"),
    [
        ({"rotations": 72}, [30, 35, 40]),
        ({"rotations": 4}, [90, 180, 270]),
        ({"rotations": "free", "continuous": True}, [30, 35, 35.5]),
    ],
)
def test_shift_turns_coarsely_and_ctrl_finely(scenario, angles):
    player, seen = Player(**scenario), []
    player.keys("s", "TAB")
    for modifier in (pygame.KMOD_SHIFT, 0, pygame.KMOD_CTRL):
        player.send(pygame.KEYUP, key=pygame.K_LSHIFT, mod=modifier)
        player.send(pygame.MOUSEWHEEL, x=0, y=1)
        seen.append(player.state.held.pose.angle)
    assert seen == pytest.approx(angles, abs=1e-3)


def iou_of_drops(scenario, snap, miss=0.0):
    """From the outside in, each up to `miss` pixels and twice as many degrees from its place."""
    state, rng = GameState(next(games_of(Scenario("", scenario)))), np.random.default_rng(0)
    canvas, truth = state.canvas, state.game.entry.solution
    from_middle = [np.hypot(*(box_centre(shape) - canvas.centre)) for shape in truth.placed]
    for fragment in np.argsort(from_middle)[::-1].tolist():
        pose, (down, right, turn) = truth.poses[fragment], rng.uniform(-miss, miss, 3)
        place = canvas.exact_pixel(fragment, pose) + np.array([down, right])
        aim = moved_to(canvas, Proposal(fragment, pose.followed_by(Pose(0, 0, 2 * turn))), place)
        unsnapped = canvas.score(state.assembly, canvas.action(*aim))[0]
        state.take(aim, snap)
        state.place()
        assert state.iou > unsnapped - 1e-6
    return state.iou


@pytest.mark.parametrize("scenario", [{"puzzles": "jigsaw"}, {"num_fragments": 16}])
def test_snapping_does_not_spoil_perfect_drops(scenario):
    assert iou_of_drops(scenario, snap=True) >= iou_of_drops(scenario, snap=False) > 0.975


@pytest.mark.parametrize(("continuous", "least"), [(False, 0.97), (True, 0.999)])
def test_snapping_aligns_curved_fragments(continuous, least):
    scenario = {"puzzles": "jigsaw", "continuous": continuous}
    assert iou_of_drops(scenario, snap=True, miss=2.5) > least


def test_a_jigsaw_with_a_picture_clicks_together():
    scenario = {"cuts": "jigsaw", "picture": "generated", "rotations": 4, "continuous": True}
    assert iou_of_drops(scenario, snap=True, miss=2.5) > 0.998


def test_a_continuous_game_is_recorded_unrounded_and_takes_one_shot_hints():
    player = Player(["test_game:Knowing"], rotations="free", flips=True, continuous=True)
    Knowing.poses = player.truth.poses
    for _ in range(4):
        player.keys("h")
        player.wait(lambda: player.session.hint)
        player.keys("SPACE")
    (result,) = human_results(load_games(Path("games.jsonl")))
    assert result.iou > 0.9999 and result.settings["continuous"]
    assert player.session.rivals["test_game:Knowing"].result(60).iou > 0.9999


def screenshot(player):
    return pygame.surfarray.array3d(player.screen).astype(int)


def test_a_board_that_is_drawn_a_part_at_a_time_is_the_board_drawn_whole():
    player = Player(cuts="jigsaw", picture="generated")
    for fragment in range(3):
        player.drag(player.cell(fragment), player.home(fragment, off=30 * fragment))
    player.drag(player.home(0), player.cell(0))
    in_parts = screenshot(player)
    player.screen.fill("magenta")
    App(player.session, player.screen.size).frame(player.screen, [])
    assert (np.abs(in_parts - screenshot(player)).max(2) > 40).mean() < 1e-3


def test_tiles_show_their_faces_and_count_only_in_their_own_places():
    player = Player(["oracle"], cuts="tiles", picture="generated", continuous=True)
    for fragment, place in enumerate([1, 0, 2, 3]):
        player.drag(player.cell(fragment), player.home(place, off=5))
    assert player.state.iou > 0.999 and player.state.in_place == 0.5
    puzzle = player.state.puzzle
    inside = box_centre(puzzle.fragments[0]) + np.random.default_rng(0).uniform(-0.2, 0.2, (50, 2))
    x, y = player.app.layout.on_board.to_pixels(player.state.assembly.poses[0].move(inside)).T
    shown = screenshot(player)[x.astype(int), y.astype(int)]
    assert np.median(np.abs(shown - puzzle.faces[0].colours_at(inside))) < 3
    (game,) = load_games(Path("games.jsonl"))
    assert game.entry.puzzle.faces == puzzle.faces and human_results([game])[0].in_place == 0.5


def test_a_photo_is_played_sharp_unrounded_and_with_hints_that_restore_it(monkeypatch):
    sessions = []
    monkeypatch.setattr("shape_assembly_env.cli.play.play", sessions.append)
    Image.radial_gradient("L").resize((800, 800)).save("photo.jpg")
    command("play --picture photo.jpg --cuts jigsaw --num-fragments 4")
    command("play photo.jpg --tile 400")
    session, mosaic = sessions
    assert mosaic.agents == ["solver"] and mosaic.state.canvas.continuous
    assert session.agent == "oracle" and session.state.canvas.continuous
    assert len(session.state.puzzle.faces[0].image) > 300


def test_hints_are_drawn_and_mark_the_game():
    player, orange = Player(["frn", "oracle"], num_fragments=8), (255, 110, 0)
    player.wait(lambda: True)
    assert not (screenshot(player) == orange).all(2).any()
    player.keys("h")
    player.wait(lambda: player.session.hint)
    assert player.session.hint.explanation.selection.shape == (8,)
    assert (screenshot(player) == orange).all(2).any()
    player.keys("a")
    for _ in range(8):
        player.keys("h")
        player.wait(lambda: player.session.hint)
        player.keys("SPACE")
    assert [r.agent for r in human_results(load_games(Path("games.jsonl")))] == ["human (hinted)"]
    player.wait(player.session.rivals["oracle"].done)


def test_the_smallest_window_shows_many_fragments_and_a_hint():
    player = Player(["greedy"], watching=True, num_fragments=64, size=(640, 420))
    assert min(player.app.layout.cells[0].size) >= 28
    player.wait(lambda: player.session.hint)
    player.keys("SPACE")
    assert len(player.state.loose) == 63


def test_watching_an_agent_gives_its_own_score():
    player = Player(["greedy"], watching=True, num_fragments=12, size=(640, 420))
    while not player.state.finished:
        player.wait(lambda: player.session.hint)
        player.keys("SPACE")
    assert player.state.iou == pytest.approx(player.session.rivals["greedy"].result(60).iou)


def test_play_goes_on_while_an_agent_thinks_and_after_it_fails():
    player = Player(["test_game:Stalling"])
    player.keys("h", "F1", "TAB", "TAB")
    assert player.session.thinking and player.state.held.fragment == 0
    Stalling.released.set()
    player.wait(lambda: "no idea" in player.session.message)
    assert not player.state.game.hinted


def test_stored_games_of_format_1_open_whole():
    (result,) = human_results(load_games(STORED / "games-1.jsonl"))
    assert (result.agent, result.seconds, len(result.poses)) == ("human (hinted)", 12.5, 2)
    assert result.iou > 0.98


def test_the_command_runs_until_the_window_closes():
    pygame.display.init()
    for key in [pygame.K_TAB, pygame.K_RETURN] * 4:
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key, mod=0))
    pygame.event.post(pygame.Event(pygame.QUIT))
    command("play cross --agents random --record games.jsonl")
    assert load_games(Path("games.jsonl"))[0].entry.puzzle.name == "cross"


def test_without_a_display_one_line_names_an_alternative(monkeypatch):
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    assert "no display to play on. `shape-assembly solve" in complaint("play")
